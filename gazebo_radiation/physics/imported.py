"""A field that was computed by a transport code or measured, and is looked up, not traced."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator, RegularGridInterpolator
from scipy.ndimage import distance_transform_edt

from radiation_core.transforms import Floats

_EDGE = 1e-6  # m: a point this near the data is in it, whatever rounding did


class Lookup(Protocol):
    def __call__(self, points: Floats) -> tuple[Floats, np.ndarray]:
        """Return the nearest values to points (n, 3), and which of them lie in the data."""


class GriddedField:
    """Values (nx, ny, nz) at the crossings of three rising axes, joined by straight lines.

    Along an axis with one entry, the field is the same everywhere. NaN marks a hole in the data.
    """

    def __init__(self, axes: Sequence[Floats], values: Floats) -> None:
        self._used = [index for index, axis in enumerate(axes) if len(axis) > 1]
        used = [axes[index] for index in self._used]
        self._low, self._high = np.array([[axis[0], axis[-1]] for axis in used]).T
        values, self._is_known = values.reshape([len(axis) for axis in used]), None
        if (holes := np.isnan(values)).any():
            self._is_known = RegularGridInterpolator(used, (~holes).astype(np.float32), "nearest")
            values = values[tuple(distance_transform_edt(holes, None, False, True))]
        self._interpolate = RegularGridInterpolator(used, values)

    def __call__(self, points: Floats) -> tuple[Floats, np.ndarray]:
        points = points[:, self._used]
        nearest = np.clip(points, self._low, self._high)
        inside = np.abs(nearest - points).max(axis=1) <= _EDGE
        if self._is_known:
            inside &= self._is_known(nearest) > 0
        return self._interpolate(nearest), inside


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
