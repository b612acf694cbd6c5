"""Where a plan lies in the world, and its Nav2 map."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from world_builder.export.occupancy import FREE, OCCUPIED, UNKNOWN, Shades
from world_builder.site.poses import at, compose
from world_builder.site.records import Pose

_COARSEST, _MOST_CELLS = 0.05, 25_000_000  # A map's cells are made this small, in m, if they fit.


@dataclass(frozen=True)
class Sheet:
    """A picture's lower left `corner`, the side of a pixel in m, and its rows and columns."""

    corner: Pose
    scale: float
    shape: tuple[int, ...]

    @classmethod
    def centred(
        cls, centre: tuple[float, ...], rotation: float, scale: float, shape: tuple[int, ...]
    ) -> "Sheet":
        """Return the sheet that has the column and row `centre` at the origin."""
        offset = at(-centre[0] * scale, (centre[1] - shape[0]) * scale)
        return cls(compose(at(yaw=rotation), offset), scale, shape)

    def pose_at(self, column: float, row: float) -> Pose:
        """Return the place of a point. The top left pixel reaches from (0, 0) to (1, 1)."""
        return compose(self.corner, at(column * self.scale, (self.shape[0] - row) * self.scale))

    def as_map(self, walls: NDArray[np.bool_], unknown: NDArray | None) -> tuple[Grid, Shades]:
        """Return a grid that covers the sheet, and its shades. The masks are of the picture."""
        rows, columns = self.shape
        corners = np.array([self.pose_at(c, r)[:2] for c in (0, columns) for r in (0, rows)])
        low, high = corners.min(axis=0).round(9), corners.max(axis=0).round(9)
        fitting = math.isqrt(int(_MOST_CELLS * self.scale**2 / np.prod(high - low)))
        parts = max(min(math.ceil(self.scale / _COARSEST - 1e-9), fitting), 1)
        grid = Grid.covering(low, high - 1e-3 * self.scale / parts, self.scale / parts)
        shades = np.full(grid.shape, FREE, np.uint8)
        if unknown is not None:
            shades[self._on(grid, parts, unknown)] = UNKNOWN
        shades[self._on(grid, parts, walls)] = OCCUPIED
        return grid, shades

    def _on(self, grid: Grid, parts: int, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        fine = mask[::-1] if parts == 1 else mask[::-1].repeat(parts, 0).repeat(parts, 1)
        if self.corner[5] == 0:
            return fine
        c, s = math.cos(self.corner[5]), math.sin(self.corner[5])
        turn = np.array([[c, -s], [s, c]])
        shift = (np.subtract(self.corner[:2], grid.origin)) / grid.resolution + turn @ [0.5, 0.5]
        matrix = np.column_stack([turn, shift - 0.5])
        return cv2.warpAffine(fine.astype(np.uint8) * 255, matrix, grid.shape[::-1]) > 0
