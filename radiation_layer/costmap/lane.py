"""A mask that is cheap only along the way of least dose.

NavFn's dearest cell costs as much as five clean ones, too little for any graded mask to make it
go far round. So the layer finds the way itself, and leaves the planner little choice.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, Grid
from radiation_core.transforms import Floats
from radiation_layer.costmap.cost import HIGHEST
from radiation_layer.settings import LayerSettings

_CELL = 0.1  # m, on which the way is found
_MOST_CELLS = 250_000
_DETOUR = 20.0  # m beyond the box around the robot and its goal
_NEUTRAL = 4.0  # The cost of a clean cell, on the mask's scale
_MARGIN = 0.1  # m between the robot and a wall, beyond which a way is not charged for it
_HALF_WIDTH, _VERGE = 0.2, 0.3  # m at no cost, and m over which cost then rises
_WORTH_CHANGING = 0.9  # of the present lane's cost
_SAME_GOAL = 0.5  # m
_STRAYED = 0.6  # m from the lane

Point = tuple[float, float]


class Lane:
    """Keeps to one way until another is clearly better, so that the robot does not dither."""

    def __init__(self) -> None:
        self._route: tuple[Point, Point] | None = None
        self._way: Floats | None = None

    def set_route(self, start: Point, goal: Point) -> bool:
        """Take the ends of the planner's latest plan. Return whether they call for a new lane."""
        is_new = self._route is None or math.dist(goal, self._route[1]) > _SAME_GOAL
        self._route = start, goal
        self._way = None if is_new else self._way
        return is_new

    def marked(
        self,
        grid: Grid,
        mask: NDArray[np.int8],
        walls: NDArray[np.bool_] | None,
        unknown: NDArray[np.bool_] | None,
        settings: LayerSettings,
    ) -> NDArray[np.int8]:
        """Return the mask with the lane in it. With no route or no way, return it as it is."""
        from scipy import ndimage  # Slow to import, and most users never need it.

        if self._route is None or not grid.contains(self._route).all():
            return mask
        ends = np.array(self._route)
        (x, y), reach = ends.mean(axis=0).tolist(), np.ptp(ends, axis=0).max() / 2 + _DETOUR
        rows, columns = window = grid.window(x, y, reach)
        costs = mask[window]
        side = max(round(_CELL / grid.resolution), math.ceil(math.sqrt(costs.size / _MOST_CELLS)))
        x, y = (grid.centre_of(rows.start, columns.start) - grid.resolution / 2).tolist()
        highest = _pooled(costs, side)
        coarse = Grid((x, y), side * grid.resolution, (highest.shape[0], highest.shape[1]))
        charges = _NEUTRAL + highest.clip(0)
        if walls is not None and unknown is not None and walls[window].any():
            gaps = ndimage.distance_transform_edt(~_pooled(walls[window], side)) * coarse.resolution
            spare = gaps - settings.robot_radius
            charges = np.where(spare > 0, charges + HIGHEST * (spare < _MARGIN), np.inf)
            charges[_pooled(unknown[window], side)] += HIGHEST / 2
        charges[highest == OCCUPIED] = np.inf
        self._way = self._better(coarse, charges, ends, settings.robot_radius)
        if self._way is None:
            return mask
        lane = _drawn(grid, self._way)
        return np.where(mask == OCCUPIED, mask, lane)

    def _better(self, grid: Grid, charges: Floats, ends: Floats, radius: float) -> Floats | None:
        """Return the cheapest way, or what is left of the present one if that is nearly as good."""
        from radiation_core.planner import Planner  # It loads numba.

        # The robot may stop nearer to a wall than it would pass one.
        near_goal = charges[grid.window(ends[1, 0], ends[1, 1], radius)]
        near_goal[np.isinf(near_goal)] = 2 * HIGHEST
        best = Planner(grid, charges, ends[1]).path_from(
            ends[0, 0], ends[0, 1], 2 * radius + grid.resolution
        )
        if best is None or self._way is None:
            return best
        distances = np.linalg.norm(self._way - ends[0], axis=1)
        rest = self._way[distances.argmin() :]
        if distances.min() > _STRAYED or not grid.contains(rest).all():
            return best
        present = _cost(grid, charges, np.vstack([best[0], rest]))
        return best if _cost(grid, charges, best) < _WORTH_CHANGING * present else rest


def _drawn(grid: Grid, way: Floats) -> NDArray[np.int8]:
    """Return costs that rise with the distance from a way."""
    driven = np.r_[0, np.cumsum(np.linalg.norm(np.diff(way, axis=0), axis=1))]
    marks = np.linspace(0, driven[-1], math.ceil(2 * driven[-1] / _HALF_WIDTH) + 1)
    points = np.column_stack([np.interp(marks, driven, each) for each in way.T])
    reach = math.ceil((_HALF_WIDTH + _VERGE) / grid.resolution)
    aside = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) * grid.resolution
    stamp = (HIGHEST * ((aside - _HALF_WIDTH) / _VERGE).clip(0, 1)).astype(np.int8)
    lane = np.full(np.add(grid.shape, 2 * reach), HIGHEST, dtype=np.int8)
    for row, column in zip(*grid.cell_of(points[grid.contains(points)]), strict=True):
        part = lane[row : row + len(stamp), column : column + len(stamp)]
        np.minimum(part, stamp, out=part)
    return lane[reach:-reach, reach:-reach]


def _pooled(values: np.ndarray, side: int) -> np.ndarray:
    """Return the highest value in each square of cells."""
    for axis in (0, 1):
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values


def _cost(grid: Grid, charges: Floats, way: Floats) -> float:
    steps = np.linalg.norm(np.diff(way, axis=0), axis=1) + 1e-9
    return float(steps @ charges[grid.cell_of(way[1:])])
