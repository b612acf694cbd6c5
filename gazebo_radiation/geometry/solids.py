"""The tables of solids that the kernel reads: a row in both for each shape and its pose."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry import shapes
from gazebo_radiation.geometry.intrinsics import aligned_zeros
from radiation_core.compiled import compiled, inlined

BOX, CYLINDER, ELLIPSOID, CAPSULE, CONE, PLANE, MESH = range(7)

FARTHEST = 1e12  #: No coordinate may pass this, in m, so that float32 boxes cannot overflow.

_KINDS = {
    shapes.Box: BOX,
    shapes.Cylinder: CYLINDER,
    shapes.Sphere: ELLIPSOID,
    shapes.Ellipsoid: ELLIPSOID,
    shapes.Capsule: CAPSULE,
    shapes.Cone: CONE,
    shapes.Plane: PLANE,
    shapes.MeshCopy: MESH,
}

# What every cut reads. It fills two cache lines exactly: in a large world, loading it is the cost.
SOLID = np.dtype(
    [
        ("position", np.float64, 3),  # Of the centre of the shape's box, in the world.
        ("axes", np.float64, (3, 3)),  # Rows are the shape's x, y and z in the world.
        ("half", np.float64, 3),  # Half the size of that box.
        ("reach", np.float32),  # Radius of a ball that holds the box, with room to spare.
        ("kind", np.int32),
    ],
    align=True,
)

# What only a move, or the cut of a mesh, reads.
DETAIL = np.dtype(
    [
        ("centre", np.float64, 3),  # Of the shape's box, in the shape's frame.
        # A mesh's arrays are named by address, so that no table ever copies them.
        ("scale", np.float64, 3),
        ("boxes", np.int64),
        ("children", np.int64),
        ("corners", np.int64),
        ("triangles", np.int64),
    ],
    align=True,
)

Solids = NDArray[np.void]


def tabulate(solids: Sequence[shapes.Shape]) -> tuple[Solids, Solids, NDArray[np.float64]]:
    """Return rows of SOLID without poses, rows of DETAIL, and volumes. Keep the shapes alive."""
    distinct: dict[shapes.Shape, int] = {}
    rows = [distinct.setdefault(shape, len(distinct)) for shape in solids]
    table, details = np.zeros(len(distinct), SOLID), np.zeros(len(distinct), DETAIL)
    table["kind"] = [_KINDS[type(shape)] for shape in distinct]
    bounds = np.array([shape.bounds for shape in distinct]).reshape(-1, 2, 3)
    planes = table["kind"] == PLANE
    bounds[planes] = 0
    if not (np.abs(bounds) < FARTHEST).all():
        raise ValueError(f"a shape is larger than {FARTHEST:g} m")
    details["centre"] = bounds.mean(axis=1)
    table["half"] = (bounds[:, 1] - bounds[:, 0]) / 2
    reach = np.linalg.norm(table["half"], axis=1) * (1 + 1e-6) + 1e-6  # Survives float32.
    table["reach"] = np.where(planes, np.inf, reach)
    for shape, index in distinct.items():
        if isinstance(shape, shapes.MeshCopy):
            row, tree = details[index], shape.mesh.tree
            row["scale"] = shape.scale
            row["boxes"], row["children"], row["corners"] = (array.ctypes.data for array in tree)
            row["triangles"] = len(tree.corners)
    volumes = np.array([shape.volume for shape in distinct], dtype=np.float64)
    aligned = aligned_zeros(len(rows), SOLID)
    aligned[:] = table[rows]
    return aligned, details[rows], volumes[rows]


@inlined
def _is_rigid(poses: NDArray[np.float64], n: int) -> bool:
    for i in range(3):
        if not abs(poses[n, i, 3]) < FARTHEST:
            return False
        for j in range(3):
            product = 0.0
            for k in range(3):
                product += poses[n, k, i] * poses[n, k, j]
            if not abs(product - (1.0 if i == j else 0.0)) < 1e-5:
                return False
    return True


@inlined
def _extent(solid: Any, axis: int) -> float:
    """Return how far a solid reaches from its centre along one axis of the world."""
    x = solid.axes[0, axis] * solid.half[0]
    y = solid.axes[1, axis] * solid.half[1]
    z = solid.axes[2, axis] * solid.half[2]
    if solid.kind == ELLIPSOID:
        return math.sqrt(x * x + y * y + z * z)
    if solid.kind in (BOX, MESH):
        return abs(x) + abs(y) + abs(z)
    return math.sqrt(x * x + y * y) + abs(z)


@compiled
def place(
    solids: Solids,
    details: Solids,
    indices: NDArray[np.int64],
    poses: NDArray[np.float64],
    bounds: NDArray[np.float64],
) -> int:
    """Give poses to some rows of the table, and write their world boxes in those rows of `bounds`.

    Returns:
        -1, or the position of an index or a pose that is not valid, in which case nothing changed.
    """
    for n in range(len(indices)):
        if not (0 <= indices[n] < len(solids) and _is_rigid(poses, n)):
            return n
    for n in range(len(indices)):
        solid: Any = solids[indices[n]]
        detail: Any = details[indices[n]]
        for i in range(3):
            offset = 0.0
            for j in range(3):
                solid.axes[j, i] = poses[n, i, j]
                offset += poses[n, i, j] * detail.centre[j]
            solid.position[i] = poses[n, i, 3] + offset
            extent = _extent(solid, i) * (1 + 1e-4)  # A pose may be rigid only to 1e-5.
            bounds[indices[n], i] = solid.position[i] - extent
            bounds[indices[n], i + 3] = solid.position[i] + extent
    return -1
