"""Put the stretches of one segment in order, and settle where they overlap.

A span is a row of three floats: enter, leave, and the index of its solid.
"""

import numpy as np
from numpy.typing import NDArray

from radiation_core.compiled import inlined

Rows = NDArray[np.float64]

SLIVER = 1e-9  #: A crossing or a gap shorter than this, in m, is rounding.


@inlined
def sort_rows(rows: Rows, count: int) -> None:
    """Sort the first `count` rows of three by their first column, with Shell's method."""
    gap = 1
    while gap * 16 < count:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            row, j = (rows[i, 0], rows[i, 1], rows[i, 2]), i
            while j >= gap and rows[j - gap, 0] > row[0]:
                k = j - gap
                rows[j, 0], rows[j, 1], rows[j, 2] = rows[k, 0], rows[k, 1], rows[k, 2]
                j = k
            rows[j, 0], rows[j, 1], rows[j, 2] = row
        gap //= 3


@inlined
def resolve(
    spans: Rows,
    count: int,
    ranks: NDArray[np.int64],
    solid: NDArray[np.int64],
    enter: NDArray[np.float64],
    leave: NDArray[np.float64],
    used: int,
) -> int:
    """Append `count` spans to the output as ordered, disjoint crossings; return its new size.

    Where spans overlap, the solid of lowest rank counts. The output needs 2 * count free places.
    """
    sort_rows(spans, count)
    begin, first, t = used, 0, 0.0
    while first < count:
        if spans[first, 1] <= t:
            first += 1
            continue
        t = max(t, spans[first, 0])
        winner, end, i = int(spans[first, 2]), spans[first, 1], first + 1
        while i < count and spans[i, 0] <= t:
            if spans[i, 1] > t and ranks[int(spans[i, 2])] < ranks[winner]:
                winner, end = int(spans[i, 2]), spans[i, 1]
            i += 1
        if i < count:
            end = min(end, spans[i, 0])
        if used > begin and solid[used - 1] == winner and t - leave[used - 1] < SLIVER:
            leave[used - 1] = end
        elif end - t >= SLIVER:
            solid[used], enter[used], leave[used] = winner, t, end
            used += 1
        t = end
    return used
