"""A survey as a table: CSV in metres or in degrees, or a Radiacode track."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place, unknown
from radiation_core.reading import UNITS, Flag
from radiation_core.tables import Column, Table, read_table
from radiation_core.units import LENGTH, TIME, parse_quantity
from radiation_layer.logs.log import Log, count_variances
from radiation_layer.logs.losses import Losses
from radiation_layer.logs.projection import project
from radiation_layer.logs.rate_units import RateUnit, settle_unit, stated_unit, words

_AXES = "pos{0} {0}pos position{0} {0}position {0}coord {0}coordinate poseposition{0}"
_SPELLINGS = {
    "x": _AXES.format("x") + " east easting",
    "y": _AXES.format("y") + " north northing",
    "z": _AXES.format("z") + " up",
    "latitude": "lat latdeg latitudedeg gpslat gpslatitude",
    "longitude": "lon lng long londeg longitudedeg gpslon gpslng gpslongitude",
    "height": "agl heightagl altagl altitudeagl",
    "altitude": "alt elevation ele gpsalt gpsaltitude",
    "duration": "durations dwell dwelltime counttime countingtime integrationtime",
    "unit": "units",
}
_ALIASES = {word: name for name, others in _SPELLINGS.items() for word in others.split()}
_RADIATION = re.compile(
    r"cp[sm]|dose|count(?!r[yi]|y)|radiation|gamma|neutron|\b[mun]?(sv|gy|rem|r) ?(h|hr|min|s)\b"
    r"|\b(rate|value|intensity)\b"
)
_SUMMARY = r'[" ]*(?i:(grand |sub)?totals?|sum|mean|average|min|max)\b'
_RADIACODE = ["timestamp", "time", "latitude", "longitude", "accuracy", "doserate", "countrate"]
_STORED = {"yaw", "ax", "ay", "az", "counts", "flags", "detector"}  # in the layer's own survey
_DEGREES = {"", "deg", "degree", "degrees", "decimal degrees", "dd", "n", "e", "wgs84", "wgs 84"}


def read_survey_table(path: Path, column: str | None, unit: str | None) -> Log:
    """Read the rates in `column`, which may be left out if only one column can be meant."""
    table = read_table(path, "xy", ["latitude", "longitude"], aliases=_ALIASES)
    names = {c.name for c in table.columns}
    geographic = {"latitude", "longitude"} <= names
    plane = [table.column(name) for name in (("latitude", "longitude") if geographic else "xy")]
    heights = [table.column(name) for name in ("z", "height", "altitude") if name in names][:1]
    durations = [table.column("duration")] if "duration" in names else []
    flags = [table.column("flags")] if names >= _STORED else []
    if flags and column is None:
        column = next((name for name in UNITS if name in names), None)
    rate = _rate_column(table, column)
    are_counts = bool(durations) and words(rate.header) in ("count", "counts") and unit is None
    rate_unit = RateUnit("cps", 1.0) if are_counts else _unit(table, rate, unit)
    if geographic:
        _check_degrees(table, plane)
    sizes = (
        [1.0, 1.0, *(table.metres(heights) if heights else [])]
        if geographic
        else table.metres(plane + heights)
    )

    columns = [rate, *plane, *heights, *durations]
    numbers = table.numbers(columns, gaps=True)
    table.refuse_doubtful_points(columns)
    bits = table.numbers(flags, gaps=True)[:, 0] if flags else np.zeros(len(numbers))
    values, seconds = numbers[:, 0] * rate_unit.size, np.full(len(numbers), np.nan)
    points = np.full((len(numbers), 3), np.nan)
    points[:, : len(sizes)] = numbers[:, 1 : 1 + len(sizes)] * sizes
    if durations:
        second = parse_quantity(f"1 {durations[0].unit or 's'}", TIME, _header(table))
        seconds = np.where(numbers[:, -1] > 0, numbers[:, -1] * second, np.nan)
    if are_counts:
        values /= seconds

    losses, kept = Losses(table.file), np.ones(len(values), dtype=np.bool_)
    for cause, faulty in (
        ("a row of totals or means", _summaries(table, len(values))),
        ("no value, or no duration" if are_counts else "no value", np.isnan(values)),
        ("no flags, as in a line that was cut short", np.isnan(bits)),
        ("a negative value", values < 0),
        ("no position", np.isnan(points[:, :2]).any(axis=1)),
        ("no fix, with 0 for latitude and longitude", geographic & ~points[:, :2].any(axis=1)),
    ):
        if (rows := np.flatnonzero(faulty & kept)).size:
            losses.add(cause, f"line {table.lines[rows[0]]}", rows.size)
            kept[rows] = False
    rows = np.flatnonzero(kept)
    warnings = losses.warnings(rows.size)
    points, values, frame = points[rows], values[rows], None
    if geographic:
        points[:, :2], frame = project(
            points[:, :2], lambda i: Place(table.file, table.lines[rows[i]])
        )
        if {"x", "y"} <= names:
            warnings.append("latitude and longitude were used, and x and y were not")
    variances = count_variances(values, seconds[rows] if rate_unit.name == "cps" else np.nan)
    saturated = (bits[rows].astype(np.int64) & Flag.SATURATED) > 0
    if flagged := np.count_nonzero(bits[rows]):
        warnings.append(f"{flagged} of {rows.size} readings are flagged as saturated or in doubt")
    return Log(points, values, rate_unit.name, variances, saturated, frame, warnings)


def _header(table: Table) -> Place:
    return Place(table.file, table.header_line)


def _summaries(table: Table, count: int) -> NDArray[np.bool_]:
    """Find the rows that a spreadsheet's user added, which start with a word such as `Total`."""
    if not re.search(rf"\n(?![-0-9]){_SUMMARY}", table.body):  # The look-ahead is for speed.
        return np.zeros(count, dtype=np.bool_)
    return np.array([bool(re.match(_SUMMARY, row[0])) for _, row in table.rows()])


