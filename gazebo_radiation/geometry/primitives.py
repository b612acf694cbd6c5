"""Where a ray enters and leaves each convex shape, in the shape's own frame.

The ray is `p + t * d` for t from 0 to `length`, with `d` a unit vector. `half` is half the size of
the shape's box. Each shape returns a Chord: enter, leave, and whether the ray lies along the
surface, where rounding would decide the answer. A miss has enter >= leave.
"""

import math

from radiation_core.compiled import inlined
from radiation_core.reading import Vector

ON_SURFACE = 1e-8  #: A ray that stays this close to a face, in m, lies along it.

Chord = tuple[float, float, bool]


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Return the scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    """Return a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def over(a: Vector, b: Vector) -> Vector:
    """Return a / b, axis by axis."""
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@inlined
def advance(p: Vector, d: Vector, t: float) -> Vector:
    """Return p + t * d."""
    return p[0] + t * d[0], p[1] + t * d[1], p[2] + t * d[2]


@inlined
def _slab(p: float, d: float, length: float, half: float) -> Chord:
    along = abs(d) * length < ON_SURFACE and abs(abs(p) - half) < ON_SURFACE
    if abs(d) < 1e-100:
        return (-math.inf, math.inf, along) if abs(p) <= half else (math.inf, -math.inf, along)
    inverse = 1 / d
    a, b = (-half - p) * inverse, (half - p) * inverse
    return min(a, b), max(a, b), along


@inlined
def _ball(p: Vector, d: Vector, radius: float) -> tuple[float, float]:
    """Solve |p + t d| = radius from the point of closest approach, which avoids cancellation."""
    speed = dot(d, d)
    if speed < 1e-100:
        return (-math.inf, math.inf) if dot(p, p) <= radius * radius else (math.inf, -math.inf)
    inverse = 1 / speed
    middle = -dot(p, d) * inverse
    nearest = advance(p, d, middle)
    depth = radius * radius - dot(nearest, nearest)
    if depth <= 0:
        return math.inf, -math.inf
    reach = math.sqrt(depth * inverse)
    return middle - reach, middle + reach


@inlined
def _tube(p: Vector, d: Vector, length: float, radius: float) -> Chord:
    enter, leave = _ball((p[0], p[1], 0.0), (d[0], d[1], 0.0), radius)
    parallel = (abs(d[0]) + abs(d[1])) * length < ON_SURFACE
    return enter, leave, parallel and abs(math.hypot(p[0], p[1]) - radius) < ON_SURFACE


@inlined
def _both(a: Chord, b: Chord) -> Chord:
    return max(a[0], b[0]), min(a[1], b[1]), a[2] or b[2]


@inlined
def box(p: Vector, d: Vector, length: float, half: Vector) -> Chord:
    """Return the chord of a box."""
    across = _both(_slab(p[0], d[0], length, half[0]), _slab(p[1], d[1], length, half[1]))
    return _both(across, _slab(p[2], d[2], length, half[2]))


@inlined
def cylinder(p: Vector, d: Vector, length: float, half: Vector) -> Chord:
    """Return the chord of a cylinder."""
    return _both(_tube(p, d, length, half[0]), _slab(p[2], d[2], length, half[2]))


@inlined
def ellipsoid(p: Vector, d: Vector, half: Vector) -> Chord:
    """Return the chord of an ellipsoid or a sphere."""
    enter, leave = _ball(over(p, half), over(d, half), 1.0)
    return enter, leave, False


@inlined
def capsule(p: Vector, d: Vector, length: float, half: Vector) -> Chord:
    """Return the chord of a capsule. It is convex, so that spans the chords of its three parts."""
    radius, end = half[0], half[2] - half[0]
    tube = _tube(p, d, length, radius)
    enter, leave, _ = _both(tube, _slab(p[2], d[2], length, end))
    if enter >= leave:
        enter, leave = math.inf, -math.inf
    for z in (-end, end):
        near, far = _ball((p[0], p[1], p[2] - z), d, radius)
        enter, leave = min(enter, near), max(leave, far)
    return enter, leave, tube[2]


@inlined
def _beyond_cone(p: Vector, slope: float) -> float:
    """Return how far `p` is outside a double cone with its apex at zero, at right angles to z."""
    return math.sqrt(p[0] * p[0] + p[1] * p[1]) - slope * abs(p[2])


@inlined
def cone(p: Vector, d: Vector, length: float, half: Vector) -> Chord:
    """Return the chord of a cone."""
    first, last, along = _slab(p[2], d[2], length, half[2])
    first, last = max(first, 0.0), min(last, length)
    if first >= last:
        return first, last, along
    slope = half[0] / (2 * half[2])
    p = (p[0], p[1], p[2] - half[2])
    a = d[0] * d[0] + d[1] * d[1] - slope * slope * d[2] * d[2]
    b = p[0] * d[0] + p[1] * d[1] - slope * slope * p[2] * d[2]
    c = p[0] * p[0] + p[1] * p[1] - slope * slope * p[2] * p[2]
    q = -(b + math.copysign(math.sqrt(max(b * b - a * c, 0.0)), b))
    one = min(max(q / a, first), last) if a != 0 else first
    other = min(max(c / q, first), last) if q != 0 else first

    # The roots cut the ray in three. Testing each part covers every sign of a, zero too.
    cuts = (first, min(one, other), max(one, other), last)
    enter, leave, farthest = math.inf, -math.inf, 0.0
    for i in range(3):
        beyond = _beyond_cone(advance(p, d, (cuts[i] + cuts[i + 1]) / 2), slope)
        farthest = max(farthest, abs(beyond))
        if beyond < 0 and cuts[i] < cuts[i + 1]:
            enter, leave = min(enter, cuts[i]), cuts[i + 1]
    return enter, leave, along or farthest < ON_SURFACE


@inlined
def half_space(p: Vector, d: Vector, length: float) -> Chord:
    """Return the chord of the space z <= 0."""
    along = abs(p[2]) < ON_SURFACE and abs(d[2]) * length < ON_SURFACE
    if d[2] == 0:
        return 0.0, length if p[2] <= 0 else 0.0, along
    surface = -p[2] / d[2]
    return (0.0, surface, along) if d[2] > 0 else (surface, length, along)
