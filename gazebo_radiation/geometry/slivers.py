"""Give a long, askew triangle several small boxes in place of one that is mostly empty.

That is Ernst and Greiner's early split clipping (2007). A pipe from CAD is made of such triangles,
and without it every ray that passes near the pipe would test them all.
"""

import numpy as np
from numpy.typing import NDArray

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

_MORE_BOXES = 1.0  # for each triangle of a mesh, at the most
_LEAST_BUDGET = 4096  # further boxes, which even a small mesh may have
_SLACK = 8.0  # a triangle is cut while its boxes have so many times the area that they need


def triangle_boxes(corners: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Return (m, 6) boxes that cover (n, 3, 3) triangles, and the triangle that each is of."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    x, y, z = (high - low).T
    areas = x * y + y * z + z * x
    needed = np.abs(np.cross(b - a, c - a)).sum(axis=1)  # by ever smaller boxes, twice over
    useful = np.floor(areas / np.maximum(_SLACK * needed, 1e-3 * areas + 1e-300))
    # k boxes have 1 / k of the area, so the sum is least if k grows as the area's root.
    claims = np.sqrt(areas) * (useful > 1)
    budget = _MORE_BOXES * len(corners) + _LEAST_BUDGET
    counts = 1 + np.minimum(claims * (budget / (claims.sum() or 1.0)), np.maximum(useful - 1, 0))
    counts = counts.astype(np.int64)
    owners = np.repeat(np.arange(len(corners)), counts)
    boxes = np.hstack([low, high])
    return (_cut(corners, boxes, counts), owners) if counts.max(initial=1) > 1 else (boxes, owners)


@compiled
def _cut(corners: Floats, boxes: Floats, counts: NDArray[np.int64]) -> Floats:
    """Return the boxes of each triangle's parts in equal slabs across its box's longest side."""
    pieces, row = np.empty((counts.sum(), 6)), 0
    for n in range(len(corners)):
        axis = 0
        for k in range(3):
            if boxes[n, k + 3] - boxes[n, k] > boxes[n, axis + 3] - boxes[n, axis]:
                axis = k
        start, width = boxes[n, axis], (boxes[n, axis + 3] - boxes[n, axis]) / counts[n]
        for i in range(counts[n]):
            low = start + i * width if i else -np.inf
            high = start + (i + 1) * width if i + 1 < counts[n] else np.inf
            _clip(corners[n], axis, low, high, pieces[row])
            row += 1
    return pieces


@inlined
def _clip(triangle: Floats, axis: int, low: float, high: float, box: Floats) -> None:
    """Write the box of a triangle's part from `low` to `high` along an axis."""
    for k in range(3):
        box[k], box[k + 3] = np.inf, -np.inf
    for i in range(3):
        a, b = triangle[i], triangle[(i + 1) % 3]
        if max(a[axis], b[axis]) < low or min(a[axis], b[axis]) > high:
            continue
        for end in (a[axis], b[axis]):
            share = (min(max(end, low), high) - a[axis]) / (b[axis] - a[axis])
            for k in range(3):
                # An edge across the axis has no share. Its ends are those of the other two.
                value = a[k] + share * (b[k] - a[k]) if share == share else a[k]
                box[k], box[k + 3] = min(box[k], value), max(box[k + 3], value)
