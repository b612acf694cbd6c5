"""Find the items of a tree whose boxes a ray meets, in several searches at once.

In a large world a search mostly waits for memory. So a batch of them take turns, a level of their
trees at a time, and the nodes that one needs next are loaded while the others work. Every hit is
wanted, so the order of nodes is free.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.intrinsics import WIDTH, append_children, boxes_hit, prefetch_at
from gazebo_radiation.geometry.tree_building import Indices
from radiation_core.compiled import inlined
from radiation_core.reading import Vector

BATCH = 8  #: The most searches at once.

_ROUNDING = 8 * 2.0**-24  # The slab test rounds five times, by at most 2^-24 each.
_BOX_BYTES, _CHILD_BYTES = 6 * WIDTH * 4, WIDTH * 4  # Of one node.

SEARCH = np.dtype(
    [
        ("boxes", np.int64),  # The addresses of a tree's arrays.
        ("children", np.int64),
        ("head", np.int64),  # The queue holds the next level from `head` to `tail`.
        ("tail", np.int64),
        ("count", np.int64),  # Of the items found.
        ("near_row", np.int32, 3),  # For each axis, the row of a node that the ray meets first.
        ("far_row", np.int32, 3),
        ("near_start", np.float32, 3),  # The ray's start, shifted so that boxes seem larger.
        ("far_start", np.float32, 3),
        ("inverse", np.float32, 3),  # Of its direction.
        ("length", np.float32),
    ],
    align=True,
)


class Searches(NamedTuple):
    """Working space, with a row in each array for each search of a batch."""

    states: NDArray[np.void]  #: Of SEARCH.
    queues: Indices
    found: Indices  #: The items, with rows as long as those of `queues`.


@inlined
def begin(
    searches: Searches,
    k: int,
    tree: tuple[Any, Any],
    start: Vector,
    direction: Vector,
    length: float,
    margin: Vector,
) -> None:
    """Set search `k` to find the items whose boxes come within `margin` of a ray.

    The ray is `start + t * direction` for t from 0 to `length`, relative to the tree's origin.
    `tree` is the addresses of its boxes and children.
    """
    state: Any = searches.states[k]
    state.boxes, state.children = tree
    state.head, state.tail, state.count, state.length = 0, 1, 0, length
    _aim(state, 0, start[0], direction[0], length, margin[0])
    _aim(state, 1, start[1], direction[1], length, margin[1])
    _aim(state, 2, start[2], direction[2], length, margin[2])
    searches.queues[k, 0] = 0
    _prefetch_node(state, 0)


@inlined
def finish(searches: Searches, count: int) -> bool:
    """Run the first `count` searches to their ends. Return False if their rows are too short."""
    busy = True
    while busy:
        busy = False
        for k in range(count):
            state: Any = searches.states[k]
            if not _descend(state, searches.queues[k], searches.found[k]):
                return False
            busy |= state.head < state.tail
    return True


@inlined
def tally(searches: Searches, k: int) -> int:
    """Return how many items search `k` found."""
    state: Any = searches.states[k]
    return int(state.count)


@inlined
def _aim(
    state: Any, axis: int, start: float, direction: float, length: float, margin: float
) -> None:
    backwards = direction < 0
    sign = 1 - 2 * backwards
    margin = sign * (margin + _ROUNDING * (abs(start) + abs(direction) * length))
    state.near_row[axis], state.far_row[axis] = axis + 3 * backwards, axis + 3 - 3 * backwards
    state.near_start[axis], state.far_start[axis] = start + margin, start - margin
    state.inverse[axis] = sign / max(abs(direction), 1e-20)


@inlined
def _slab(state: Any, axis: int) -> Any:
    rows = state.near_row[axis], state.far_row[axis]
    return rows[0], rows[1], state.near_start[axis], state.far_start[axis], state.inverse[axis]


@inlined
def _prefetch_node(state: Any, node: int) -> None:
    prefetch_at(state.boxes, node, _BOX_BYTES)
    prefetch_at(state.children, node, _CHILD_BYTES)


@inlined
def _descend(state: Any, queue: Indices, found: Indices) -> bool:
    """Test one level of nodes, and start loading the next. Return False if a list is full."""
    x, y, z, length = _slab(state, 0), _slab(state, 1), _slab(state, 2), state.length
    boxes, children, tail, count = state.boxes, state.children, state.tail, state.count
    for i in range(state.head, state.tail):
        if max(tail, count) + WIDTH > len(queue):
            return False
        node = queue[np.uint64(i)]  # Unsigned, which spares numba's test for an index from the end.
        hits = boxes_hit(boxes, node, x, y, z, length)
        tail, count = append_children(children, node, hits, (queue, tail), (found, count))
    for i in range(state.tail, tail):
        _prefetch_node(state, queue[np.uint64(i)])
    state.head, state.tail, state.count = state.tail, tail, count
    return True
