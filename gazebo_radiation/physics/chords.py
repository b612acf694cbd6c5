"""Points in volumes, drawn as a detector sees them: a direction, and a depth along its chord.

In those coordinates the inverse square cancels, and a volume that shields itself is nearly as
bright in one direction as in the next. Directions are drawn over the upright box or cylinder
round a shape, its prism. Depths crowd towards the near skin, with the density 1 / (1 + x / l)²,
whose tail is heavier than that of any attenuation. So a poor length l costs rays, but adds no bias.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.shapes import Box, Capsule, Cone, Cylinder, Shape, Sphere
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.sobol import REPLICATES, Words, sequences
from radiation_core.compiled import compiled, inlined
from radiation_core.reading import Vector
from radiation_core.transforms import Floats

# Below this share of its bounding box, too many directions miss a shape.
LEAST_FILL = 0.2
_SKIN = 1.6  # l, over the mean depth from which radiation escapes

_PRISM = np.dtype(
    [
        ("centre", np.float64, 3),
        ("half", np.float64, 3),
        ("shelf", np.float64),  # how far along x the shape lies in the tracer
        ("volume", np.float64),  # of the shape
        ("skin", np.float64),  # l, in m
        ("bare", np.float64),  # what a ray is worth with nothing in its way
        ("deep", np.float64),  # the integral of its worth along an endless chord
        ("shifts", np.uint32, (REPLICATES, 3)),  # so that each shape has sequences of its own
        ("is_round", np.bool_),
        ("is_full", np.bool_),  # The shape is the whole prism.
    ],
    align=True,
)
_SIGHT = np.dtype(
    [
        ("direction", np.float64, 3),
        ("near", np.float64),
        ("far", np.float64),
        ("solid_angle", np.float64),  # that it stands for, if it were the only one
        ("depth", np.float64),  # from 0 to 1
    ]
)
_NO_ROWS = np.zeros(1, np.int64), np.empty(0), np.empty(0)
Records = NDArray[np.void]


class Eyes(NamedTuple):
    """Where some detectors are, and a digital shift of the sequences for each."""

    places: Floats
    shifts: Words


class Chords:
    """Some shapes that are full of a source.

    Args:
        fills: The share of its bounding box that each fills.
        passed: (shapes, depths): what a ray is worth that comes from each of the `depths`, in m.
    """

    def __init__(
        self, shapes: Sequence[Shape], fills: Floats, depths: Floats, passed: Floats
    ) -> None:
        self._prisms = prisms = np.zeros(len(shapes), _PRISM)
        bounds = np.array([shape.bounds for shape in shapes])
        prisms["centre"], prisms["half"] = bounds.mean(axis=1), (bounds[:, 1] - bounds[:, 0]) / 2
        prisms["volume"] = 8 * prisms["half"].prod(axis=1) * fills
        escaping = passed * np.gradient(depths) + 1e-300
        prisms["bare"], prisms["deep"] = passed[:, 0], escaping.sum(axis=1)
        prisms["skin"] = _SKIN * (escaping @ depths) / prisms["deep"]
        prisms["shifts"] = np.random.default_rng(0).integers(2**32, size=prisms["shifts"].shape)
        prisms["is_round"] = [isinstance(s, Cylinder | Sphere | Capsule | Cone) for s in shapes]
        prisms["is_full"] = [isinstance(shape, Cylinder | Box) for shape in shapes]
        # The other shapes stand side by side in one tracer, so that one call cuts all chords.
        others = np.flatnonzero(~prisms["is_full"])
        widths = 4 * prisms["half"][others, 0]
        prisms["shelf"][others] = np.cumsum(widths) - widths / 2 - prisms["centre"][others, 0]
        poses = np.tile(np.eye(4), (len(others), 1, 1))
        poses[:, 0, 3] = prisms["shelf"][others]
        self._tracer = Tracer([shapes[i] for i in others.tolist()], poses) if len(others) else None

    def draw(self, frames: Floats, eyes: Eyes, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        """Draw points for some pairs of a shape and a detector, with their replicates innermost.

        Args:
            frames: The pose of every shape.
            pairs: Rows of a shape, a detector, and from which point of the `sequences` to which.

        Returns:
            The points in the world; the share of its shape that each stands for, if it were the
            only one; and about what each pair gives with nothing else in the way, for a source
            whose factor at 1 m is one.
        """
        sights, ends, local, seen = _aim(self._prisms, frames, eyes, pairs, sequences())
        rows = _NO_ROWS
        if self._tracer and ends.shape[1]:
            found = self._tracer.crossings(ends[0], ends[1], threads=1)
            rows = found.offsets, found.enter, found.leave
        return *_place(self._prisms, frames, pairs, local, sights, rows), seen


@inlined
def _azimuths(prism: Any, x: float, y: float) -> tuple[float, float]:
    """Return the first azimuth at which (x, y) sees the footprint, and how wide that is."""
    a, b, middle = prism.half[0], prism.half[1], math.atan2(-y, -x)
    if prism.is_round and math.hypot(x, y) > a:
        half = math.asin(a / math.hypot(x, y))
        return middle - half, 2 * half
    if prism.is_round or (abs(x) <= a and abs(y) <= b):
        return 0.0, 2 * math.pi
    low, high = 0.0, 0.0
    for corner in range(4):
        u, v = (a if corner & 1 else -a) - x, (b if corner & 2 else -b) - y
        angle = math.atan2(y * u - x * v, -x * u - y * v)
        low, high = min(low, angle), max(high, angle)
    return middle + low, high - low


@inlined
def _slab(start: float, step: float, half: float) -> tuple[float, float]:
    inverse = 1 / step if step else 1e300
    one, other = (-half - start) * inverse, (half - start) * inverse
    return min(one, other), max(one, other)


@inlined
def _across(prism: Any, x: float, y: float, u: float, v: float) -> tuple[float, float]:
    """Return where a level ray from (x, y) along (u, v) enters and leaves the footprint."""
    if prism.is_round:
        middle = -x * u - y * v
        half = math.sqrt(max(prism.half[0] ** 2 - (x * v - y * u) ** 2, 0.0))
        return max(middle - half, 0.0), max(middle + half, 0.0)
    (a, b), (c, d) = _slab(x, u, prism.half[0]), _slab(y, v, prism.half[1])
    return max(a, c, 0.0), max(min(b, d), 0.0)


@inlined
def _look(prism: Any, eye: Vector, azimuth: float, way: float, sight: Any) -> None:
    """Aim some of the way up the prism. The solid angle is for each radian of azimuth."""
    (x, y, z), u, v = eye, math.cos(azimuth), math.sin(azimuth)
    (near, far), bottom, top = _across(prism, x, y, u, v), -prism.half[2] - z, prism.half[2] - z
    # The elevation's parameter is t = sin / (1 + cos), which needs no more angles.
    to_low, to_high = near if bottom < 0 else far, near if top > 0 else far
    low = bottom / (to_low + math.sqrt(to_low**2 + bottom**2) + 1e-300)
    high = top / (to_high + math.sqrt(to_high**2 + top**2) + 1e-300)
    t = low + (high - low) * way
    slope = 2 / (1 + t * t)  # of the elevation against t
    cosine, sine = max(slope - 1, 1e-300), t * slope
    enter, leave = _slab(z, sine, prism.half[2])
    sight.near = max(near / cosine, enter)
    sight.far = max(min(far / cosine, leave), sight.near)
    sight.solid_angle = (high - low) * slope * cosine
    sight.direction[0], sight.direction[1], sight.direction[2] = u * cosine, v * cosine, sine


@inlined
def _fraction(table: Words, i: int, k: int, axis: int, prism: Any, shifts: Words) -> float:
    return ((table[i, k, axis] ^ prism.shifts[k, axis] ^ shifts[k, axis]) + 0.5) / 2.0**32


@compiled
def _aim(
    prisms: Records, frames: Floats, eyes: Eyes, pairs: Indices, table: Words
) -> tuple[Records, Floats, Floats, Floats]:
    """Return the lines of sight, and the ends of those that a tracer must cut.

    Then come, for each pair, the detector's place in the shape's frame and the unshielded value.
    """
    total, traced = 0, 0
    for pair in range(len(pairs)):
        prism: Any = prisms[pairs[pair, 0]]
        total += REPLICATES * (pairs[pair, 3] - pairs[pair, 2])
        traced += 0 if prism.is_full else REPLICATES * (pairs[pair, 3] - pairs[pair, 2])
    sights, ends = np.empty(total, _SIGHT), np.empty((2, traced, 3))
    local, seen, total, traced = np.zeros((len(pairs), 3)), np.zeros(len(pairs)), 0, 0
    for pair in range(len(pairs)):
        shape, detector, first, stop = pairs[pair]
        prism, shifts = prisms[shape], eyes.shifts[detector]
        for row in range(3):
            offset = eyes.places[detector, row] - frames[shape, row, 3]
            for axis in range(3):
                local[pair, axis] += offset * frames[shape, row, axis]
        x, y = local[pair, 0] - prism.centre[0], local[pair, 1] - prism.centre[1]
        eye, (start, width) = (x, y, local[pair, 2] - prism.centre[2]), _azimuths(prism, x, y)
        for n in range(REPLICATES * first, REPLICATES * stop):
            sight: Any = sights[total]
            i, k, total = n // REPLICATES, n % REPLICATES, total + 1
            azimuth = start + width * _fraction(table, i, k, 0, prism, shifts)
            _look(prism, eye, azimuth, _fraction(table, i, k, 1, prism, shifts), sight)
            sight.solid_angle *= width
            sight.depth = _fraction(table, i, k, 2, prism, shifts)
            seen[pair] += sight.solid_angle * min(prism.bare * (sight.far - sight.near), prism.deep)
            if not prism.is_full:
                for axis in range(3):
                    place = local[pair, axis] + (prism.shelf if axis == 0 else 0.0)
                    ends[0, traced, axis] = place + sight.near * sight.direction[axis]
                    ends[1, traced, axis] = place + sight.far * sight.direction[axis]
                traced += 1
        seen[pair] /= REPLICATES * (stop - first) * prism.volume
    return sights, ends, local, seen


@compiled
def _place(
    prisms: Records, frames: Floats, pairs: Indices, eyes: Floats, sights: Records, rows: Any
) -> tuple[Floats, Floats]:
    """Choose a point on each line of sight. Depth counts only what lies inside the shape."""
    (offsets, enter, leave), n, traced = rows, 0, 0
    points, shares = np.empty((len(sights), 3)), np.empty(len(sights))
    for pair in range(len(pairs)):
        shape = pairs[pair, 0]
        prism: Any = prisms[shape]
        for _ in range(REPLICATES * (pairs[pair, 3] - pairs[pair, 2])):
            sight: Any = sights[n]
            chord, first, stop = sight.far - sight.near, 0, 0
            if not prism.is_full:
                chord, first, stop = 0.0, offsets[traced], offsets[traced + 1]
                traced += 1
            for i in range(first, stop):
                chord += leave[i] - enter[i]
            reach = chord / (1 + chord / prism.skin)
            stretch = 1 / (1 - sight.depth * reach / prism.skin)
            depth = sight.depth * reach * stretch
            for i in range(first, stop):
                if depth <= leave[i] - enter[i] or i == stop - 1:
                    depth += enter[i]
                    break
                depth -= leave[i] - enter[i]
            distance = sight.near + depth
            shares[n] = sight.solid_angle * reach * (stretch * distance) ** 2 / prism.volume
            for row in range(3):
                points[n, row] = frames[shape, row, 3]
                for axis in range(3):
                    local = eyes[pair, axis] + distance * sight.direction[axis]
                    points[n, row] += frames[shape, row, axis] * local
            n += 1
    return points, shares
