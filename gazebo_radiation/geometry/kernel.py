"""The compiled loop over segments: find candidates, cut each, and settle overlaps.

Nothing is allocated in the loop. When a buffer is too small it stops before the segment at hand,
and the caller resumes with a larger one, so there is no limit on the number of crossings.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry import primitives
from gazebo_radiation.geometry.intrinsics import prefetch_at
from gazebo_radiation.geometry.primitives import ON_SURFACE, Chord, advance, dot, minus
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
from gazebo_radiation.geometry.traversal import BATCH, SEARCH, Searches, begin, finish, tally
from gazebo_radiation.geometry.tree_building import Boxes, Indices
from gazebo_radiation.geometry.triangles import begin_mesh, mesh_events, prefetch_triangles
from radiation_core.compiled import compiled, inlined
from radiation_core.reading import Vector

DONE, NEEDS_WORKSPACE, NEEDS_OUTPUT, BAD_SEGMENT = range(4)
FULL = -1  #: Returned in place of a count when a buffer is too small.

_SOLID_BYTES = SOLID.itemsize

Ray = tuple[Vector, Vector, float]  #: Start, unit direction and length.


class KernelInput(NamedTuple):
    """All that the kernel reads."""

    solids: Solids
    details: Solids
    ranks: NDArray[np.int64]  #: In an overlap, the lowest counts.
    planes: Indices  #: Solids with no bounds, which every segment is tested against.
    origin: Vector  #: With `boxes` and `children`, the tree over the other solids.
    boxes: Boxes
    children: Indices


class Work(NamedTuple):
    """One thread's working space."""

    solids: Searches  #: One for each of a batch of segments.
    triangles: Searches  #: One for each of a batch of meshes near one segment.
    meshes: Indices  #: The solids that those are.
    spans: Rows
    events: Rows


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
def _ray(starts: Rows, ends: Rows, n: int) -> Ray:
    """Return segment `n` as a ray. Its length is 0 for a sliver, and NaN if an end is bad."""
    start = (starts[n, 0], starts[n, 1], starts[n, 2])
    end = (ends[n, 0], ends[n, 1], ends[n, 2])
    step = minus(end, start)
    length = math.sqrt(dot(step, step)) if _is_sane(start) and _is_sane(end) else math.nan
    if length < SLIVER:
        return start, (1.0, 0.0, 0.0), 0.0
    return start, (step[0] / length, step[1] / length, step[2] / length), length


@inlined
def _local(solid: Any, ray: Ray) -> tuple[Vector, Vector, float, float]:
    """Return the part of a ray near a solid: start and direction in its frame, and from and to.

    Subtracting first and keeping only that part makes all numbers small.
    """
    start, direction, length = ray
    offset = minus(start, (solid.position[0], solid.position[1], solid.position[2]))
    nearest = -dot(offset, direction)
    first, last = max(nearest - solid.reach, 0.0), min(nearest + solid.reach, length)
    return _rotate(solid, advance(offset, direction, first)), _rotate(solid, direction), first, last


@inlined
def _cut(world: KernelInput, ray: Ray, candidates: Indices, work: Work) -> tuple[int, bool]:
    """Put a ray's spans in `work`. Return their number or FULL, and if it lies along a face."""
    spans, total = work.spans, len(candidates) + len(world.planes)
    count, waiting, grazes = 0, 0, False
    for i in range(total):
        index = candidates[i] if i < len(candidates) else world.planes[i - len(candidates)]
        solid: Any = world.solids[index]
        p, d, first, last = _local(solid, ray)
        if first < last and solid.kind == MESH:
            work.meshes[waiting] = index
            mesh = world.details[index]
            waiting += begin_mesh(work.triangles, waiting, solid, mesh, p, d, last - first)
        elif first < last:
            if count == len(spans):
                return FULL, False
            enter, leave, along = _chord(solid, p, d, last - first)
            enter, leave = max(first + enter, first), min(first + leave, last)
            spans[count, 0], spans[count, 1], spans[count, 2] = enter, leave, index
            count += enter < leave
            grazes |= along
        if waiting == BATCH or (waiting and i == total - 1):
            count, along = _cut_meshes(world, ray, waiting, work, count)
            if count == FULL:
                return FULL, False
            waiting, grazes = 0, grazes or along
    return count, grazes


@inlined
def _cut_meshes(
    world: KernelInput, ray: Ray, waiting: int, work: Work, count: int
) -> tuple[int, bool]:
    """Append the spans in the meshes that wait in `work`. Return as `_cut` does."""
    searches = work.triangles
    if not finish(searches, waiting):
        return FULL, False
    for k in range(waiting):
        prefetch_triangles(world.details[work.meshes[k]], searches.found[k, : tally(searches, k)])
    grazes = False
    for k in range(waiting):
        index, found = work.meshes[k], searches.found[k, : tally(searches, k)]
        if len(found) == 0:
            continue
        solid, mesh = world.solids[index], world.details[index]
        p, d, first, last = _local(solid, ray)
        crossed, winding, along = mesh_events(solid, mesh, p, d, last - first, found, work.events)
        if count + crossed >= len(work.spans):
            return FULL, False
        count = _add_inside(work.events, crossed, winding, first, last, index, work.spans, count)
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
def _prefetch_solids(world: KernelInput, searches: Searches, k: int) -> None:
    for i in range(tally(searches, k)):
        prefetch_at(world.solids.ctypes.data, searches.found[k, i], _SOLID_BYTES)


@inlined
def _trace(
    world: KernelInput, starts: Rows, ends: Rows, done: int, work: Work, output: Any
) -> tuple[int, int]:
    offsets, solid, enter, leave, grazing = output
    tree = (np.int64(world.boxes.ctypes.data), np.int64(world.children.ctypes.data))
    margin = (2 * ON_SURFACE, 2 * ON_SURFACE, 2 * ON_SURFACE)
    for first in range(done, len(starts), BATCH):
        size = min(BATCH, len(starts) - first)
        for k in range(size):
            start, direction, length = _ray(starts, ends, first + k)
            if math.isnan(length):
                return BAD_SEGMENT, first + k
            begin(work.solids, k, tree, minus(start, world.origin), direction, length, margin)
        if not finish(work.solids, size):
            return NEEDS_WORKSPACE, first

        _prefetch_solids(world, work.solids, 0)
        for k in range(size):
            if k + 1 < size:  # These load while the segment at hand is cut.
                _prefetch_solids(world, work.solids, k + 1)
            n, candidates = first + k, work.solids.found[k, : tally(work.solids, k)]
            count, grazing[n] = _cut(world, _ray(starts, ends, n), candidates, work)
            if count == FULL:
                return NEEDS_WORKSPACE, n
            if offsets[n] + 2 * count > len(solid):
                return NEEDS_OUTPUT, n
            at = offsets[n]
            offsets[n + 1] = resolve(work.spans, count, world.ranks, solid, enter, leave, at)
    return DONE, len(starts)


@compiled
def trace(
    world: KernelInput, starts: Rows, ends: Rows, done: int, room: int, output: Any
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
    states, lists = np.empty((2, BATCH), SEARCH), np.empty((4, BATCH, room), np.int32)
    solids = Searches(states[0], lists[0], lists[1])
    triangles = Searches(states[1], lists[2], lists[3])
    rows = np.empty((2, room, 3), np.float64)
    work = Work(solids, triangles, np.empty(BATCH, np.int32), rows[0], rows[1])
    return _trace(world, starts, ends, done, work, output)
