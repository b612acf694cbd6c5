"""Giving surfaces a thickness: slabs round open ones, and the space within a closed one's wall."""

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import Flags, Floats, Ints, MeshError, check_count
from gazebo_radiation.geometry.meshes.stitching import WeldedSurface
from gazebo_radiation.geometry.meshes.topology import Edges, components, next_side
from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
    sums,
    unit,
)
from gazebo_radiation.geometry.meshes.winding import Winding, face_points, spread
from gazebo_radiation.geometry.shapes import Mesh, MeshCopy, signed_volumes

_SHARPEST = np.cos(np.radians(150))  # A sheet that folds further is two sheets: no mitre.
_LONGEST_MITRE = 10.0  # In thicknesses.
_DAMPING = 1e-4
_SAMPLES = 50_000
_TOLERANCE = 0.02  # Of the thickness.
_SPOILT_AREA = 0.01  # The share of the area on which a wall may fail, with a report.


def thicken(surface: WeldedSurface, scale: Floats, thickness: float, reports: list[str]) -> Mesh:
    """Return a slab centred on a surface. The thickness is in m, after the scale."""
    vertices, edges = surface.vertices * scale, surface.edges
    faces = np.where(edges.patches()[1][:, None] < 0, surface.faces[:, ::-1], surface.faces)
    check_count(2 * len(faces))
    edges, normals = Edges(faces), unit(area_vectors(vertices[faces]))
    bends = (normals[edges.first // 3] * normals[edges.second // 3]).sum(axis=1)
    vertices, faces = _cut(vertices, edges, bends > _SHARPEST)
    steps = _mitres(vertices, faces, reports) * thickness / 2
    edges, count = Edges(faces), len(vertices)
    rim = edges.excess(np.ones(len(faces), np.int64)) > 0
    tails, heads = edges.tails[rim], edges.heads[rim]
    walls = [[heads, tails, tails + count], [heads, tails + count, heads + count]]
    slab = np.vstack([faces, faces[:, ::-1] + count, *map(np.column_stack, walls)])
    points = np.vstack([vertices + steps, vertices - steps])
    winding = Winding(points, slab)
    on, outwards = _samples(vertices, faces)
    missed = [winding.at(on + outwards * thickness * share) == 0 for share in (-0.45, 0.45)]
    _check_coverage(np.any(missed, axis=0), thickness, reports)
    return _solid(points, slab, thickness)


def inset(shape: MeshCopy, thickness: float, reports: list[str]) -> Mesh:
    """Return what lies more than `thickness` inside a closed mesh, after its scale."""
    outer = shape.mesh.vertices * shape.scale
    faces = shape.mesh.faces[:, :: 1 if np.prod(shape.scale) > 0 else -1].astype(np.int64)
    edges = Edges(faces)
    # Parts that meet at a point move apart. Along an edge they cannot, and stay closed.
    crowded = np.flatnonzero(edges.sharing > 2)
    vertices, cut = (outer, faces) if len(crowded) else _cut(outer, edges, True)
    inner = vertices - _mitres(vertices, cut, reports) * thickness
    on, outwards = _samples(outer, faces)
    exposed = Winding(outer, faces).at(on + outwards * thickness * 1e-3) == 0
    winding = Winding(inner, cut)
    hollow = [winding.at(on - outwards * thickness * share) != 0 for share in (0.05, 0.5, 0.95)]
    _check_coverage(np.any(hollow, axis=0) & exposed, thickness, reports)
    mesh = _solid(inner, cut, thickness)
    twice, folded = winding.miscounted()
    if folded > _SPOILT_AREA * mesh.volume or mesh.volume - twice >= shape.volume:
        raise _too_thick(thickness)
    if twice > 1e-6 * mesh.volume:
        # Both volumes are estimates, whose errors could outweigh a thin wall.
        reports.append("its parts overlap, so the mass of its wall is a rough estimate")
        mesh.volume -= twice
    return mesh


def _solid(vertices: Floats, faces: Ints, thickness: float) -> Mesh:
    if signed_volumes((vertices - vertices[0])[faces]).sum() <= 0:
        raise _too_thick(thickness)
    try:
        return Mesh(vertices, faces)
    except ValueError as error:
        raise MeshError(f"with a thickness of {thickness:g} m, {error}") from None


def _too_thick(thickness: float) -> MeshError:
    return MeshError(
        f"a skin of {thickness:g} m does not fit its thin or sharp parts. "
        "Give less thickness, or none to make it solid"
    )


def _samples(vertices: Floats, faces: Ints) -> tuple[Floats, Floats]:
    """Return points spread evenly over a surface, and its normals there."""
    vectors = area_vectors(vertices[faces])
    areas = np.linalg.norm(vectors, axis=1)
    if not areas.any():
        raise MeshError("all its triangles are lines or points")
    picked = spread(np.zeros(len(faces), np.int64), areas, _SAMPLES)
    # Large faces are drawn many times, and count as often.
    count = min(_SAMPLES, max(2000, 4 * len(faces)))
    picked = np.repeat(picked, np.ceil(areas[picked] / areas.sum() * count).astype(np.int64))
    return face_points(vertices, faces[picked]), unit(vectors[picked])


def _check_coverage(spoilt: Flags, thickness: float, reports: list[str]) -> None:
    if spoilt.mean() > _SPOILT_AREA:
        raise _too_thick(thickness)
    if spoilt.any():
        reports.append(f"its skin is too thin or missing on {100 * spoilt.mean():.2g}% of its area")


def _cut(vertices: Floats, edges: Edges, joined: Flags | bool) -> tuple[Floats, Ints]:
    """Give faces vertices of their own, except across the two-faced edges that stay `joined`."""
    joined = joined & (edges.tails[edges.first] == edges.heads[edges.second])
    a, b = edges.first[joined], edges.second[joined]
    pairs = np.concatenate([a, next_side(a)]), np.concatenate([next_side(b), b])
    labels = components(len(edges.tails), *pairs)
    own = np.empty((labels.max() + 1, 3))
    own[labels] = vertices[edges.tails]
    return own, labels.reshape(-1, 3)


def _mitres(vertices: Floats, faces: Ints, reports: list[str]) -> Floats:
    """Return the step d for each vertex that moves all its faces out by 1: n . d = 1.

    That is exact where up to three planes meet. Where more do, it holds by least squares.
    """
    vectors, count = area_vectors(vertices[faces]), len(vertices)
    normals, areas = unit(vectors), np.linalg.norm(vectors, axis=1)
    sides = vertices[faces[:, [1, 2, 0]]] - vertices[faces]
    # A sliver's normal is rounding noise.
    trust = np.minimum(1e4 * areas / np.maximum((sides**2).sum(axis=(1, 2)), 1e-300), 1) ** 2
    sides = unit(sides)
    angles = np.arccos(np.clip(-(sides * sides[:, [2, 0, 1]]).sum(axis=2), -1, 1)) * trust[:, None]
    outer = (normals[:, :, None] * normals[:, None]).reshape(-1, 9)
    matrices = sum(sums(faces[:, k], outer * angles[:, [k]], count) for k in range(3))
    targets = sum(sums(faces[:, k], normals * angles[:, [k]], count) for k in range(3))
    damping = _DAMPING * np.bincount(faces.ravel(), angles.ravel(), count)[:, None] + 1e-30
    inverses = np.linalg.inv(np.reshape(matrices, (-1, 3, 3)) + damping[:, :, None] * np.eye(3))
    # Damping holds a flat vertex still, and repeating it takes its bias out of a true crease.
    steps = np.zeros((count, 3))
    for _ in range(4):
        steps = np.einsum("vij,vj->vi", inverses, targets + damping * steps)
    steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True) / _LONGEST_MITRE, 1)
    reached = np.einsum("fkj,fj->fk", steps[faces], normals)
    off = (np.abs(reached - 1).max(axis=1) > _TOLERANCE) & (trust == 1)
    if areas[off].sum() > 1e-4 * areas.sum():
        reports.append(
            f"at the corners of faces with {100 * areas[off].sum() / areas.sum():.2g}% of its "
            f"area, its skin has {reached[off].min():.2f} to {reached[off].max():.2f} times "
            "the thickness"
        )
    return steps
