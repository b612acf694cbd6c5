"""Upright boxes and cylinders as seen from above, and the cells that they reach into."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from world_builder.site.poses import compose, is_upright
from world_builder.site.records import BoxGeometry, CylinderGeometry, Item, SiteSolid

_TOUCH = 1e-7  # m. A solid that ends on a cell's edge is not in the cell.


class GroundOutline(NamedTuple):
    """A rectangle with these half sides, or a disc with this radius, between two heights."""

    x: float
    y: float
    yaw: float
    halves: tuple[float, ...]
    bottom: float
    top: float

    def cells(self, grid: Grid) -> tuple[tuple[slice, slice], NDArray[np.bool_]]:
        """Return a window of the grid, and which cells in it hold any of the footprint."""
        side, (c, s) = grid.resolution, (math.cos(self.yaw), math.sin(self.yaw))
        a, b = self.halves[0], self.halves[-1]
        is_disc = len(self.halves) == 1
        wide, deep = (a, a) if is_disc else (a * abs(c) + b * abs(s), a * abs(s) + b * abs(c))
        rows = grid.window(self.x, self.y, deep - _TOUCH)[0]
        columns = grid.window(self.x, self.y, wide - _TOUCH)[1]
        dx = grid.origin[0] + (np.arange(columns.start, columns.stop) + 0.5) * side - self.x
        dy = grid.origin[1] + (np.arange(rows.start, rows.stop)[:, None] + 0.5) * side - self.y
        if is_disc:
            gaps = [np.maximum(np.abs(offset) - side / 2, 0) for offset in (dx, dy)]
            return (rows, columns), np.hypot(*gaps) < a - _TOUCH
        cell = side / 2 * (abs(c) + abs(s)) - _TOUCH  # Separating axes: the window holds two.
        inside = (np.abs(c * dx + s * dy) < a + cell) & (np.abs(c * dy - s * dx) < b + cell)
        return (rows, columns), inside


def footprint(item: Item, solid: SiteSolid) -> GroundOutline | None:
    """Return None for any other shape, and for one that is tilted."""
    shape, pose = solid.shape, compose(item.pose, solid.pose)
    if not (is_upright(pose) and isinstance(shape, BoxGeometry | CylinderGeometry)):
        return None
    if isinstance(shape, BoxGeometry):
        halves, height = tuple(side / 2 for side in shape.size[:2]), shape.size[2]
    else:
        halves, height = (shape.radius,), shape.length
    return GroundOutline(
        pose[0], pose[1], pose[5], halves, pose[2] - height / 2, pose[2] + height / 2
    )
