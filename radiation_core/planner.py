"""The least-cost path over a grid, to one goal or to the best of many."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.compiled import compiled, inlined
from radiation_core.grid import Grid
from radiation_core.transforms import Floats

_BORDER = 2  # The width of the rim of closed cells that the search needs
_GOAL, _UNSETTLED = -1, -2
# Sixteen directions keep a path within 3% of a straight line. Eight would allow 8%.
_MOVES = np.array([(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1])

_Cells = NDArray[np.int32]


class Planner:
    """Plans by A*, since SciPy's search needs the whole graph built first, and cannot stop early.

    Args:
        charges: The cost of crossing each cell. It is infinite where a cell is closed.
        goals: One point or many (n, 2). Cells that were searched for one path serve the next.
    """

    def __init__(self, grid: Grid, charges: Floats, goals: ArrayLike) -> None:
        self._grid = grid
        self._open = charges < np.inf
        self._least = float(charges.min())
        self._charges = np.pad(charges, _BORDER, constant_values=np.inf)
        self._goals = np.asarray(goals, dtype=np.float64).reshape(-1, 2)
        self._ends = self._index(*grid.cell_of(self._goals))
        self._next = np.full(self._charges.size, _UNSETTLED)
        self._is_whole = not len(self._goals)

    def path_from(self, x: float, y: float, tolerance: float) -> Floats | None:
        """Return the points (n, 2) of the way to a goal, or None if there is none.

        The path starts in the nearest cell within `tolerance`, in m, that has a way. So a robot
        that has cut a corner into closed cells is led out again.
        """
        window = self._grid.window(x, y, tolerance)
        rows, columns = np.nonzero(self._open[window])
        rows, columns = rows + window[0].start, columns + window[1].start
        distances = np.linalg.norm(self._grid.centre_of(rows, columns) - (x, y), axis=1)
        order = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= tolerance)]
        for start in self._index(rows[order], columns[order]).tolist():
            if self._next[start] == _UNSETTLED and not self._is_whole:
                self._next = _search(self._charges, self._ends, start, self._least)
                self._is_whole = self._next[start] == _UNSETTLED
            if self._next[start] != _UNSETTLED:
                return self._follow(start)
        return None

    def _index(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (rows + _BORDER) * self._charges.shape[1] + columns + _BORDER

    def _follow(self, start: int) -> Floats:
        cells = _chain(self._next, start)
        rows, columns = np.unravel_index(cells, self._charges.shape)
        path = self._grid.centre_of(rows - _BORDER, columns - _BORDER)
        path[-1] = self._goals[np.argmax(self._ends == cells[-1])]
        return path


@compiled
def _search(charges: Floats, goals: NDArray[np.intp], start: int, least: float) -> NDArray[np.intp]:
    """Search outward from the goals until `start` is settled, or nothing more can be.

    A move costs its length times the mean charge of the cells that it touches.

    Args:
        charges: For crossing each cell; infinite where it is closed.
        goals: Cells, counted along the rows, as `start` is.
        least: No charge is below this.

    Returns:
        For each cell the next on its cheapest way to a goal, or `_GOAL`, or `_UNSETTLED`.
    """
    columns, flat = charges.shape[1], charges.ravel()
    start_row, start_column = divmod(start, columns)
    rs, cs = _MOVES[:, 0], _MOVES[:, 1]
    steps, lengths = rs * columns + cs, np.hypot(rs, cs)
    # A move passes between two cells. Along an axis, those are its own ends.
    sides = np.where(np.abs(rs) == np.abs(cs), cs, rs // 2 * columns + cs // 2)
    totals, following = np.full(flat.size, np.inf), np.full(flat.size, _GOAL)
    settled = np.full(flat.size, _UNSETTLED)
    # A binary heap in which a cell's key is lowered in place. heapq would hold each cell often.
    keys, cells = np.empty(flat.size), np.empty(flat.size, np.int32)
    slots, size = np.full(flat.size, -1, np.int32), 0
    for goal in goals:
        if slots[goal] < 0 and flat[goal] < np.inf:
            _raise(keys, cells, slots, size, 0.0, goal)
            size, totals[goal] = size + 1, 0.0
    while size:
        cell, size = np.intp(cells[0]), size - 1
        _sink(keys, cells, slots, size)
        settled[cell] = following[cell]
        if cell == start:
            break
        row, column = divmod(cell, columns)
        for move in range(len(steps)):
            other, side = cell + steps[move], sides[move]
            if settled[other] != _UNSETTLED:
                continue
            touched = flat[cell] + flat[cell + side] + flat[other - side] + flat[other]
            total = totals[cell] + lengths[move] * touched / 4
            if total < totals[other]:
                totals[other], following[other] = total, cell
                dr, dc = row + rs[move] - start_row, column + cs[move] - start_column
                key, slot = total + least * math.sqrt(dr * dr + dc * dc), slots[other]
                _raise(keys, cells, slots, size if slot < 0 else slot, key, other)
                size += slot < 0
    return settled


@inlined
def _is_before(key: float, cell: int, other_key: float, other: int) -> bool:
    return (key < other_key) | ((key == other_key) & (cell < other))


@inlined
def _raise(keys: Floats, cells: _Cells, slots: _Cells, slot: int, key: float, cell: int) -> None:
    """Put a cell in the heap, at or above a slot."""
    while slot:
        above = (slot - 1) >> 1
        if not _is_before(key, cell, keys[above], cells[above]):
            break
        keys[slot], cells[slot], slots[cells[above]] = keys[above], cells[above], slot
        slot = above
    keys[slot], cells[slot], slots[cell] = key, cell, slot


@inlined
def _sink(keys: Floats, cells: _Cells, slots: _Cells, size: int) -> None:
    """Fill the top of the heap, which has just shrunk to `size`."""
    slot, below = 0, 1
    while below + 1 < size:
        below += _is_before(keys[below + 1], cells[below + 1], keys[below], cells[below])
        keys[slot], cells[slot], slots[cells[below]] = keys[below], cells[below], slot
        slot, below = below, 2 * below + 1
    if below < size:
        keys[slot], cells[slot], slots[cells[below]] = keys[below], cells[below], slot
        slot = below
    _raise(keys, cells, slots, slot, keys[size], cells[size])


@compiled
def _chain(following: NDArray[np.intp], start: int) -> NDArray[np.intp]:
    cells = [start]
    while following[cells[-1]] != _GOAL:
        cells.append(following[cells[-1]])
    return np.array(cells)
