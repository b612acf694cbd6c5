"""False fixes: the few positions that lie far from all the others."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from radiation_core.transforms import Floats

_FEWEST = 4  # readings. With fewer, there is no telling which is wrong.
_NEAR = 100.0  # m. A position this near to the others does not coarsen the map.
_BEYOND = 5.0  # times as far from the middle as any of the others
_LEAP = 20.0  # usual steps
_MOST_PLACES = 10
_MOST_SHARE = 0.05


def false_fixes(points: Floats) -> NDArray[np.bool_]:
    """Mark the false fixes among points (n, 3) in m, which are in the order of their file."""
    found = np.zeros(len(points), dtype=np.bool_)
    if len(points) >= _FEWEST and max(np.ptp(axis) for axis in points.T) > _NEAR / 2:
        found = _outside(points)
        found[~found] = _leaps(points[~found])
    return found


def _outside(points: Floats) -> NDArray[np.bool_]:
    """Find a few places beyond a wide gap round all the rest. A receiver may repeat each one."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    most = max(1, int(_MOST_SHARE * len(points)))
    furthest = np.unique(np.partition(distances, -most - 1)[-most - 1 :])[-_MOST_PLACES - 1 :]
    gaps = np.flatnonzero(furthest[1:] > np.maximum(_BEYOND * furthest[:-1], furthest[:-1] + _NEAR))
    return distances > (furthest[gaps[0]] if gaps.size else np.inf)


def _leaps(points: Floats) -> NDArray[np.bool_]:
    """Find where a track leaps to a place that it never visits, and at once comes back."""
    found = np.zeros(len(points), dtype=np.bool_)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    usual = float(np.quantile(steps, 0.9))
    least = max(_NEAR, _LEAP * usual)
    direct = np.linalg.norm(points[2:] - points[:-2], axis=1)
    found[1:-1] = np.minimum(steps[:-1], steps[1:]) > np.maximum(least, _LEAP * direct)
    if not usual or not 0 < found.sum() <= _MOST_SHARE * len(points):
        return np.zeros_like(found)
    others = cKDTree(points[~found], balanced_tree=False, compact_nodes=False)
    found[found] = others.query(points[found])[0] > least
    return found
