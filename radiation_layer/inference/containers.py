"""The obstacles of a map that could be drums, tanks or stacks, in which sources usually lie."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

_LONGEST = 8.0  # m
_ROOM = 7.0  # m²
_STOUT = 0.15  # An obstacle fills this much of the square on its longer side. A wall does not.


def containers(occupied: NDArray[np.bool_], resolution: float) -> NDArray[np.bool_]:
    """Mark the stout obstacles that stand free. A lidar sees only an outline, which is filled."""
    labels, _ = ndimage.label(occupied, np.ones((3, 3)))
    marked = np.zeros(occupied.shape, dtype=np.bool_)
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        side = max(span.stop - span.start for span in box)
        if 2 < side <= _LONGEST / resolution:
            body = ndimage.binary_fill_holes(labels[box] == number)
            is_room = (body & ~occupied[box]).sum() * resolution**2 > _ROOM
            marked[box] |= body & (body.sum() >= _STOUT * side**2 and not is_room)
    return marked
