"""What rust leaves of a solid's shielding. The metal lost is spread evenly over the surface."""

from dataclasses import replace

from gazebo_radiation.physics.substances import known_name, named
from radiation_core.units import ATTENUATION, DENSITY, LENGTH, parse_quantity
from world_builder.ageing.surfaces import TexturedSurface
from world_builder.ageing.wear import Rust
from world_builder.site.records import (
    BoxGeometry,
    CylinderGeometry,
    SiteGeometry,
    SiteSolid,
    SphereGeometry,
)

_METALS = ("steel", "stainless_steel", "iron", "copper", "lead", "aluminium", "tungsten")
_THINNEST = 1e-6  # m, as a material allows


def is_metal(body: SiteSolid, is_container: bool) -> bool:
    """A material that has no known name counts as metal on a container, as does none at all."""
    if not body.material:
        return True
    name = known_name(str(body.material.get("name", "")))
    return name in _METALS if name else is_container


def skin_of(body: SiteSolid) -> float | None:
    """Return the thickness of a hollow solid's wall, in m."""
    text = (body.material or {}).get("thickness")
    return parse_quantity(str(text), LENGTH, None) if text else None


def wall_of(body: SiteSolid, surface: TexturedSurface) -> float:
    """Return the metal behind each m² of surface, in m: for a full solid, volume over area."""
    return skin_of(body) or max(surface.volume / surface.area, _THINNEST)


def thinned(body: SiteSolid, surface: TexturedSurface, rust: Rust | None) -> SiteSolid:
    """Return the solid less its rust.

    A hollow primitive loses it from outside, so its filling stays as it was. Any other solid keeps
    its shape and loses density, which takes the same mass and opens no gap to its neighbours.
    """
    wall = wall_of(body, surface)
    loss = min(rust.loss(wall), wall - _THINNEST) if rust else 0.0
    if loss <= 0 or not body.material or str(body.material.get("name", "")).lower() == "none":
        return body
    material, left = dict(body.material), 1 - loss / wall
    if skin_of(body) and (shape := _shrunk(body.shape, loss)):
        material["thickness"] = f"{max(wall - loss, 1.001 * _THINNEST) * 1000:.9g} mm"
        return replace(body, shape=shape, material=material)
    if "mu" in material:
        material["mu"] = f"{parse_quantity(str(material['mu']), ATTENUATION, None) * left:.9g} 1/m"
    if "density" in material:
        density = parse_quantity(str(material["density"]), DENSITY, None)
        material["density"] = f"{density * left:.9g} g/cm3"
    elif "mu" not in material:
        density = named(str(known_name(str(material["name"])))).density
        material["density"] = f"{density * left:.9g} g/cm3"
    return replace(body, material=material)


def _shrunk(shape: SiteGeometry, loss: float) -> SiteGeometry | None:
    if isinstance(shape, CylinderGeometry):
        return CylinderGeometry(shape.radius - loss, shape.length - 2 * loss)
    if isinstance(shape, BoxGeometry):
        return BoxGeometry(tuple(side - 2 * loss for side in shape.size))
    return SphereGeometry(shape.radius - loss) if isinstance(shape, SphereGeometry) else None
