"""The rows of totals, means and extremes that a spreadsheet's user adds to a table."""

import functools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from radiation_core.tables import Column, Table
from radiation_core.transforms import Floats

_STATISTICS: dict[str, Callable[[Floats], float]] = {
    "total": np.sum,
    "sum": np.sum,
    "mean": np.mean,
    "average": np.mean,
    "avg": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
_TOTAL = re.compile(r"((grand|sub)[- ]?)?totals?:?|sum:?")
_WORD = re.compile(rf"(?:^|\s)(?:sub-?)?({'|'.join(_STATISTICS)})(?:s|imum)?(?:$|[\s:.])")


def without_summaries(table: Table, columns: Sequence[Column]) -> Table:
    """Return the table with its summaries' lines in `skipped`.

    A summary is labelled `Total` or `Sum` and nothing else. Or its label has a word such as `max`,
    and its numbers in `columns` are that statistic of the other rows, or of the rows just above.
    So `max at drum 7`, with numbers of its own, is an ordinary row.
    """
    text = table.body.lower()
    if not any(word in text for word in _STATISTICS):  # This is for speed.
        return table
    indices = [table.columns.index(column) for column in columns]
    totals, claims, last_plain = set(), {}, 0
    for line, row in table.rows():
        index = next((i for i, cell in enumerate(row) if re.search("[A-Za-z]{3}", cell)), 0)
        label = row[index].strip().lower()
        word = _WORD.search(label)
        if _TOTAL.fullmatch(label) and not any(row[i].strip() for i in indices if i < index):
            totals.add(line)
        # An extreme or a mean can equal an ordinary row, so `Max 2` is taken for a name.
        elif word and (_STATISTICS[word[1]] is np.sum or not re.search(r"\d", label)):
            claims[line] = word[1], ["" if i == index else row[i] for i in indices]
        else:
            last_plain = line
    if not last_plain:
        return table
    totals |= _confirmed(replace(table, skipped=frozenset({*totals, *claims})), columns, claims)
    # The rows that proved to be ordinary count towards the summaries at the foot of the table.
    foot = {line: claims[line] for line in claims.keys() - totals if line > last_plain}
    totals |= _confirmed(replace(table, skipped=frozenset({*totals, *foot})), columns, foot)
    return replace(table, skipped=frozenset(totals))


def _confirmed(
    others: Table, columns: Sequence[Column], claims: Mapping[int, tuple[str, list[str]]]
) -> set[int]:
    """Return the lines whose cells hold the statistic that they name."""
    if not claims:
        return set()
    numbers, lines = others.numbers(columns, gaps=True), np.array(others.lines)

    @functools.cache
    def statistics(name: str, start: int, stop: int) -> list[float]:
        known = (values[~np.isnan(values)] for values in numbers[start:stop].T)
        return [_STATISTICS[name](values) if values.size else np.nan for values in known]

    found, ends = set(), sorted(others.skipped)
    for previous, line in zip([0, *ends], ends, strict=False):
        if line in claims:
            name, cells = claims[line]
            for start, stop in ((0, len(lines)), np.searchsorted(lines, [previous, line])):
                if stop - start > 1 and all(map(_agrees, cells, statistics(name, start, stop))):
                    found.add(line)
    return found


def _agrees(cell: str, value: float) -> bool:
    """Tell whether a cell is empty, or shows the value to its last digit."""
    cell = re.sub(r"[\s'’]", "", cell)
    if not re.search(r"\d", cell) or np.isnan(value):
        return True
    for plain in (cell.replace(",", ""), cell.replace(".", "").replace(",", ".")):
        if match := re.fullmatch(r"[-+]?\d*\.?(\d{0,20})(?<=\d)(?:[eE]([-+]?\d\d?))?", plain):
            last_digit = 10.0 ** (int(match[2] or 0) - len(match[1]))
            if math.isclose(float(plain), value, rel_tol=1e-12, abs_tol=0.51 * last_digit):
                return True
    return False
