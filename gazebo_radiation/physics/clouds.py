"""Points spread evenly over a line, a flat patch, or the volume or surface of any shape."""

import functools
from collections.abc import Callable

import numpy as np

from gazebo_radiation.geometry.shapes import MeshCopy, Shape
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.cubature import POINTS, SourcePoints
from radiation_core.transforms import Floats

_LIFT = 1e-6  # m: a coating lies this far outside its surface, which then does not shield it
_MOST_BATCHES = 200


def _even(first: int, dimensions: int) -> Floats:
    """Return `POINTS` points of an additive recurrence that fills the unit cube evenly."""
    root = 2.0
    for _ in range(60):  # the root of x^(d + 1) = x + 1, which for d = 1 is the golden ratio
        root = (1 + root) ** (1 / (dimensions + 1))
    return (
        0.5 + np.arange(first, first + POINTS)[:, None] / root ** np.arange(1, dimensions + 1)
    ) % 1


@functools.lru_cache(maxsize=32)
def line(length: float) -> SourcePoints:
    """Along x, centred."""
    return SourcePoints(np.outer((np.arange(POINTS) + 0.5) / POINTS - 0.5, [length, 0, 0]))


@functools.lru_cache(maxsize=32)
def rectangle(length: float, width: float) -> SourcePoints:
    """In the plane z = 0, centred."""
    return SourcePoints(
        np.column_stack([(_even(0, 2) - 0.5) * [length, width], np.full(POINTS, _LIFT)])
    )


@functools.lru_cache(maxsize=32)
def disc(radius: float) -> SourcePoints:
    """In the plane z = 0, centred."""
    radii, angles = (
        radius * np.sqrt((np.arange(POINTS) + 0.5) / POINTS),
        2 * np.pi * _even(0, 1)[:, 0],
    )
    return SourcePoints(
        np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.full(POINTS, _LIFT)])
    )


@functools.lru_cache(maxsize=32)
def volume(shape: Shape) -> SourcePoints:
    tracer, (low, high) = Tracer([shape], np.eye(4)[None]), shape.bounds

    def inside(first: int) -> Floats:
        points = low + (high - low) * _even(first, 3)
        return points[tracer.solid_at(points) == 0]

    points, fill = _gather(inside)
    # The volumes of a mesh's parts may overlap, so there the count of points says more.
    return SourcePoints(
        points, fill if isinstance(shape, MeshCopy) else shape.volume / np.prod(high - low)
    )


@functools.lru_cache(maxsize=32)
def surface(shape: Shape) -> SourcePoints:
    """Uniformly random lines cross any surface at points that are uniform by area (Crofton)."""
    tracer, bounds = Tracer([shape], np.eye(4)[None]), shape.bounds
    radius = 0.51 * np.linalg.norm(bounds[1] - bounds[0])

    def crossed(first: int) -> Floats:
        # A line through two uniform points of a sphere is uniform among the lines that meet it.
        heights, angles = np.split(
            _even(first, 4) * [2, 2, 2 * np.pi, 2 * np.pi] - [1, 1, 0, 0], 2, 1
        )
        across = np.sqrt(1 - heights**2)
        ends = radius * np.stack(
            [across * np.cos(angles), across * np.sin(angles), heights], axis=2
        )
        starts, steps = bounds.mean(axis=0) + ends[:, 0], ends[:, 1] - ends[:, 0]
        found = tracer.crossings(starts, starts + steps)
        rays = np.repeat(np.arange(POINTS), np.diff(found.offsets))
        units = steps[rays] / np.linalg.norm(steps[rays], axis=1, keepdims=True)
        distances = np.column_stack([found.enter - _LIFT, found.leave + _LIFT])
        return (starts[rays, None] + distances[:, :, None] * units[:, None]).reshape(-1, 3)

    return SourcePoints(_gather(crossed)[0])


def _gather(draw: Callable[[int], Floats]) -> tuple[Floats, float]:
    """Return `POINTS` points, and how many came of each try."""
    found: list[Floats] = []
    while sum(map(len, found)) < POINTS and len(found) < _MOST_BATCHES:
        found.append(draw(len(found) * POINTS))
    points = np.concatenate(found)
    if len(points) < POINTS:
        raise ValueError("the shape fills too little of its bounding box. Split it into parts.")
    return points[:POINTS], len(points) / (len(found) * POINTS)
