"""What sources give at points: the inverse square, in free space or through a map's walls."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from radiation_core.compiled import compiled, inlined
from radiation_core.grid import Grid
from radiation_core.transforms import Floats

Transmission = Callable[[Floats, Floats], Floats]
"""From sources (S, 3) and points (P, 3), in m, to the share (S, P) that is not absorbed."""

ATTENUATION = 10.0
"""In 1/m. Only a scale: the source fit finds the multiple of it that the walls have."""


_CORE = 0.05**2  # m². It is added to every squared distance, since no detector is a point.


@inlined
def inverse_square(strength: Any, square: Any) -> Any:
    """Return the rate at a squared distance, in m², from a source that has `strength` at 1 m."""
    return strength / (square + _CORE)


def unshielded(sources: Floats, points: Floats) -> Floats:
    return np.ones((len(sources), len(points)))


@dataclass(frozen=True)
class ForwardModel:
    """Isotropic point sources behind some shielding.

    Attributes:
        is_exact: Whether `transmission` is true as it stands. If not, an exponent for it is
            fitted, from 0: walls shield nothing until the readings show that they do.
    """

    transmission: Transmission = unshielded
    is_exact: bool = True

    def __call__(self, sources: Floats, points: Floats, exponent: float = 1.0) -> Floats:
        """Return the rate (S, P) at each point from a source of strength 1 at each place."""
        squares = cdist(sources[:, :3], points, "sqeuclidean")
        return inverse_square(self.passed(sources, points, exponent), squares)

    def passed(self, sources: Floats, points: Floats, exponent: float = 1.0) -> Floats:
        """Return the share (S, P) of each source that gets to each point."""
        shares = np.asarray((self.transmission if exponent else unshielded)(sources[:, :3], points))
        if shares.shape != (len(sources), len(points)) or not np.isfinite(shares).all():
            raise ValueError("a transmission must give a finite share for each source and point")
        return shares if exponent in (0, 1) else shares**exponent

    def depths(self, sources: Floats, points: Floats) -> Floats:
        """Return the mean free paths between each source and each point."""
        shares = np.maximum(self.passed(sources, points), 1e-30)
        return np.ascontiguousarray(-np.log(shares), dtype=np.float64)


class Walls:
    """A `Transmission` of exp(-attenuation × the path in occupied cells), which are endlessly tall.

    A ray strides across free space, and goes from cell to cell near and in a wall.

    Args:
        attenuation: In 1/m. If it is not known, the path in each wall is right only to about a
            cell, which is quicker.
    """

    def __init__(
        self, grid: Grid, occupied: NDArray[np.bool_], attenuation: float | None = None
    ) -> None:
        self._grid, self._attenuation = grid, attenuation
        # The free border stands for all that is off the map.
        self._occupied = np.pad(occupied, 1)
        clear = ndimage.distance_transform_cdt(~self._occupied, metric="chessboard")
        self._strides = np.maximum(clear - 1, 1) if occupied.any() else None

    def __call__(self, sources: Floats, points: Floats) -> Floats:
        if self._strides is None:
            return unshielded(sources, points)
        grid = self._grid
        starts, ends = ((p[:, :2] - grid.origin) / grid.resolution + 1 for p in (sources, points))
        is_exact = self._attenuation is not None
        cells = _cells_crossed(self._occupied, self._strides, starts, ends, is_exact)
        return np.exp(
            -(ATTENUATION if self._attenuation is None else self._attenuation)
            * grid.resolution
            * cells
        )


@compiled
def _cells_crossed(
    occupied: NDArray[np.bool_],
    strides: NDArray[np.int32],
    starts: Floats,
    ends: Floats,
    is_exact: bool,
) -> Floats:
    rows, columns = occupied.shape
    radius = math.hypot(rows, columns) / 2
    crossed = np.zeros((len(starts), len(ends)))
    for source, (x, y) in enumerate(starts):
        for point in range(len(ends)):
            dx, dy = ends[point, 0] - x, ends[point, 1] - y
            length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
            dx, dy = dx / length, dy / length
            # Only the stretch within the circle around the map is walked.
            closest = (columns / 2 - x) * dx + (rows / 2 - y) * dy
            done, last = (
                max(closest - radius, 0.0) + (0.0 if is_exact else 0.5),
                min(length, closest + radius),
            )
            while done < last:
                column = int(min(max(x + done * dx, 0.0), columns - 1))
                row = int(min(max(y + done * dy, 0.0), rows - 1))
                step = float(strides[row, column])
                if is_exact and step == 1:
                    across = abs((column + (dx > 0) - x) / dx) if dx else math.inf
                    up = abs((row + (dy > 0) - y) / dy) if dy else math.inf
                    step = min(across, up, last) - done + 1e-7
                    step = step if step > 0 else 1.0  # It is off the map.
                crossed[source, point] += step * occupied[row, column]
                done += step
    return crossed
