"""The compiled loop over segments: find candidates, cut each, and settle overlaps.

Nothing is allocated in the loop. When a buffer is too small it stops before the segment at hand,
and the caller resumes with a larger one, so there is no limit on the number of crossings.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry import primitives
from gazebo_radiation.geometry.compiled import compiled, inlined
from gazebo_radiation.geometry.intrinsics import prefetch
from gazebo_radiation.geometry.primitives import ON_SURFACE, Chord, advance, dot, minus
from gazebo_radiation.geometry.shapes import Vector
from gazebo_radiation.geometry.solids import (
    BOX,
    CAPSULE,
    CONE,
    CYLINDER,
    ELLIPSOID,
    FARTHEST,
    MESH,
    SOLID,
    Solids,
)
from gazebo_radiation.geometry.spans import SLIVER, Rows, resolve
from gazebo_radiation.geometry.tree import FULL, search
from gazebo_radiation.geometry.tree_building import Boxes, Indices
from gazebo_radiation.geometry.triangles import mesh_events

DONE, NEEDS_WORKSPACE, NEEDS_OUTPUT, BAD_SEGMENT = range(4)

_SOLID_BYTES = SOLID.itemsize


class World(NamedTuple):
    """All that the kernel reads."""

    solids: Solids
    ranks: NDArray[np.int64]  #: In an overlap, the lowest counts.
    planes: Indices  #: Solids with no bounds, which every segment is tested against.
    origin: Vector  #: With `boxes` and `children`, the tree over the other solids.
    boxes: Boxes
    children: Indices


@inlined
def _chord(solid: Any, p: Vector, d: Vector, length: float) -> Chord:
    half = (solid.half[0], solid.half[1], solid.half[2])
    if solid.kind == CYLINDER:
        return primitives.cylinder(p, d, length, half)
    if solid.kind == BOX:
        return primitives.box(p, d, length, half)
    if solid.kind == ELLIPSOID:
        return primitives.ellipsoid(p, d, half)
    if solid.kind == CAPSULE:
        return primitives.capsule(p, d, length, half)
    if solid.kind == CONE:
        return primitives.cone(p, d, length, half)
    return primitives.half_space(p, d, length)


@inlined
def _rotate(solid: Any, v: Vector) -> Vector:
    axes = solid.axes
    return (
        dot((axes[0, 0], axes[0, 1], axes[0, 2]), v),
        dot((axes[1, 0], axes[1, 1], axes[1, 2]), v),
        dot((axes[2, 0], axes[2, 1], axes[2, 2]), v),
    )


@inlined
def _cut(
    world: World, start: Vector, direction: Vector, length: float, lists: Indices, rows: Rows
) -> tuple[int, bool]:
    """Put a ray's spans in `rows[0]`. Return their number or FULL, and if it lies along a face."""
    queue, candidates, triangles = lists[0], lists[1], lists[2]
    spans, events = rows[0], rows[1]
    margin = (2 * ON_SURFACE, 2 * ON_SURFACE, 2 * ON_SURFACE)
    local = minus(start, world.origin)
    found = search(world.boxes, world.children, local, direction, length, margin, queue, candidates)
    if found == FULL or found + len(world.planes) > len(candidates):
        return FULL, False
    for i in range(found):
        prefetch(world.solids, candidates[i], _SOLID_BYTES)
    for i in range(len(world.planes)):
        candidates[found + i] = world.planes[i]

    count, grazes = 0, False
    for i in range(found + len(world.planes)):
        index = candidates[i]
        solid: Any = world.solids[index]
        # Subtract first and keep only the part near the solid, so that all numbers are small.
        offset = minus(start, (solid.position[0], solid.position[1], solid.position[2]))
        nearest = -dot(offset, direction)
        first, last = max(nearest - solid.reach, 0.0), min(nearest + solid.reach, length)
        if first >= last:
            continue
        p, d = _rotate(solid, advance(offset, direction, first)), _rotate(solid, direction)

        if solid.kind == MESH:
            crossed, winding, along = mesh_events(
                solid, p, d, last - first, queue, triangles, events
            )
            if crossed == FULL or count + crossed >= len(spans):
                return FULL, False
            count = _add_inside(events, crossed, winding, first, last, index, spans, count)
        else:
            if count == len(spans):
                return FULL, False
            enter, leave, along = _chord(solid, p, d, last - first)
            enter, leave = max(first + enter, first), min(first + leave, last)
            spans[count, 0], spans[count, 1], spans[count, 2] = enter, leave, index
            count += enter < leave
        grazes |= along
    return count, grazes


@inlined
def _add_inside(
    events: Rows,
    crossed: int,
    winding: int,
    first: float,
    last: float,
    index: int,
    spans: Rows,
    count: int,
) -> int:
    """Append a span for each stretch between events with a winding number other than zero."""
    enter = first
    for i in range(crossed):
        leave = min(first + events[i, 0], last)
        spans[count, 0], spans[count, 1], spans[count, 2] = enter, leave, index
        count += winding != 0
        enter, winding = leave, winding + int(events[i, 1])
    spans[count, 0], spans[count, 1], spans[count, 2] = enter, last, index
    return count + (winding != 0)


@inlined
def _is_sane(p: Vector) -> bool:
    return abs(p[0]) + abs(p[1]) + abs(p[2]) < FARTHEST


@inlined
def _trace(
    world: World, starts: Rows, ends: Rows, done: int, lists: Indices, rows: Rows, output: Any
) -> tuple[int, int]:
    offsets, solid, enter, leave, grazing = output
    for n in range(done, len(starts)):
        start = (starts[n, 0], starts[n, 1], starts[n, 2])
        end = (ends[n, 0], ends[n, 1], ends[n, 2])
        if not (_is_sane(start) and _is_sane(end)):
            return BAD_SEGMENT, n
        step = minus(end, start)
        length = math.sqrt(dot(step, step))
        count, grazes = 0, False
        if length >= SLIVER:
            direction = (step[0] / length, step[1] / length, step[2] / length)
            count, grazes = _cut(world, start, direction, length, lists, rows)
        if count == FULL:
            return NEEDS_WORKSPACE, n
        if offsets[n] + 2 * count > len(solid):
            return NEEDS_OUTPUT, n
        offsets[n + 1] = resolve(rows[0], count, world.ranks, solid, enter, leave, offsets[n])
        grazing[n] = grazes
    return DONE, len(starts)


@compiled
def trace(
    world: World, starts: Rows, ends: Rows, done: int, room: int, output: Any
) -> tuple[int, int]:
    """Trace segments from number `done` on. Return why it stopped, and at which segment.

    Args:
        world: The solids.
        starts: (m, 3) points.
        ends: (m, 3) points.
        done: The number of segments already in the output.
        room: The length of the lists that one segment may use.
        output: The arrays of `Crossings`, then a flag for each segment that lies along a face.
    """
    lists, rows = np.empty((3, room), np.int32), np.empty((2, room, 3), np.float64)
    return _trace(world, starts, ends, done, lists, rows, output)
