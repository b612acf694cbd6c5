"""An eight-wide tree of boxes, for solids and for triangles alike.

The boxes are float32, so that one instruction tests eight. They only choose candidates: boxes are
rounded outwards and rays are widened, so rounding may add a candidate but never lose one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.intrinsics import WIDTH, aligned_zeros
from gazebo_radiation.geometry.tree_building import EMPTY, Boxes, Indices, area, group, union
from radiation_core.compiled import compiled
from radiation_core.reading import Vector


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

    boxes = aligned_zeros(nodes * 6 * WIDTH, np.float32).reshape(nodes, 6, WIDTH)
    kept = aligned_zeros(nodes * WIDTH, np.int32).reshape(nodes, WIDTH)
    kept[:] = children[:nodes]
    boxes[:, :3], boxes[:, 3:] = np.inf, -np.inf
    x, y, z = map(float, origin)
    tree = Tree((x, y, z), boxes, kept, parents[:nodes].copy(), slots, np.zeros(nodes))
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
