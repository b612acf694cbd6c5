"""Group boxes into an eight-wide tree, top down, by the binned surface area heuristic (SAH).

A box here is a row of six float32: the lowest x, y, z, then the highest.
"""

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.intrinsics import WIDTH
from radiation_core.compiled import compiled, inlined

Boxes = NDArray[np.float32]
Box = tuple[np.float32, np.float32, np.float32, np.float32, np.float32, np.float32]
Indices = NDArray[np.int32]

BINS = 16
_INF = np.float32(np.inf)
EMPTY: Box = (_INF, _INF, _INF, -_INF, -_INF, -_INF)


@inlined
def union(a: Box, b: Box) -> Box:
    """Return the box around two boxes."""
    return (
        a[0] if a[0] < b[0] else b[0],
        a[1] if a[1] < b[1] else b[1],
        a[2] if a[2] < b[2] else b[2],
        a[3] if a[3] > b[3] else b[3],
        a[4] if a[4] > b[4] else b[4],
        a[5] if a[5] > b[5] else b[5],
    )


@inlined
def area(box: Box) -> float:
    """Return half the surface of a box, to which a ray's chance of meeting it is proportional."""
    x, y, z = np.float64(box[3] - box[0]), np.float64(box[4] - box[1]), np.float64(box[5] - box[2])
    return x * y + y * z + z * x


@inlined
def _load(boxes: Boxes, i: int) -> Box:
    return boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3], boxes[i, 4], boxes[i, 5]


@inlined
def _store(boxes: Boxes, i: int, box: Box) -> None:
    boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3], boxes[i, 4], boxes[i, 5] = box


@compiled
def group(boxes: Boxes, order: Indices, children: Indices, parents: Indices, slots: Indices) -> int:
    """Fill a tree's `children`, `parents` and `slots`, and return its number of nodes.

    `boxes` and `order`, which names the item that each box stands for, are shuffled together.
    `children` and `parents` need a row for each item, and at least one.
    """
    ranges = np.empty((len(parents), 2), np.int32)  # Each node's share of `order`.
    pending = np.empty(len(parents), np.int32)
    groups = np.empty((WIDTH, 2), np.int32)
    bins = np.empty((2 * BINS, 6), np.float32)
    counts = np.empty(BINS, np.int32)

    ranges[0, 0], ranges[0, 1], parents[0], pending[0] = 0, len(order), -1, 0
    nodes = waiting = 1
    while waiting:
        waiting -= 1
        node = pending[waiting]
        groups[0, 0], groups[0, 1] = ranges[node, 0], ranges[node, 1]
        count = _divide(boxes, order, groups, bins, counts)
        spare, slot = WIDTH - count, node * WIDTH
        for g in range(count):
            first, stop = groups[g, 0], groups[g, 1]
            if stop - first - 1 <= spare:  # Its items fit in this node.
                spare -= stop - first - 1
                for i in range(first, stop):
                    children[node, slot % WIDTH], slots[order[i]] = ~order[i], slot
                    slot += 1
            else:
                children[node, slot % WIDTH], parents[nodes] = nodes, slot
                ranges[nodes, 0], ranges[nodes, 1], pending[waiting] = first, stop, nodes
                slot, nodes, waiting = slot + 1, nodes + 1, waiting + 1
    return nodes


@inlined
def _divide(boxes: Boxes, order: Indices, groups: Indices, bins: Boxes, counts: Indices) -> int:
    """Split `groups[0]` into up to WIDTH ranges, the most numerous first; return how many."""
    for count in range(1, WIDTH):
        largest = 0
        for g in range(count):
            if groups[g, 1] - groups[g, 0] > groups[largest, 1] - groups[largest, 0]:
                largest = g
        first, stop = groups[largest, 0], groups[largest, 1]
        if stop - first <= WIDTH:  # Further splits would only make emptier nodes.
            return count
        middle = _split(boxes, order, first, stop, bins, counts)
        groups[largest, 1], groups[count, 0], groups[count, 1] = middle, middle, stop
    return WIDTH


@inlined
def _split(
    boxes: Boxes, order: Indices, first: int, stop: int, bins: Boxes, counts: Indices
) -> int:
    """Shuffle a range into the two parts of least cost, and return where the second starts."""
    centres = EMPTY  # Doubled, as in `_bin`.
    for i in range(first, stop):
        x, y, z = boxes[i, 0] + boxes[i, 3], boxes[i, 1] + boxes[i, 4], boxes[i, 2] + boxes[i, 5]
        centres = union(centres, (x, y, z, x, y, z))

    least, axis, cut, low, scale = np.inf, -1, 0, 0.0, 0.0
    for k in range(3):
        start, extent = np.float64(centres[k]), np.float64(centres[k + 3]) - centres[k]
        if extent > 0:
            per_metre = BINS * (1 - 1e-9) / extent
            for b in range(BINS):
                _store(bins, b, EMPTY)
                counts[b] = 0
            for i in range(first, stop):
                b = _bin(boxes, i, k, start, per_metre)
                _store(bins, b, union(_load(bins, b), _load(boxes, i)))
                counts[b] += 1
            cost, last_bin = _cheapest_cut(bins, counts, stop - first)
            if cost < least:
                least, axis, cut, low, scale = cost, k, last_bin, start, per_metre
    if axis < 0:  # All share one centre.
        return (first + stop) // 2

    middle = first
    for i in range(first, stop):
        goes_left = _bin(boxes, i, axis, low, scale) <= cut
        box = _load(boxes, i)  # Swapping regardless is harmless, and spares a wayward branch.
        _store(boxes, i, _load(boxes, middle))
        _store(boxes, middle, box)
        order[i], order[middle] = order[middle], order[i]
        middle += goes_left
    return middle


@inlined
def _bin(boxes: Boxes, i: int, axis: int, low: float, scale: float) -> int:
    return int((boxes[i, axis] + boxes[i, axis + 3] - low) * scale)


@inlined
def _cheapest_cut(bins: Boxes, counts: Indices, total: int) -> tuple[float, int]:
    """Return the least cost of a cut between bins, and the last bin before that cut."""
    right = EMPTY
    for b in range(BINS - 1, 0, -1):
        right = union(right, _load(bins, b))
        _store(bins, BINS + b, right)
    left, on_left, least, cut = EMPTY, 0, np.inf, 0
    for b in range(BINS - 1):  # The first and last bins are never empty.
        left = union(left, _load(bins, b))
        on_left += counts[b]
        cost = area(left) * on_left + area(_load(bins, BINS + b + 1)) * (total - on_left)
        if cost < least:
            least, cut = cost, b
    return least, cut
