"""The stretches of a ray that are inside a closed mesh.

Triangles are tested as in Woop, Benthin and Wald, Watertight Ray/Triangle Intersection (2013): the
vertices are sheared so that the ray becomes an axis, and the test is made in two dimensions. The
signs are exact and ties are broken by one rule, so a ray through an edge or a vertex crosses the
surface just as a ray beside it does. A point is inside where its winding number is not zero.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.intrinsics import array_at, fma, prefetch_at
from gazebo_radiation.geometry.primitives import ON_SURFACE, advance, box, over
from gazebo_radiation.geometry.slivers import triangle_boxes
from gazebo_radiation.geometry.spans import Rows, sort_rows
from gazebo_radiation.geometry.traversal import Searches, begin
from gazebo_radiation.geometry.tree import build_tree
from gazebo_radiation.geometry.tree_building import Boxes, Indices
from radiation_core.compiled import inlined
from radiation_core.reading import Vector

_TRIANGLE_BYTES = 3 * 3 * 8
_MARGIN = 2 * ON_SURFACE


class TriangleTree(NamedTuple):
    """What the kernel reads of a mesh."""

    boxes: Boxes  #: As in `Tree`, relative to the centre of the mesh's bounds.
    children: Indices
    corners: NDArray[np.float64]  #: (triangles, 3, 3), relative to the same centre.


def build_triangle_tree(corners: NDArray[np.float64], centre: NDArray[np.float64]) -> TriangleTree:
    """Return the tree over (n, 3, 3) triangles, whose bounds have the given centre."""
    corners = corners - centre
    boxes, owners = triangle_boxes(corners)
    tree = build_tree(boxes, np.zeros(3))
    # Store the triangles in the order of the leaves, so that neighbours share cache lines.
    leaves = tree.children < 0
    named = owners[~tree.children[leaves]]
    first = np.empty(len(corners), np.int64)
    first[named] = np.arange(len(named))  # Any one of a triangle's leaves will do.
    is_first = first[named] == np.arange(len(named))
    tree.children[leaves] = ~(np.cumsum(is_first) - 1)[first[named]]
    return TriangleTree(tree.boxes, tree.children, corners[named[is_first]])


@inlined
def _side(a: Vector, b: Vector) -> int:
    """Return the side of the edge from a to b on which the point (0, 0) lies: 1 or -1.

    A point on the edge is taken to be at (e, e^2) for a vanishing e, which is Edelsbrunner and
    Muecke's simulation of simplicity. An edge with no length gives 0.
    """
    left, right = a[0] * b[1], a[1] * b[0]
    difference = left - right
    if difference == 0:  # The products round alike, so their rounding errors decide.
        difference = fma(a[0], b[1], -left) - fma(a[1], b[0], -right)
        if difference == 0:
            difference = a[1] - b[1] if a[1] != b[1] else b[0] - a[0]
    return int(difference > 0) - int(difference < 0)


@inlined
def _cross(a: Vector, b: Vector, c: Vector) -> tuple[int, float, bool]:
    """Return how the z axis crosses a triangle (1, -1, or 0), where, and if it lies along it."""
    u, v, w = b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]
    size = abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[0] - c[0]) + abs(a[1] - c[1])
    along = abs(u) + abs(v) + abs(w) < ON_SURFACE * size
    if (min(u, min(v, w)) < 0) & (max(u, max(v, w)) > 0):
        return 0, 0.0, along
    side = _side(a, b)
    if side != _side(b, c) or side != _side(c, a):
        return 0, 0.0, along
    total = u + v + w
    return side, (u * a[2] + v * b[2] + w * c[2]) / total if total != 0 else a[2], along


@inlined
def _shear(corners: NDArray[np.float64], triangle: int, corner: int, frame: Any) -> Vector:
    """Return a vertex in the frame where the ray is the z axis and z is distance along it."""
    axes, scale, start, slope = frame
    x = corners[triangle, corner, axes[0]] * scale[0] - start[0]
    y = corners[triangle, corner, axes[1]] * scale[1] - start[1]
    z = corners[triangle, corner, axes[2]] * scale[2] - start[2]
    return x - slope[0] * z, y - slope[1] * z, slope[2] * z


@inlined
def _frame(p: Vector, d: Vector, scale: Vector) -> Any:
    """Return what `_shear` needs, with the ray's longest axis last."""
    x, y, z = abs(d[0]), abs(d[1]), abs(d[2])
    i, j, k = (1, 2, 0) if x >= y and x >= z else (2, 0, 1) if y >= z else (0, 1, 2)
    inverse = 1 / d[k]
    return (
        (np.uint8(i), np.uint8(j), np.uint8(k)),
        (scale[i], scale[j], scale[k]),
        (p[i], p[j], p[k]),
        (d[i] * inverse, d[j] * inverse, inverse),
    )


