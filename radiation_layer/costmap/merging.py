"""Joining masks, such as another robot's or a keep-out map, to the layer's own."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_layer.costmap.cost import HIGHEST


def merge(below: NDArray[np.int8], above: NDArray[np.int8], method: str) -> NDArray[np.int8]:
    """Merge two masks on one grid. Where one is -1 the other stands, and 0 is known to be free.

    A sum stops at 99, so that two costs never make a lethal cell.
    """
    if method == "overwrite":
        return np.where(above == UNKNOWN, below, above)
    highest = np.maximum(below, above)
    if method == "maximum":
        return highest
    total = np.minimum(below.astype(np.int16) + above, HIGHEST).astype(np.int8)
    return np.where((np.minimum(below, above) == UNKNOWN) | (highest == OCCUPIED), highest, total)


def resample(mask: NDArray[np.int8], source: Grid, target: Grid) -> NDArray[np.int8]:
    """Give each cell of `target` the highest value that overlaps it, or -1 if none does."""
    if source == target:
        return mask
    for axis in (0, 1):
        offset = target.origin[1 - axis] - source.origin[1 - axis]
        edges = (offset + np.arange(target.shape[axis] + 1) * target.resolution) / source.resolution
        # The allowance keeps cells that only share an edge from overlapping.
        first = np.floor(edges[:-1] + 1e-6).clip(-1, source.shape[axis]).astype(np.intp)
        last = np.floor(edges[1:] - 1e-6).clip(-1, source.shape[axis]).astype(np.intp)
        padded = np.pad(mask, [(1 - axis,) * 2, (axis,) * 2], constant_values=UNKNOWN)
        mask = padded.take(first + 1, axis)
        for step in range(1, int((last - first).max()) + 1):
            mask = np.maximum(mask, padded.take(np.minimum(first + step, last) + 1, axis))
    return mask
