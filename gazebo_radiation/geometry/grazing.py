"""Settle segments that lie along a face, where rounding alone would choose inside or outside.

Each is traced again, a little to every side, and the least shielded of those is taken. So sliding
along a wall or the floor is unshielded, and the seam between two touching solids shields once.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.crossings import Crossings
from gazebo_radiation.geometry.primitives import ON_SURFACE

Points = NDArray[np.float64]
Trace = Callable[[Points, Points], tuple[Crossings, NDArray[np.bool_]]]

SIDESTEP = 20 * ON_SURFACE  #: In m.

# Two of eight fall in any right-angled corner. Swapping a segment's ends gives the same eight.
_SIDES = 8
_ANGLES = (np.arange(_SIDES) + 0.5) * 2 * np.pi / _SIDES
_RING = SIDESTEP * np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
# Two directions at right angles, which no face of a built world is likely to follow.
_ASKEW = np.array([[0.48, 0.6, 0.64], [0.8, 0.0, -0.6]])


def least_shielded(
    trace: Trace, starts: Points, ends: Points, opacity: NDArray[np.float64]
) -> Crossings:
    """Return, for each segment, the crossings of its least shielded near neighbour."""
    directions = ends - starts
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    across = np.cross(directions, _ASKEW[np.abs(directions @ _ASKEW.T).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    steps = _RING @ np.stack([across, np.cross(directions, across)], axis=1)

    tries, grazing = trace(
        (starts[:, None] + steps).reshape(-1, 3), (ends[:, None] + steps).reshape(-1, 3)
    )
    # A try that still lies along a face may have slipped through a seam, so it comes last.
    keys = np.stack([tries.lengths(), tries.weighted(opacity), grazing])
    best = np.lexsort(keys.reshape(3, -1, _SIDES))[:, 0]
    return tries.take(np.arange(len(starts)) * _SIDES + best)
