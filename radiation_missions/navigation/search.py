"""A* on a grid, compiled: scipy's search needs the whole graph built first, and cannot stop."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.compiled import compiled
from radiation_core.transforms import Floats

BORDER = 2
"""The width of the rim of closed cells that `search` needs."""

GOAL, UNSETTLED = -1, -2

# Sixteen directions keep a path within 3% of a straight line. Eight would allow 8%.
_MOVES = np.array([(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1])


@compiled
def search(charges: Floats, goals: NDArray[np.intp], start: int, least: float) -> NDArray[np.intp]:
    """Search outward from the goals until `start` is settled, or nothing more can be.

    A move costs its length times the mean charge of the cells that it touches.

    Args:
        charges: For crossing each cell; infinite where it is closed.
        goals: Cells, counted along the rows, as `start` is.
        least: No charge is below this.

    Returns:
        For each cell the next on its cheapest way to a goal, or `GOAL`, or `UNSETTLED`.
    """
    columns, flat = charges.shape[1], charges.ravel()
    start_row, start_column = divmod(start, columns)
    rs, cs = _MOVES[:, 0], _MOVES[:, 1]
    steps, lengths = rs * columns + cs, np.hypot(rs, cs)
    # A move passes between two cells. Along an axis, those are its own ends.
    sides = np.where(np.abs(rs) == np.abs(cs), cs, rs // 2 * columns + cs // 2)
    totals, following = np.full(flat.size, np.inf), np.full(flat.size, GOAL)
    settled = np.full(flat.size, UNSETTLED)
    queue = [(0.0, goal) for goal in goals]
    heapq.heapify(queue)
    totals[goals] = 0.0
    while queue:
        cell = heapq.heappop(queue)[1]
        if settled[cell] != UNSETTLED or flat[cell] == np.inf:
            continue
        settled[cell] = following[cell]
        if cell == start:
            break
        row, column = divmod(cell, columns)
        for move in range(len(steps)):
            other, side = cell + steps[move], sides[move]
            if settled[other] != UNSETTLED:
                continue
            touched = flat[cell] + flat[cell + side] + flat[other - side] + flat[other]
            total = totals[cell] + lengths[move] * touched / 4
            if total < totals[other]:
                totals[other], following[other] = total, cell
                dr, dc = row + rs[move] - start_row, column + cs[move] - start_column
                heapq.heappush(queue, (total + least * math.sqrt(dr * dr + dc * dc), other))
    return settled
