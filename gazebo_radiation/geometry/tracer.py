"""Trace segments through solids that may move."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebo_radiation.geometry import kernel
from gazebo_radiation.geometry.crossings import Crossings
from gazebo_radiation.geometry.grazing import Points, least_shielded
from gazebo_radiation.geometry.shapes import Shape
from gazebo_radiation.geometry.solids import FARTHEST, PLANE, place, tabulate
from gazebo_radiation.geometry.threads import available_threads, map_chunks
from gazebo_radiation.geometry.tree import build_tree, refit

__all__ = ["Crossings", "Tracer"]

_CHUNK = 8192  # Segments: milliseconds of work, beside tens of microseconds to hand it over.
_REBUILD_AT = 1.5  # Rebuild the tree when moves have made searching it this many times slower.
_MOST_USUAL = 24
_PROBE = np.array([0.48, 0.6, 0.64]) * 1e-6


class Tracer:
    """Find how much of each solid a segment crosses.

    Any number of threads may trace at once, but none while `move` runs.

    Args:
        shapes: The n solids. Results name them by their index here.
        poses: (n, 4, 4) rigid transforms from each shape's frame to the world, in m.
        priority: (n,). Where solids overlap, one counts: the highest priority, then the smallest
            volume, then the lowest index.
        opacity: (n,) relative attenuation per metre, 1 by default. It only chooses the less
            shielded side for a segment that lies along a face.
    """

    def __init__(
        self,
        shapes: Sequence[Shape],
        poses: ArrayLike,
        priority: ArrayLike | None = None,
        opacity: ArrayLike | None = None,
    ) -> None:
        self._shapes = tuple(shapes)  # Keeps alive the meshes that the table points into.
        count = len(self._shapes)
        self._solids, self._details, volumes = tabulate(self._shapes)
        self._priority = _per_solid("priority", priority, count)
        self._opacity = _per_solid("opacity", opacity, count)
        self._ranks = np.argsort(np.lexsort((volumes, -self._priority)))
        self._bounded = self._solids["kind"] != PLANE
        self._items = np.cumsum(self._bounded) - 1  # Each bounded solid's number in the tree.
        self._usual_crossings = 8  # Room for each segment, which grows once it has not sufficed.
        self._bounds = np.empty((count, 6))
        self._poses = np.empty((count, 4, 4))
        self._place(np.arange(count, dtype=np.int64), poses)
        self._rebuild()

    def __len__(self) -> int:
        return len(self._shapes)

    def __reduce__(self) -> tuple[Any, ...]:
        # The table holds addresses, so a copy or another process must make its own.
        return Tracer, (self._shapes, self._poses, self._priority, self._opacity)

    def move(self, indices: ArrayLike, poses: ArrayLike) -> None:
        """Give the solids at (k,) `indices` new (k, 4, 4) `poses`."""
        moved = np.array(indices, dtype=np.int64).reshape(-1)
        self._place(moved, poses)
        moved = moved[self._bounded[moved]]
        self._cost += refit(self._tree, self._items[moved], self._bounds[moved])
        if self._cost > _REBUILD_AT * self._fresh_cost:
            self._rebuild()

    def crossings(
        self, starts: ArrayLike, ends: ArrayLike, threads: int | None = None
    ) -> Crossings:
        """Return what each segment crosses, from (m, 3) `starts` to (m, 3) `ends` in the world.

        The result does not depend on `threads`, which by default is one for each core.
        """
        first, last = _rows("starts", starts, (3,)), _rows("ends", ends, (3,))
        if len(first) != len(last):
            raise ValueError(f"there are {len(first)} starts but {len(last)} ends")
        if len(first) <= _CHUNK * (4 if threads == 1 else 1):
            return self._settled(first, last)
        # Many chunks, so that one thread is not left to finish alone for long.
        chunk = min(max(len(first) // 32, _CHUNK // 4), _CHUNK)
        parts = map_chunks(lambda i: self._settled(first[i], last[i]), len(first), chunk, threads)
        return _joined(parts, threads)

    def solid_at(self, points: ArrayLike) -> NDArray[np.int64]:
        """Return the solid that counts at each of (m, 3) points, or -1.

        A point on a surface may be given to either side.
        """
        starts = _rows("points", points, (3,))
        found, _ = self._trace(starts, starts + _PROBE)
        solids = np.full(len(starts), -1, dtype=np.int64)
        segments = np.repeat(np.arange(len(starts)), np.diff(found.offsets))
        at_start = found.enter == 0
        solids[segments[at_start]] = found.solid[at_start]
        return solids

    def _place(self, indices: NDArray[np.int64], poses: ArrayLike) -> None:
        matrices = _rows("poses", poses, (4, 4))
        if len(matrices) != len(indices):
            raise ValueError(f"there are {len(indices)} solids but {len(matrices)} poses")
        bad = place(self._solids, self._details, indices, matrices, self._bounds)
        if bad >= 0 and not 0 <= indices[bad] < len(self):
            raise IndexError(f"there is no solid {indices[bad]} among {len(self)}")
        if bad >= 0:
            raise ValueError(f"the pose of solid {indices[bad]} is not finite and rigid")
        self._poses[indices] = matrices

    def _rebuild(self) -> None:
        bounded = np.flatnonzero(self._bounded).astype(np.int32)
        positions = self._solids["position"][bounded]
        origin = np.median(positions, axis=0) if len(bounded) else np.zeros(3)
        tree = self._tree = build_tree(self._bounds[bounded], origin)
        self._cost = self._fresh_cost = float(tree.areas.sum())
        children = tree.children  # Its leaves now name solids, not items. A refit reads none.
        children[children < 0] = ~bounded[~children[children < 0]]
        planes = np.flatnonzero(~self._bounded).astype(np.int32)
        self._world = kernel.KernelInput(
            self._solids, self._details, self._ranks, planes, tree.origin, tree.boxes, children
        )

    def _settled(self, starts: Points, ends: Points) -> Crossings:
        found, grazing = self._trace(starts, ends)
        if not np.count_nonzero(grazing):
            return found
        again = least_shielded(self._trace, starts[grazing], ends[grazing], self._opacity)
        order = np.arange(len(found))
        order[grazing] = len(found) + np.arange(len(again))
        return Crossings.join([found, again]).take(order)

    def _trace(self, starts: Points, ends: Points) -> tuple[Crossings, NDArray[np.bool_]]:
        """Run the kernel to the end, growing its buffers as it asks."""
        count = len(starts)
        offsets, grazing = np.zeros(count + 1, np.int64), np.empty(count, np.bool_)
        # Lists of a power of two in length would compete for the same lines of the cache.
        done, room, size = 0, 528, self._usual_crossings * count + 64
        entries: list[NDArray[Any]] = [np.empty(size, np.int64), np.empty(size), np.empty(size)]
        while True:
            output = (offsets, *entries, grazing)
            status, done = kernel.trace(self._world, starts, ends, done, room, output)
            used = offsets[done]
            if status == kernel.DONE:
                solid, enter, leave = entries
                return Crossings(offsets, solid[:used], enter[:used], leave[:used]), grazing
            if status == kernel.BAD_SEGMENT:
                raise ValueError(
                    f"the segment from {starts[done]} to {ends[done]} is not finite, "
                    f"or is beyond {FARTHEST:g} m"
                )
            if status == kernel.NEEDS_WORKSPACE:
                room *= 4
            else:
                size *= 3
                self._usual_crossings = min(size // count, _MOST_USUAL)
                entries = [_grown(array[:used], size) for array in entries]


def _joined(parts: Sequence[Crossings], threads: int | None) -> Crossings:
    """Return `Crossings.join(parts)`, sharing the copying, which would leave threads idle."""
    segments = np.cumsum([0, *map(len, parts)])
    entries = np.cumsum([0, *(len(part.solid) for part in parts)])
    size = entries[-1]
    offsets = np.zeros(segments[-1] + 1, np.int64)
    whole = Crossings(offsets, np.empty(size, np.int64), np.empty(size), np.empty(size))

    def copy(share: slice) -> None:
        for i, part in enumerate(parts[share], share.start):
            offsets[segments[i] + 1 : segments[i + 1] + 1] = part.offsets[1:] + entries[i]
            at = slice(entries[i], entries[i + 1])
            whole.solid[at], whole.enter[at], whole.leave[at] = part.solid, part.enter, part.leave

    map_chunks(copy, len(parts), math.ceil(len(parts) / (threads or available_threads())), threads)
    return whole


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.empty(size, array.dtype)
    larger[: len(array)] = array
    return larger


def _rows(name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return a stack of arrays of `shape`, in the one form that the kernels are compiled for."""
    array = np.ascontiguousarray(values, dtype=np.float64)
    if array.shape == (0,):
        return np.empty((0, *shape))
    if array.shape[1:] != shape:
        raise ValueError(f"{name} must be a stack of arrays of shape {shape}, not {array.shape}")
    return array if array.flags.carray else array.copy()


def _per_solid(name: str, values: ArrayLike | None, count: int) -> NDArray[np.float64]:
    array = np.ones(count) if values is None else np.array(values, dtype=np.float64)
    if array.shape != (count,) or np.isnan(array).any():
        raise ValueError(f"{name} must be one number for each of the {count} solids")
    return array