def _rate_column(table: Table, wanted: str | None) -> Column:
    headers = [column.header for column in table.columns]
    if wanted is None:
        found = [
            column
            for column in table.columns
            if column.name not in _SPELLINGS
            and (
                _RADIATION.search(words(column.header)) or stated_unit(column.unit or column.header)
            )
        ]
    else:
        found = [column for column in table.columns if column.header == wanted] or [
            column
            for column in table.columns
            if words(wanted) in (words(column.header), words(column.name))
        ]
        if not found:
            raise unknown(_header(table), "column", wanted, headers)
    if len(found) != 1:
        listed = ", ".join(map(repr, [column.header for column in found] or headers))
        cause = "several columns could hold" if found else "no column is named as"
        raise InputError(_header(table), f"{cause} the readings. Choose with --column: {listed}")
    return found[0]


def _unit(table: Table, column: Column, given: str | None) -> RateUnit:
    names = [c.name for c in table.columns]
    if column.unit:
        stated = [stated_unit(column.unit) or stated_unit(column.header)]
        stated += [stated_unit(column.name)] if stated[0] else []
    else:
        stated = [stated_unit(column.header)]
    if names[: len(_RADIACODE)] == _RADIACODE and column.header.lower() == "countrate":
        stated.append(RateUnit("cps", 1.0))
    if "unit" in names:
        index, seen = names.index("unit"), {"", *LENGTH.spellings}
        for line, row in table.rows():
            if (cell := row[index].strip()) not in seen:
                seen.add(cell)
                place = Place(table.file, line)
                stated.append(stated_unit(cell))
                if stated[-1] is None and re.search(r"(?i)cp[sm]|sv|gy|/", cell):
                    raise InputError(place, f"{cell!r} is no count rate or dose rate that is known")
                if stated[-1]:
                    settle_unit(column.header, stated, given, place)
    return settle_unit(column.header, stated, given, _header(table))


def _check_degrees(table: Table, plane: list[Column]) -> None:
    for column in table.columns:
        if (column in plane and words(column.unit) not in _DEGREES) or re.fullmatch(
            r"n ?s|e ?w|.*hemisphere.*|(lat|lon)\w* (dir|direction|ref)", words(column.header)
        ):
            cause = (
                f"column {column.header!r}: give decimal degrees, negative to the south and west"
            )
            raise InputError(_header(table), cause)
