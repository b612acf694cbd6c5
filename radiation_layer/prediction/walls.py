"""How much of a ray gets through the walls of a 2D map."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.grid import Grid
from radiation_core.transforms import Floats

Transmission = Callable[[Floats, Floats], Floats]
"""From sources (S, 3) and points (P, 3), in m, to the share (S, P) that is not absorbed."""

ATTENUATION = 10.0
"""In 1/m. Only a scale: the source fit finds the multiple of it that the walls have."""


class Walls:
    """A `Transmission` of exp(-ATTENUATION × the path in occupied cells), which are endlessly tall.

    A ray strides across free space, and takes steps of one cell near and in a wall. So its path
    in each wall is right to about a cell.
    """

    def __init__(self, grid: Grid, occupied: NDArray[np.bool_]) -> None:
        self._grid = grid
        # The free border stands for all that is off the map.
        self._occupied = np.pad(occupied, 1)
        clear = ndimage.distance_transform_cdt(~self._occupied, metric="chessboard")
        self._strides = np.maximum(clear - 1, 1) if occupied.any() else None

    def __call__(self, sources: Floats, points: Floats) -> Floats:
        shape, grid = (len(sources), len(points)), self._grid
        if self._strides is None:
            return np.ones(shape)
        starts, ends = ((p[:, :2] - grid.origin) / grid.resolution + 1 for p in (sources, points))
        x, y = np.repeat(starts, shape[1], axis=0).T
        dx, dy = (ends - starts[:, None]).reshape(-1, 2).T
        lengths = np.maximum(np.hypot(dx, dy), 1e-9)
        dx, dy = dx / lengths, dy / lengths
        rows, columns = self._occupied.shape
        # Only the stretch within the circle around the map is walked.
        closest, radius = (columns / 2 - x) * dx + (rows / 2 - y) * dy, np.hypot(rows, columns) / 2
        lengths = np.minimum(lengths, closest + radius)
        done = np.maximum(closest - radius, 0.0) + 0.5
        paths, rays = np.zeros(len(x)), np.arange(len(x))
        while (going := done < lengths[rays]).any():
            rays, done = rays[going], done[going]
            column = (x[rays] + done * dx[rays]).clip(0, columns - 1).astype(np.intp)
            row = (y[rays] + done * dy[rays]).clip(0, rows - 1).astype(np.intp)
            cells = row * columns + column
            paths[rays[self._occupied.take(cells)]] += grid.resolution
            done = done + self._strides.take(cells)
        return np.exp(-ATTENUATION * paths).reshape(shape)
