"""What sources give at points: the inverse square, in free space or through a map's walls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from radiation_core.compiled import inlined
from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.inference import wall_paths

Transmission = Callable[[Floats, Floats], Floats]
"""From sources (S, 3) and points (P, 3), in m, to the share (S, P) that is not absorbed."""

ATTENUATION = 10.0
"""In 1/m. Only a scale: the source fit finds the multiple of it that the walls have."""

OWN_CONTAINER = 2.0
"""In m: the largest radius of a container, whose own source it does not shield."""

_MANY = 2000  # points, from which a fan is quicker than a ray to each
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
        if isinstance(self.transmission, Walls):
            return self.transmission.depths(sources, points)
        shares = np.maximum(self.passed(sources, points), 1e-30)
        return np.ascontiguousarray(-np.log(shares), dtype=np.float64)


class Walls:
    """A `Transmission` of exp(-attenuation × the path in occupied cells), which are endlessly tall.

    Args:
        attenuation: In 1/m. If it is not known, the path in each wall is right only to about a
            cell, which is quicker. A source in occupied cells is then taken to be in a container,
            and its strength is what gets out of that.
    """

    def __init__(
        self, grid: Grid, occupied: NDArray[np.bool_], attenuation: float | None = None
    ) -> None:
        self._grid, self._attenuation = grid, attenuation
        self._pieces = np.zeros(np.add(grid.shape, 2) * (attenuation is not None), np.int32)
        self._strides = wall_paths.strides_of(occupied) if occupied.any() else None

    def __call__(self, sources: Floats, points: Floats) -> Floats:
        return np.exp(-self.depths(sources, points))

    def depths(self, sources: Floats, points: Floats) -> Floats:
        """Return the mean free paths (S, P) between each source and each point."""
        if self._strides is None:
            return np.zeros((len(sources), len(points)))
        side, starts, ends = self._grid.resolution, self._cells(sources), self._cells(points)
        if self._attenuation is not None:
            whole = self._pieces, np.array([self._attenuation * side]), np.empty((0, 0))
            return wall_paths.exact(self._strides, starts, ends, 0.0, *whole)[0]
        trace = wall_paths.by_fans if len(points) >= _MANY else wall_paths.by_rays
        return trace(self._strides, starts, ends, OWN_CONTAINER / side, ATTENUATION * side)

    def _cells(self, points: Floats) -> Floats:
        return (points[:, :2] - self._grid.origin) / self._grid.resolution + 1
