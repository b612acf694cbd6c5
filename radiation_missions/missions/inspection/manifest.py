"""The operator's manifest: a CSV file of IDs, and what each container is said to be and hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radiation_core.cli import warn
from radiation_core.errors import InputError, Place, unknown
from radiation_core.tables import Table, from_text_cell, read_table
from radiation_core.total_rows import without_summaries
from radiation_core.units import ACTIVITY, COUNT_RATE, DENSITY, LENGTH, parse_quantity
from radiation_missions.missions.inspection.settings import PLATES, Kind

_NUMBERS = {"strength": COUNT_RATE, "activity": ACTIVITY, "density": DENSITY}
_NUMBERS |= dict.fromkeys(("wall", "radius", "length"), LENGTH)
_TEXTS = ("nuclide", "filling", "plate")
_MOST = {"density": 25.0, "wall": 0.5, "radius": 5.0, "length": 20.0}  # g/cm³ and m


@dataclass(frozen=True)
class Listed:
    """One row. What it leaves out is None.

    Attributes:
        strength: The container's own rate at 1 m, in cps.
        activity: In Bq, of the `nuclide`, spread through the `filling`.
        density: That of the filling, in g/cm³.
        wall: The thickness of its steel, in m.
    """

    strength: float | None = None
    activity: float | None = None
    nuclide: str | None = None
    filling: str | None = None
    density: float | None = None
    wall: float | None = None
    radius: float | None = None
    length: float | None = None
    plate: str | None = None
    place: Place | None = field(default=None, compare=False)

    def kind(self, usual: Kind) -> Kind:
        return Kind(
            self.radius or usual.radius, self.length or usual.length, self.plate or usual.plate
        )


Manifest = Mapping[str, Listed]


def read_manifest(path: Path) -> dict[str, Listed]:
    """Return each ID's row. A row of totals, as a spreadsheet's user adds, is left out."""
    table = read_table(path, ("id", "strength"), ("id", "activity"))
    names = {column.name for column in table.columns}
    columns = [table.column(name) for name in _NUMBERS if name in names]
    header = Place(str(path), table.header_line)
    units = [
        parse_quantity(f"1 {c.unit or _NUMBERS[c.name].unit}", _NUMBERS[c.name], header)
        for c in columns
    ]
    table = without_summaries(table, [c for c in columns if c.name in ("strength", "activity")])
    for line in sorted(table.skipped):
        warn(f"{Place(str(path), line)}: this row of totals or means is left out")
    table.refuse_doubtful_points(columns)
    manifest: dict[str, Listed] = {}
    numbers = table.numbers(columns, gaps=len(columns) > 1) * units
    for (line, row), values in zip(table.rows(), numbers.tolist(), strict=True):
        name, place = from_text_cell(_cell(table, row, "id")), Place(str(path), line)
        if not name or name in manifest:
            raise InputError(place, f"the ID {name!r} is listed twice" if name else "it has no ID")
        given: dict[str, Any] = {
            key: _cell(table, row, key) or None for key in _TEXTS if key in names
        }
        given |= {c.name: v for c, v in zip(columns, values, strict=True) if not math.isnan(v)}
        manifest[name] = _checked(given, place)
    return manifest


def _cell(table: Table, row: list[str], name: str) -> str:
    return row[table.columns.index(table.column(name))].strip()


def _checked(given: dict[str, Any], place: Place) -> Listed:
    for key in _NUMBERS.keys() & given.keys():
        if (value := given[key]) < 0:
            article = "an" if key == "activity" else "a"
            raise InputError(place, f"{article} {key} cannot be negative, and this is {value:g}")
        if value > _MOST.get(key, math.inf):
            unit = _NUMBERS[key].unit
            cause = f"a {key} of {value:g} {unit} is too large. Give the unit in the header"
            raise InputError(place, f"{cause}, as in `wall (mm)` or `density (kg/m3)`.")
    for key in ("filling", "plate"):
        given[key] = "_".join((given.get(key) or "").lower().split()) or None
    if given["plate"] not in (None, *PLATES):
        raise unknown(place, "plate", given["plate"], PLATES)
    if "activity" in given and not (given.get("nuclide") and given.get("filling")):
        raise InputError(place, "an activity needs its `nuclide`, and a `filling` or `none`")
    if not given.keys() & {"strength", "activity"}:
        raise InputError(place, "it has neither a strength nor an activity")
    return Listed(**given, place=place)
