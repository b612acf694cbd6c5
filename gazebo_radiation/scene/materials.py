"""Reading <rad:material>, <rad:air> and their YAML entries."""

from gazebo_radiation.scene.elements import Element
from gazebo_radiation.scene.parts import Material
from gazebo_radiation.scene.settings import Settings
from radiation_core.errors import InputError
from radiation_core.units import ATTENUATION, DENSITY

_KEYS = ("name", "mu", "density", "priority", "fill")


def read_material(element: Element) -> tuple[Material | None, str]:
    """Return the material, or None for `none`, and whether it fills `collision` or `visual`."""
    settings = Settings.of(element, "material", _KEYS, text_key="name")
    name, fill = settings.text("name", ""), settings.choice("fill", ["collision", "visual"])
    if name.lower() == "none":
        if "mu" in settings:
            raise InputError(element.place, "'none' is transparent, and takes no mu")
        return None, fill
    if "mu" not in settings:
        raise InputError(element.place, 'this material needs its coefficient, such as mu="20 1/m"')
    density = settings.positive("density", DENSITY) if "density" in settings else None
    mu = settings.quantity("mu", ATTENUATION)
    return Material(name, mu, density, settings.number("priority", 0.0)), fill
