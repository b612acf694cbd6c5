"""Reading <rad:material>, <rad:air> and their YAML entries."""

from gazebo_radiation.description.records import Material
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.substances import (
    NAMED,
    Medium,
    Substance,
    composed,
    known_name,
    named,
)
from radiation_core.errors import InputError, unknown
from radiation_core.units import ATTENUATION, DENSITY, LENGTH

_KEYS = ("name", "mu", "composition", "density", "priority", "fill", "thickness", "filling")
_FILLING_KEYS = tuple(key for key in _KEYS if key != "fill")
_DENSEST = 25.0  # g/cm³
_THINNEST = 1e-6  # m. The kernel takes a ray that is 200 nm from a face as on it.


def read_material(element: Element) -> tuple[Material | None, str]:
    """Return the material, or None for `none`, and whether it fills `collision` or `visual`."""
    settings = TagSettings.of(element, "material", _KEYS, text_key="name")
    return _material(settings, 0.0), settings.choice("fill", ["collision", "visual"])


def empty_filling(priority: float) -> Material:
    return Material("empty", 0.0, priority=priority)


def _material(settings: TagSettings, priority: float) -> Material | None:
    name = settings.text("name", "")
    if name.lower() == "none":
        for key in ("mu", "composition", "thickness", "filling"):
            if key in settings:
                raise InputError(settings.place, f"'none' is transparent, and takes no {key}")
        return None
    density = settings.positive("density", DENSITY) if "density" in settings else None
    if density is not None and density > _DENSEST:
        raise InputError(
            settings.place_of("density"), f"{density:g} g/cm³ is denser than any metal"
        )
    medium, priority = _medium(settings, name, density), settings.number("priority", priority)
    if isinstance(medium, Substance):
        name, density = name or settings.text("composition"), medium.density
    thickness = settings.positive("thickness", LENGTH) if "thickness" in settings else None
    if thickness is not None and thickness < _THINNEST:
        raise InputError(settings.place_of("thickness"), "a thickness must be 1 µm or more")
    return Material(name, medium, density, priority, thickness, _filling(settings, priority))


def _medium(settings: TagSettings, name: str, density: float | None) -> Medium:
    """A coefficient or a composition wins over the name, which is then only a label."""
    given = settings.one_of("mu", "composition")
    if given == "mu":
        return settings.quantity("mu", ATTENUATION)
    if given:
        text, place = settings.text("composition"), settings.place_of("composition")
        return composed(text, settings.positive("density", DENSITY), place)
    if known := known_name(name):
        return named(known, density)
    if not name:
        cause = f"this {settings.what} needs a name, a composition or a coefficient (mu)"
        raise InputError(settings.place, cause)
    raise unknown(settings.place_of("name"), "material", name, NAMED)


def _filling(skin: TagSettings, priority: float) -> Material | None:
    if "filling" not in skin:
        return None
    if "thickness" not in skin:
        cause = 'a filling needs a wall round it. Give the material one, such as thickness="2 mm"'
        raise InputError(skin.place_of("filling"), cause)
    settings = TagSettings.of(skin["filling"], "filling", _FILLING_KEYS, text_key="name")
    filling = _material(settings, priority) or empty_filling(priority)
    if filling.priority < priority:
        cause = "a filling's priority cannot be below its wall's, or the wall would fill it"
        raise InputError(settings.place_of("priority"), cause)
    return filling
