"""The cheapest way across a costmap, to a goal or to the cheapest of many."""

import numpy as np
from numpy.typing import ArrayLike

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_missions.navigation.costmap import INSCRIBED, Costs
from radiation_missions.navigation.search import BORDER, GOAL, UNSETTLED, search

_COST_FACTOR = 0.8  # NavFn's


class Routes:
    """Ways to any of `goals`, which is one point or many (n, 2). Cells once searched are kept.

    Crossing a cell costs `neutral_cost` + 0.8 × its cost, at most 253, as in Nav2's NavFn, whose
    neutral cost is 50. Cells of cost 253 or more are never crossed.
    """

    def __init__(self, grid: Grid, costs: Costs, goals: ArrayLike, neutral_cost: float) -> None:
        self._grid = grid
        self._open = costs < INSCRIBED
        charges = np.minimum(np.floor(neutral_cost + _COST_FACTOR * costs), INSCRIBED)
        self._least = float(charges.min())
        charges[~self._open] = np.inf
        self._charges = np.pad(charges, BORDER, constant_values=np.inf)
        self._goals = np.asarray(goals, dtype=np.float64).reshape(-1, 2)
        self._ends = self._index(*grid.cell_of(self._goals))
        self._next = np.full(self._charges.size, UNSETTLED)
        self._is_whole = not len(self._goals)

    def path_from(self, x: float, y: float, tolerance: float) -> Floats | None:
        """Return the points (n, 2) of the way to a goal, or None if there is none.

        The path starts in the nearest cell within `tolerance`, in m, that has a way. So a robot
        that has cut a corner into the inscribed zone is led out again.
        """
        window = self._grid.window(x, y, tolerance)
        rows, columns = np.nonzero(self._open[window])
        rows, columns = rows + window[0].start, columns + window[1].start
        distances = np.linalg.norm(self._grid.centre_of(rows, columns) - (x, y), axis=1)
        order = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= tolerance)]
        for start in self._index(rows[order], columns[order]).tolist():
            if self._next[start] == UNSETTLED and not self._is_whole:
                self._next = search(self._charges, self._ends, start, self._least)
                self._is_whole = self._next[start] == UNSETTLED
            if self._next[start] != UNSETTLED:
                return self._follow(start)
        return None

    def _index(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (rows + BORDER) * self._charges.shape[1] + columns + BORDER

    def _follow(self, start: int) -> Floats:
        cells = [start]
        while (following := self._next[cells[-1]]) != GOAL:
            cells.append(following)
        rows, columns = np.unravel_index(cells, self._charges.shape)
        path = self._grid.centre_of(rows - BORDER, columns - BORDER)
        path[-1] = self._goals[np.argmax(self._ends == cells[-1])]
        return path
