"""A survey as a table: CSV in metres or in degrees, or a Radiacode track."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.heights import height_column, with_plain_unit
from radiation_analysis.logs.log import Log
from radiation_analysis.logs.rate_units import RateUnit, settle_unit, stated_unit, words
from radiation_analysis.logs.skipped_rows import SkippedRows
from radiation_analysis.logs.track import ColumnChoices, Track
from radiation_core.errors import InputError, Place, unknown
from radiation_core.reading import UNITS
from radiation_core.tables import Column, Table, read_table
from radiation_core.total_rows import without_summaries
from radiation_core.transforms import Floats
from radiation_core.units import LENGTH, TIME, parse_quantity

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
ALIASES = {word: name for name, others in _SPELLINGS.items() for word in others.split()}
_RADIATION = re.compile(
    r"cp[sm]|dose|count(?!r[yi]|y)|radiation|gamma|neutron|exposure rate|kerma"
    r"|\b[mun]?(sv|gy|rem) ?(h|hr|min|s)\b"
    r"|\b(rate|value|intensity)\b"
)
_RADIACODE = {"timestamp", "time", "latitude", "longitude", "accuracy", "doserate", "countrate"}
_STORED = {"yaw", "ax", "ay", "az", "counts", "flags", "detector"}  # in the layer's own survey
_DEGREES = {"", "deg", "degree", "degrees", "decimal degrees", "dd", "n", "e", "wgs84", "wgs 84"}


def read_survey_table(path: Path, choices: ColumnChoices) -> Track:
    """Read a CSV file, or a Radiacode track with tabs."""
    table = read_table(path, "xy", ["latitude", "longitude"], aliases=ALIASES)
    is_radiacode = {column.name for column in table.columns} >= _RADIACODE
    return track_of(table, choices, "line", is_radiacode)


def track_of(table: Table, choices: ColumnChoices, row: str, is_radiacode: bool) -> Track:
    """Take the readings out of a table. `row` is what messages call one of its rows."""
    names, (column, unit, height) = {c.name for c in table.columns}, choices
    geographic = {"latitude", "longitude"} <= names
    if not (geographic or {"x", "y"} <= names):
        raise InputError(_header(table), "it has no x and y, and no latitude and longitude")
    plane = [table.column(name) for name in (("longitude", "latitude") if geographic else "xy")]
    used, warnings = height_column(table, _named(table, height) if height else None)
    heights = [used] if used else []
    durations = [table.column("duration")] if "duration" in names else []
    flags = [table.column("flags")] if names >= _STORED else []
    if flags and column is None:
        column = next((name for name in UNITS if name in names), None)
    tallies = [c for c in table.columns if words(c.header) in ("count", "counts") and durations]
    rate = _named(table, column) if column else _rate_column(table, tallies)
    tallies = [each for each in tallies[:1] if each is not rate]
    are_counts = bool(durations) and words(rate.header) in ("count", "counts") and unit is None
    rate_unit = RateUnit("cps", 1.0) if are_counts else _unit(table, rate, unit, is_radiacode)
    lengths = [with_plain_unit(column) for column in heights]
    if geographic:
        _check_degrees(table, plane)
        sizes = [1.0, 1.0, *(table.metres(lengths) if lengths else [])]
    else:
        sizes = table.metres(plane + lengths)

    columns, losses = [rate, *plane, *heights, *durations], SkippedRows(table.file)
    table = without_summaries(table, columns)
    if table.skipped:
        losses.add("a row of totals or means", f"{row} {min(table.skipped)}", len(table.skipped))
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

    kept = np.ones(len(values), dtype=np.bool_)
    for cause, faulty in (
        ("no value, or no duration" if are_counts else "no value", np.isnan(values)),
        ("no flags, as in a line that was cut short", np.isnan(bits)),
        ("a negative value", values < 0),
        ("no position", np.isnan(points[:, :2]).any(axis=1)),
        ("no fix, with 0 for latitude and longitude", geographic & ~points[:, :2].any(axis=1)),
        ("no place on the Earth", _off_earth(table, points) if geographic else False),
    ):
        if (rows := np.flatnonzero(faulty & kept)).size:
            losses.add(cause, f"{row} {table.lines[rows[0]]}", rows.size)
            kept[rows] = False
    rows = np.flatnonzero(kept)
    losses.refuse_if_none(rows.size)
    if geographic and {"x", "y"} <= names:
        warnings.append("latitude and longitude were used, and x and y were not")
    if flagged := np.count_nonzero(bits[rows]):
        warnings.append(f"{flagged} of {rows.size} readings are flagged as saturated or in doubt")
    log = Log(
        rate_unit.name,
        warnings=warnings,
        points=points[rows],
        values=values[rows],
        durations=np.nan_to_num(seconds[rows]) if durations else 0,
        flags=bits[rows] if flags else 0,
        counts=_optional(table, tallies)[rows, 0].clip(0) if tallies else 0,
        axes=_optional(table, [table.column(f"a{axis}") for axis in "xyz"])[rows]
        if flags
        else (1, 0, 0),
        detectors=_detectors(table, rows) if "detector" in names else "",
    )
    return Track(log, geographic, losses, lambda i: f"{row} {table.lines[rows[i]]}")


def _header(table: Table) -> Place:
    return Place(table.file, table.header_line)


def _optional(table: Table, columns: list[Column]) -> Floats:
    return np.nan_to_num(table.numbers(columns, gaps=True))


def _detectors(table: Table, rows: NDArray[np.intp]) -> list[str]:
    index = [column.name for column in table.columns].index("detector")
    cells = [row[index].strip() for _, row in table.rows()]
    return [cells[row] for row in rows]


def _off_earth(table: Table, points: Floats) -> NDArray[np.bool_]:
    """Find degrees that are out of range. If most are, the file is in another form."""
    wrong = (np.abs(points[:, :2]) > (360, 90)).any(axis=1)
    if 2 * wrong.sum() >= np.count_nonzero(np.nan_to_num(points[:, 1])) and wrong.any():
        longitude, latitude, _ = points[first := int(wrong.argmax())]
        cause = f"{latitude:g}, {longitude:g} is no latitude and longitude in decimal degrees"
        raise InputError(Place(table.file, table.lines[first]), cause)
    return np.asarray(wrong)


def _named(table: Table, wanted: str) -> Column:
    """Return the column that an option names, by its header or by the name in that."""
    found = [column for column in table.columns if column.header == wanted] or [
        column
        for column in table.columns
        if words(wanted) in (words(column.header), words(column.name))
    ]
    if not found:
        raise unknown(_header(table), "column", wanted, [c.header for c in table.columns if c.name])
    if len(found) > 1:
        listed = ", ".join(repr(column.header) for column in found)
        raise InputError(_header(table), f"several columns answer to {wanted!r}: {listed}")
    return found[0]


def _rate_column(table: Table, tallies: list[Column]) -> Column:
    """Counts over a duration are the rate only if no column gives one."""
    found = [
        column
        for column in table.columns
        if column.name not in _SPELLINGS
        and (_RADIATION.search(words(column.header)) or stated_unit(column.unit or column.header))
    ]
    found = [column for column in found if column not in tallies] or found
    if len(found) != 1:
        listed = ", ".join(repr(column.header) for column in found or table.columns if column.name)
        cause = "several columns could hold" if found else "no column is named as"
        raise InputError(_header(table), f"{cause} the readings. Choose with --column: {listed}")
    return found[0]


def _unit(table: Table, column: Column, given: str | None, is_radiacode: bool) -> RateUnit:
    names = [c.name for c in table.columns]
    if column.unit:
        stated = [stated_unit(column.unit) or stated_unit(column.header)]
        stated += [stated_unit(column.name)] if stated[0] else []
    else:
        stated = [stated_unit(column.header)]
    if is_radiacode and column.header.lower() == "countrate":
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
