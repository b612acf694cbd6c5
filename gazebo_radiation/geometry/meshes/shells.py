"""Turn a file's triangles into a `Mesh`: weld them, and check which way each shell faces.

A shell is a connected piece of surface. One that faces out holds matter, and one that faces in is
a cavity.
"""

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.shapes import Mesh, signed_volumes

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_WELD = 1e-9  # Of the mesh's size.


def mend(vertices: Floats, faces: Ints) -> tuple[Mesh, list[str]]:
    """Return the solid that some triangles enclose, and a report of each repair or doubt.

    Raises:
        ValueError: They enclose no solid, or it is not clear which.
    """
    if not np.isfinite(vertices).all():
        raise ValueError("the mesh has a vertex that is not finite")
    vertices, faces = _weld(vertices, faces)
    reports = []
    if signed_volumes((vertices - vertices.mean(axis=0))[faces]).sum() < 0:
        faces = faces[:, ::-1]
        reports.append("the mesh was inside out, and has been turned")
    try:
        mesh = Mesh(vertices, faces)
    except ValueError as error:
        raise ValueError(f"{error}. Repair it, or use boxes and cylinders in its place") from None
    return mesh, reports + _check_shells(mesh)


def _weld(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Merge vertices at one place, and drop the triangles that this collapses."""
    step = _WELD * np.ptp(vertices, axis=0).max() or 1.0
    cells = np.round((vertices - vertices.min(axis=0)) / step).astype(np.int64)
    order = np.lexsort(cells.T)
    is_new = np.concatenate([[True], np.diff(cells[order], axis=0).any(axis=1)])
    merged = np.empty(len(vertices), np.int64)
    merged[order] = np.cumsum(is_new) - 1
    faces = merged[faces]
    return vertices[order[is_new]], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _check_shells(mesh: Mesh) -> list[str]:
    """Refuse shells that would be traced as nothing, and report those that may be cavities."""
    shells = _shells(mesh)
    if len(shells) == 1:
        return []
    lows = np.array([shell.min(axis=(0, 1)) for shell in shells])
    highs = np.array([shell.max(axis=(0, 1)) for shell in shells])
    buried = 0
    for i, shell in enumerate(shells):
        volume = signed_volumes(shell - lows[i]).sum()
        if abs(volume) <= 1e-12 * (highs[i] - lows[i]).max() ** 3:
            raise ValueError("a part of the mesh is flat or two-sided, so it has no inside")
        around = np.flatnonzero(((lows <= lows[i]) & (highs >= highs[i])).all(axis=1))
        others = [shells[j] for j in around if j != i]
        samples = shell[:: -(-len(shell) // 8)].mean(axis=1)
        inside = all(sum(_winding(other, point) for other in others) > 0.75 for point in samples)
        if volume < 0 and not inside:
            raise ValueError("a part of the mesh is inside out, and is not a cavity in another")
        buried += volume > 0 and inside
    if not buried:
        return []
    return [
        f"{buried} of the mesh's parts face outwards inside another, and are taken as solid. "
        "If they are cavities, turn their faces inwards"
    ]


def _shells(mesh: Mesh) -> list[Floats]:
    """Return the (m, 3, 3) triangles of each connected piece."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    faces, count = mesh.faces, len(mesh.vertices)
    edges = (faces[:, :2].ravel(), faces[:, 1:].ravel())
    graph = coo_matrix((np.ones(len(edges[0]), np.bool_), edges), shape=(count, count))
    labels = connected_components(graph, directed=False)[1][faces[:, 0]]
    order = np.argsort(labels, kind="stable")
    return np.split(mesh.vertices[faces[order]], np.flatnonzero(np.diff(labels[order])) + 1)


def _winding(shell: Floats, point: Floats) -> float:
    """Return the solid angle of a shell seen from a point, over 4 pi: 1 inside, 0 outside."""
    rays = shell - point
    lengths = np.linalg.norm(rays, axis=2)
    dots = (np.roll(rays, 1, axis=1) * np.roll(rays, 2, axis=1)).sum(axis=2)
    halves = np.arctan2(6 * signed_volumes(rays), lengths.prod(axis=1) + (dots * lengths).sum(1))
    return float(halves.sum() / (2 * np.pi))
