"""A field that was computed by a transport code or measured, and is looked up, not traced."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator, RegularGridInterpolator

from radiation_core.transforms import Floats

_EDGE = 1e-6  # m: a point this near the data is in it, whatever rounding did


class Lookup(Protocol):
    def __call__(self, points: Floats) -> tuple[Floats, np.ndarray]:
        """Return the nearest values to points (n, 3), and which of them lie in the data."""


class GriddedField:
    """Values (nx, ny, nz) at the crossings of three rising axes, joined by straight lines.

    Along an axis with one entry, the field is the same everywhere.
    """

    def __init__(self, axes: Sequence[Floats], values: Floats) -> None:
        self._used = [index for index, axis in enumerate(axes) if len(axis) > 1]
        used = [axes[index] for index in self._used]
        self._low, self._high = np.array([[axis[0], axis[-1]] for axis in used]).T
        self._interpolate = RegularGridInterpolator(used, values.reshape([len(a) for a in used]))

    def __call__(self, points: Floats) -> tuple[Floats, np.ndarray]:
        points = points[:, self._used]
        nearest = np.clip(points, self._low, self._high)
        return self._interpolate(nearest), np.abs(nearest - points).max(axis=1) <= _EDGE


class UnstructuredField:
    """Values at points in any arrangement, joined linearly across their Delaunay cells.

    Points with only two coordinates give a field that is the same at every height.
    """

    def __init__(self, points: Floats, values: Floats) -> None:
        self._centre = points.mean(axis=0)
        self._linear = LinearNDInterpolator(points - self._centre, values)
        self._nearest = NearestNDInterpolator(points - self._centre, values)

    def __call__(self, points: Floats) -> tuple[Floats, np.ndarray]:
        points = points[:, : len(self._centre)] - self._centre
        values = self._linear(points * (1 - 1e-12))
        inside = ~np.isnan(values)
        values[~inside] = self._nearest(points[~inside])
        return np.maximum(values, 0.0), inside
