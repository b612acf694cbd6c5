"""The cheapest way to a goal from every cell of a costmap."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_missions.navigation.costmap import INSCRIBED, Costs

# Sixteen directions keep a path within 3% of a straight line. Eight would allow 8%.
_MOVES = [(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1]
_COST_FACTOR = 0.8  # NavFn's


class Routes:
    """Dijkstra's search outward from a goal. Until the costs change, a new path needs no search.

    Crossing a cell costs `neutral_cost` + 0.8 × its cost, at most 253, as in Nav2's NavFn, whose
    neutral cost is 50. Cells of cost 253 or more are never crossed.
    """

    def __init__(
        self, grid: Grid, costs: Costs, goal: tuple[float, float], neutral_cost: float
    ) -> None:
        self._grid = grid
        self._goal = goal
        charges = np.minimum(np.floor(neutral_cost + _COST_FACTOR * costs), INSCRIBED)
        graph = _graph(np.where(costs < INSCRIBED, charges, np.inf))
        end = np.ravel_multi_index(grid.cell_of(goal), grid.shape)
        totals, self._next = dijkstra(graph, indices=end, return_predecessors=True)
        self._reachable = np.isfinite(totals).reshape(grid.shape) & (costs < INSCRIBED)

    def path_from(self, x: float, y: float, tolerance: float) -> Floats | None:
        """Return the points (n, 2) of the way to the goal, or None if there is none.

        The path starts in the nearest cell within `tolerance`, in m, that has a way. So a robot
        that has cut a corner into the inscribed zone is led out again.
        """
        window = self._grid.window(x, y, tolerance)
        rows, columns = np.nonzero(self._reachable[window])
        rows, columns = rows + window[0].start, columns + window[1].start
        distances = np.linalg.norm(self._grid.centre_of(rows, columns) - (x, y), axis=1)
        if not (distances <= tolerance).any():
            return None
        nearest = distances.argmin()
        cells = [rows[nearest] * self._grid.shape[1] + columns[nearest]]
        while (following := self._next[cells[-1]]) >= 0:
            cells.append(following)
        path = self._grid.centre_of(*np.unravel_index(cells, self._grid.shape))
        path[-1] = self._goal
        return path


def _graph(charges: Floats) -> csr_matrix:
    """Join each cell to its neighbours, at the mean charge of the cells that the move touches."""
    rows, columns = charges.shape
    padded = np.pad(charges, 2, constant_values=np.inf)

    def shifted(row: int, column: int) -> Floats:
        return padded[2 + row : 2 + row + rows, 2 + column : 2 + column + columns]

    weights = np.empty((len(_MOVES), rows, columns))
    for index, (r, c) in enumerate(_MOVES):
        touched = {(0, 0), (r // 2, c // 2), (r - r // 2, c - c // 2), (r, c)}
        weights[index] = sum(shifted(*cell) for cell in touched) * (math.hypot(r, c) / len(touched))
    by_cell = weights.reshape(len(_MOVES), -1).T
    allowed = np.isfinite(by_cell)
    offsets = np.array([r * columns + c for r, c in _MOVES], dtype=np.int32)
    targets = np.arange(charges.size, dtype=np.int32)[:, None] + offsets
    starts = np.concatenate([[0], np.cumsum(allowed.sum(axis=1))]).astype(np.int32)
    return csr_matrix((by_cell[allowed], targets[allowed], starts), shape=(charges.size,) * 2)
