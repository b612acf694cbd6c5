"""Prisms from outlines, for SDF's <polyline>."""

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import Floats, MeshError
from gazebo_radiation.geometry.meshes.polygons import cut_rings
from gazebo_radiation.geometry.meshes.shells import repair
from gazebo_radiation.geometry.meshes.vectors import (
    cross_2d,
)
from gazebo_radiation.geometry.shapes import Mesh

MAX_POINTS = 10_000
_SAME_POINT = 1e-4  # m, as in Gazebo


def extrude(outlines: list[Floats], height: float) -> Mesh:
    """Return the prism from z = 0 up. An outline inside an odd number of others is a hole."""
    if sum(map(len, outlines)) > MAX_POINTS:
        raise MeshError(f"it has more than {MAX_POINTS:,} points")
    rings = [r[np.linalg.norm(r - np.roll(r, 1, axis=0), axis=1) > _SAME_POINT] for r in outlines]
    if min(map(len, rings)) < 3:
        raise MeshError("an outline needs three distinct points")
    tails, heads = np.vstack(rings), np.vstack([np.roll(ring, -1, axis=0) for ring in rings])
    _check_crossings(tails, heads)
    owner = np.repeat(np.arange(len(rings)), list(map(len, rings)))
    around = [
        np.setdiff1d(np.flatnonzero(np.bincount(owner, _passes(ring, tails, heads)) % 2), i)
        for i, ring in enumerate(rings)
    ]
    depths = np.array(list(map(len, around)))
    holes: dict[int, list[Floats]] = {i: [] for i in np.flatnonzero(depths % 2 == 0).tolist()}
    for i in np.flatnonzero(depths % 2).tolist():
        holes.get(around[i][depths[around[i]].argmax()], []).append(rings[i])
    triangles = []
    for i, inner in holes.items():
        points = np.vstack([rings[i], *inner])
        triangles.append(points[cut_rings(points, [len(rings[i]), *map(len, inner)])])
    top = np.vstack(triangles)
    # Walls face outwards where the matter is on an outline's left.
    areas = np.bincount(owner, cross_2d(tails - tails[0], heads - tails[0])) / 2
    forwards = ((areas > 0) == (depths % 2 == 0))[owner, None]
    a, b = np.where(forwards, tails, heads), np.where(forwards, heads, tails)
    corners = [
        _lift(top, [height] * 3),
        _lift(top[:, ::-1], [0, 0, 0]),
        _lift(np.stack([a, b, b], axis=1), [0, 0, height]),
        _lift(np.stack([a, b, a], axis=1), [0, height, height]),
    ]
    vertices = np.vstack(corners).reshape(-1, 3)
    mesh, _ = repair(vertices, np.arange(len(vertices)).reshape(-1, 3))
    if not np.isclose(mesh.volume, height * (np.abs(areas) @ (-1.0) ** depths), 1e-4, 0):
        raise MeshError("its outlines overlap, so its inside is not clear")
    return mesh


def _lift(triangles: Floats, heights: list[float]) -> Floats:
    return np.dstack([triangles, np.broadcast_to(heights, (len(triangles), 3))])


def _passes(ring: Floats, tails: Floats, heads: Floats) -> np.ndarray:
    """Mark the sides that a ray along +x from a point of the ring passes through."""
    point = 0.6180339887 * ring[0] + 0.3819660113 * ring[1]
    a, b = tails - point, heads - point
    return ((a[:, 1] > 0) != (b[:, 1] > 0)) & ((cross_2d(a, b) > 0) == (b[:, 1] > 0))


def _check_crossings(tails: Floats, heads: Floats) -> None:
    for i, (a, b) in enumerate(zip(tails, heads, strict=True)):
        c, d = tails[i + 1 :], heads[i + 1 :]
        astride = np.flatnonzero(cross_2d(b - a, c - a) * cross_2d(b - a, d - a) < -1e-24)
        c, d = c[astride], d[astride]
        if (cross_2d(d - c, a - c) * cross_2d(d - c, b - c) < -1e-24).any():
            raise MeshError(f"the side from ({a[0]:g}, {a[1]:g}) crosses another")
