"""Reading a source from its <rad:source> and its YAML entries."""

from gazebo_radiation.scene.parts import ImportedField, Part, Source
from gazebo_radiation.scene.settings import Settings
from gazebo_radiation.scene.uris import Finder
from radiation_core.errors import InputError
from radiation_core.units import COUNT_RATE

_FIELD_KEYS = ("field", "unit", "column", "origin", "spacing", "outside")
KEYS = ("name", "pose", "rate_at_1m", *_FIELD_KEYS)


def read_source(
    part: Part, settings: Settings, finder: Finder, notes: list[str]
) -> Source | ImportedField:
    if "field" in settings:
        return _imported(part, settings, finder, notes)
    for key in filter(settings.__contains__, _FIELD_KEYS):
        raise InputError(settings[key].place, f"{key!r} goes with 'field'")
    return Source(**vars(part), rate_at_1m=settings.quantity("rate_at_1m", COUNT_RATE))


def _imported(part: Part, settings: Settings, finder: Finder, notes: list[str]) -> ImportedField:
    from gazebo_radiation.scene.field_files import read_field  # SciPy is slow to import

    for key in KEYS[2:]:
        if key in settings and key not in _FIELD_KEYS:
            raise InputError(settings[key].place, f"a source with a 'field' takes no {key!r}")
    path = finder.find(settings["field"], "field")
    outside = settings.choice("outside", ["flag", "zero", "nearest"])
    lookup, _ = read_field(path, settings, notes)
    return ImportedField(**vars(part), file=path.name, lookup=lookup, outside=outside)