@inlined
def _counted_part(solid: Any, p: Vector, d: Vector, length: float) -> tuple[float, float, bool]:
    """Return the part of a line on which crossings are counted, and if it begins behind the ray.

    The winding number is known only outside the mesh's box, so that part reaches the nearer side.
    """
    half = (solid.half[0] + _MARGIN, solid.half[1] + _MARGIN, solid.half[2] + _MARGIN)
    first, last, _ = box(p, d, length, half)
    if max(first, 0.0) >= min(last, length):
        return 0.0, 0.0, False
    if -first <= last - length:
        return first, min(last, length), True
    return max(first, 0.0), last, False


@inlined
def begin_mesh(
    searches: Searches, k: int, solid: Any, mesh: Any, p: Vector, d: Vector, length: float
) -> bool:
    """Set search `k` to find the triangles that `mesh_events` needs, unless there can be none."""
    first, last, _ = _counted_part(solid, p, d, length)
    if first >= last:
        return False
    scale = (mesh.scale[0], mesh.scale[1], mesh.scale[2])
    margin = (_MARGIN / abs(scale[0]), _MARGIN / abs(scale[1]), _MARGIN / abs(scale[2]))
    start, direction = over(advance(p, d, first), scale), over(d, scale)
    begin(searches, k, (mesh.boxes, mesh.children), start, direction, last - first, margin)
    return True


@inlined
def prefetch_triangles(mesh: Any, found: Indices) -> None:
    """Start loading some of a mesh's triangles."""
    for i in range(len(found)):
        prefetch_at(mesh.corners, found[i], _TRIANGLE_BYTES)


@inlined
def mesh_events(
    solid: Any, mesh: Any, p: Vector, d: Vector, length: float, found: Indices, events: Rows
) -> tuple[int, int, bool]:
    """Find where a ray crosses the surface of a mesh.

    Args:
        solid: The mesh's row in the table of solids.
        mesh: Its row in the table of details.
        p: The ray's start, from the centre of the mesh's box, along the mesh's axes, in m.
        d: Its unit direction.
        length: Its length in m.
        found: The triangles from the search that `begin_mesh` set for the same ray. One that
            has several boxes may be among them several times.
        events: Receives sorted rows of distance and change in winding number. As long as `found`.

    Returns:
        The number of events; the winding number at the start; and whether the ray lies along a
        face.
    """
    _, _, from_behind = _counted_part(solid, p, d, length)
    scale = (mesh.scale[0], mesh.scale[1], mesh.scale[2])
    corners = array_at(mesh.corners, (mesh.triangles, 3, 3), np.float64)
    frame = _frame(p, d, scale)
    hits, grazes = 0, False
    for i in range(len(found)):
        n = found[i]
        side, t, along = _cross(
            _shear(corners, n, 0, frame), _shear(corners, n, 1, frame), _shear(corners, n, 2, frame)
        )
        grazes |= along
        if side != 0:
            events[hits, 0], events[hits, 1], events[hits, 2] = t, side, n
            hits += 1
    sort_rows(events, hits)
    count, winding = 0, 0
    for i in range(_without_repeats(events, hits)):
        t, side = events[i, 0], int(events[i, 1])
        if from_behind and t <= 0:
            winding += side
        elif not from_behind and t > 0:
            winding -= side
        if 0 < t < length:
            events[count, 0], events[count, 1] = t, side
            count += 1
    return count, winding, grazes


@inlined
def _without_repeats(events: Rows, count: int) -> int:
    """Keep one of each triangle's sorted rows, which all have one distance. Return how many."""
    kept = 0
    for i in range(count):
        j = kept - 1
        while j >= 0 and events[j, 0] == events[i, 0] and events[j, 2] != events[i, 2]:
            j -= 1
        if j < 0 or events[j, 2] != events[i, 2]:
            for k in range(3):
                events[kept, k] = events[i, k]
            kept += 1
    return kept
