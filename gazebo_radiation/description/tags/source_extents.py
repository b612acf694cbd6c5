"""Reading the size of a source: a line, a flat patch, or a shape of its model."""

from collections.abc import Sequence
from dataclasses import replace

from gazebo_radiation.description.records import Extent, Part, Solid
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.geometry.shapes import Plane
from gazebo_radiation.physics import clouds
from radiation_core.errors import InputError, unknown
from radiation_core.units import LENGTH, SHARE

_FLAT = {"line": (clouds.line, 1), "disc": (clouds.disc, 1), "rectangle": (clouds.rectangle, 2)}
_FORMS = (*_FLAT, "volume", "surface")
KEYS = (*_FORMS, "tolerance")


def read_extent(
    part: Part, settings: TagSettings, solids: Sequence[Solid]
) -> tuple[Part, Extent | None]:
    """Return the extent, or None for a point. A source that takes a shape moves to its place."""
    forms = [key for key in _FORMS if key in settings]
    if len(forms) > 1:
        raise InputError(settings.place_of(forms[1]), f"a source has a {forms[0]} or a {forms[1]}")
    if not forms:
        return part, None
    (form,), tolerance = forms, settings.positive("tolerance", SHARE, 0.02)
    if not 0.01 <= tolerance <= 0.5:
        raise InputError(settings.place_of("tolerance"), "a tolerance lies from 1% to 50%")
    if form in _FLAT:
        make, count = _FLAT[form]
        has_unit = settings.text(form)[-1].isalpha()
        sizes = settings.series(form, LENGTH if has_unit else None)
        if len(sizes) != count or not 0 < min(sizes) <= max(sizes) < 1e6:
            wanted = {"line": "length", "disc": "radius", "rectangle": "length and width"}[form]
            raise InputError(settings.place_of(form), f"a {form} needs its {wanted}, above zero")
        label = f"a {form} of {' × '.join(f'{size:g}' for size in sizes)} m"
        return part, Extent(label, make(*sizes), tolerance)  # type: ignore[operator]
    if "pose" in settings:
        raise InputError(settings.place_of("pose"), f"a source with a {form} has its shape's pose")
    solid = _find_solid(part, settings, form, solids)
    if isinstance(shape := solid.shape(), Plane):
        raise InputError(settings.place_of(form), "a plane has no end. Use a disc or a rectangle.")
    try:
        cloud = clouds.volume(shape) if form == "volume" else clouds.surface(shape)
    except ValueError as error:
        raise InputError(settings.place_of(form), f"{solid.name}: {error}") from None
    moved = replace(part, body=solid.body, pose=solid.pose)
    filled = shape if form == "volume" else None
    return moved, Extent(f"the {form} of {solid.name}", cloud, tolerance, filled)


def _find_solid(part: Part, settings: TagSettings, form: str, solids: Sequence[Solid]) -> Solid:
    """Find a shape by the end of its scoped name. A volume fills what is inside any walls."""
    scope, wanted = (
        part.name.rpartition("::")[0],
        settings.text(form, "") if settings[form].text else "",
    )
    near = [
        s for s in solids if s.name.startswith(f"{scope}::") and not s.name.endswith("::filling")
    ]
    found = [solid for solid in near if not wanted or solid.name.endswith(f"::{wanted}")]
    if not found and wanted:
        names = [solid.name.removeprefix(f"{scope}::") for solid in near]
        raise unknown(settings.place_of(form), f"shape in {scope or 'the world'}", wanted, names)
    if len(found) != 1:
        cause = (
            f"{len(found)} shapes in {scope or 'the world'} fit. Name the one that is the {form}."
        )
        raise InputError(settings.place_of(form), cause)
    inside = [solid for solid in solids if solid.name.startswith(f"{found[0].name}::filling")]
    return (
        max(inside, key=lambda solid: len(solid.name)) if inside and form == "volume" else found[0]
    )
