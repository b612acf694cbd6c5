"""An eight-wide tree of boxes, for solids and for triangles alike.

The boxes are float32, so that one instruction tests eight. They only choose candidates: boxes are
rounded outwards and rays are widened, so rounding may add a candidate but never lose one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.compiled import compiled, inlined
from gazebo_radiation.geometry.intrinsics import CACHE_LINE, WIDTH, boxes_hit, lowest_bit, prefetch
from gazebo_radiation.geometry.shapes import Vector
from gazebo_radiation.geometry.tree_building import EMPTY, Boxes, Indices, area, group, union

FULL = -1  #: Returned in place of a count when a buffer is too small. The caller grows it.

_ROUNDING = 8 * 2.0**-24  # The slab test rounds five times, by at most 2^-24 each.
_BOX_BYTES, _CHILD_BYTES = 6 * WIDTH * 4, WIDTH * 4  # Of one node.


class Tree(NamedTuple):
    """The nodes of a tree. Node 0 is the root, and a child comes after its parent.

    A slot is one child's place in a node, numbered `node * WIDTH + lane`.
    """

    origin: Vector  #: Boxes are relative to this, which keeps them tight far from zero.
    boxes: Boxes  #: (nodes, 6, WIDTH): lowest x, y, z, then highest. Unused lanes are inside out.
    children: Indices  #: (nodes, WIDTH): a node, or ~item.
    parents: Indices  #: The slot that holds each node.
    slots: Indices  #: The slot that holds each item.
    areas: NDArray[np.float64]  #: Of each node. Their sum measures the cost of a search.


def build_tree(bounds: NDArray[np.float64], origin: NDArray[np.float64]) -> Tree:
    """Return a tree over items whose finite boxes are the (n, 6) `bounds`."""
    count = len(bounds)
    children = np.zeros((max(count, 1), WIDTH), np.int32)
    parents, slots = np.empty(len(children), np.int32), np.empty(count, np.int32)
    local = (bounds - np.tile(origin, 2)).astype(np.float32)
    nodes = group(local, np.arange(count, dtype=np.int32), children, parents, slots)

    memory = np.empty(nodes * 6 * WIDTH + CACHE_LINE, np.float32)
    skip = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    boxes = memory[skip : skip + nodes * 6 * WIDTH].reshape(nodes, 6, WIDTH)
    boxes[:, :3], boxes[:, 3:] = np.inf, -np.inf
    x, y, z = map(float, origin)
    tree = Tree(
        (x, y, z), boxes, children[:nodes].copy(), parents[:nodes].copy(), slots, np.zeros(nodes)
    )
    refit(tree, np.arange(count, dtype=np.int64), bounds)
    return tree


@compiled
def refit(tree: Tree, items: NDArray[np.int64], bounds: NDArray[np.float64]) -> float:
    """Give `items` new (n, 6) `bounds`, and return by how much the nodes' total area grew."""
    boxes = tree.boxes
    stale = np.zeros(len(boxes), np.bool_)
    for i in range(len(items)):
        node, lane = tree.slots[items[i]] // WIDTH, tree.slots[items[i]] % WIDTH
        stale[node] = True
        for k in range(3):
            low, high = bounds[i, k] - tree.origin[k], bounds[i, k + 3] - tree.origin[k]
            boxes[node, k, lane] = low - abs(low) * 2.0**-23
            boxes[node, k + 3, lane] = high + abs(high) * 2.0**-23

    growth = 0.0
    for node in range(len(boxes) - 1, -1, -1):
        if not stale[node]:
            continue
        box, b = EMPTY, boxes[node]
        for i in range(WIDTH):
            box = union(box, (b[0, i], b[1, i], b[2, i], b[3, i], b[4, i], b[5, i]))
        growth += area(box) - tree.areas[node]
        tree.areas[node] = area(box)
        if node > 0:
            parent, lane = tree.parents[node] // WIDTH, tree.parents[node] % WIDTH
            stale[parent] = True
            for k in range(6):
                boxes[parent, k, lane] = box[k]
    return growth


@inlined
def _slab(
    axis: int, start: float, direction: float, length: float, margin: float
) -> tuple[int, int, np.float32, np.float32, np.float32]:
    """Return a ray's near and far rows, its start as each sees it, and 1 / direction."""
    margin += _ROUNDING * (abs(start) + abs(direction) * length)
    inverse = np.float32(1 / max(abs(direction), 1e-20))
    ahead, behind = np.float32(start + margin), np.float32(start - margin)
    if direction < 0:
        return axis + 3, axis, behind, ahead, -inverse
    return axis, axis + 3, ahead, behind, inverse


@inlined
def search(
    boxes: Boxes,
    children: Indices,
    start: Vector,
    direction: Vector,
    length: float,
    margin: Vector,
    queue: Indices,
    found: Indices,
) -> int:
    """Put in `found` the items whose boxes come within `margin` of a ray; return how many, or FULL.

    The ray is `start + t * direction` for t from 0 to `length`, relative to the tree's origin.
    Every hit is wanted, so the order is free. Breadth first lets the loads of nodes overlap.
    """
    x = _slab(0, start[0], direction[0], length, margin[0])
    y = _slab(1, start[1], direction[1], length, margin[1])
    z = _slab(2, start[2], direction[2], length, margin[2])
    queue[0] = 0
    # Unsigned, which spares numba's test for an index from the end.
    head, tail, count = np.uint64(0), np.uint64(1), np.uint64(0)
    while head < tail:
        if np.int64(tail) + WIDTH > len(queue) or np.int64(count) + WIDTH > len(found):
            return FULL
        node = np.uint32(queue[head])
        head += np.uint64(1)
        hits = boxes_hit(boxes, node, x, y, z, length)
        while hits:
            child = children[node, lowest_bit(hits)]
            hits &= hits - 1
            queue[tail], found[count] = child, ~child  # Only one of the two is kept.
            prefetch(boxes, max(child, 0), _BOX_BYTES)
            prefetch(children, max(child, 0), _CHILD_BYTES)
            tail += np.uint64(child >= 0)
            count += np.uint64(child < 0)
    return int(np.int64(count))
