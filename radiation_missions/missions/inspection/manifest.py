"""The operator's manifest: a CSV file of IDs and strengths."""

from pathlib import Path

from radiation_core.cli import warn
from radiation_core.errors import InputError, Place
from radiation_core.tables import from_text_cell, read_table
from radiation_core.total_rows import without_summaries
from radiation_core.units import COUNT_RATE, parse_quantity


def read_manifest(path: Path) -> dict[str, float]:
    """Return each ID's rate at 1 m, in cps unless the header has another unit.

    A row of totals, as a spreadsheet's user adds, is no container. A warning names it.
    """
    table = read_table(path, ("id", "strength"))
    column, names = table.column("strength"), table.columns.index(table.column("id"))
    unit = parse_quantity(
        f"1 {column.unit or 'cps'}", COUNT_RATE, Place(str(path), table.header_line)
    )
    table = without_summaries(table, [column])
    for line in sorted(table.skipped):
        warn(f"{Place(str(path), line)}: this row of totals or means is left out")
    table.refuse_doubtful_points([column])
    manifest: dict[str, float] = {}
    for (line, row), (strength,) in zip(table.rows(), table.numbers([column]), strict=True):
        name, place = from_text_cell(row[names].strip()), Place(str(path), line)
        if not name or name in manifest:
            raise InputError(place, f"the ID {name!r} is listed twice" if name else "it has no ID")
        if strength < 0:
            raise InputError(place, f"a strength cannot be negative, and this is {strength:g}")
        manifest[name] = float(strength * unit)
    return manifest
