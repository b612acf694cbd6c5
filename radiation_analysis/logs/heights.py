"""Which column of a table holds the heights, and which others might."""

import re
from dataclasses import replace

from radiation_analysis.logs.rate_units import stated_unit, words
from radiation_core.tables import Column, Table

_KNOWN = ("z", "height", "altitude")  # in order of preference
_HEIGHT = re.compile(
    r"altitude|altimet|height|elev|h(ö|oe)he|\b(?!(s|cob|bas|asph|h)alt\b)\w*alt\b|\balt(?!er)"
    r"|\b(hgt|ht|h m|z|z m|z pos|pos z|position z|clearance)\b|agl\b|\b(m?asl|a?msl)\b"
)
_DATUM = re.compile(r"(?i)[ _,]*(a\.?[gs]\.?l\.?|a?msl|above .*)$")
_LENGTHS = {"feet": "ft", "metres": "m", "meters": "m"}


def height_column(table: Table, chosen: Column | None) -> tuple[Column | None, list[str]]:
    """Return the column of heights, if any, and a warning if others were passed over."""
    if chosen:
        return chosen, []
    used = next((c for name in _KNOWN for c in table.columns if c.name == name), None)
    others = ", ".join(
        repr(column.header)
        for column in table.columns
        if column is not used
        and (column.name in _KNOWN or _HEIGHT.search(_words(column.header)))
        and not stated_unit(column.header)
    )
    outcome = f"{used.header!r} was" if used else "readings from all heights are mixed"
    warning = f"the heights in {others} were not used, and {outcome}. Choose with --height-column."
    return used, [warning] * bool(others)


def with_plain_unit(column: Column) -> Column:
    """Take the length out of a unit such as `m AGL`."""
    unit = _DATUM.sub("", column.unit)
    return replace(column, unit=_LENGTHS.get(unit.lower(), unit))


def _words(header: str) -> str:
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
