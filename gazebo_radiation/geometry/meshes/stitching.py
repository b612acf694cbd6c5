"""From loose triangles to a surface: weld vertices, merge doubled faces and close T-junctions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from gazebo_radiation.geometry.meshes.pieces import Floats, Ints, MeshError
from gazebo_radiation.geometry.meshes.topology import Edges, components, distinct_rows

# Shares of the mesh's size. The later ones are tried only on seams that are still open.
_SAME_PLACE = 1e-9
_SEAM_WIDTHS = (1e-6, 1e-5, 1e-4)
_NEIGHBOURS = 8
_MAX_SPLITS = 24


@dataclass(frozen=True, eq=False)
class WeldedSurface:
    """Distinct triangles, open or closed, and wound any way.

    Attributes:
        net: How many more times the file had each face wound this way than the other. It is 0 for
            a two-sided face, and for one that two touching parts share.
    """

    vertices: Floats
    faces: Ints
    net: Ints

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.faces)

    @property
    def loose_sides(self) -> Ints:
        """The sides that have no partner."""
        return np.flatnonzero(self.edges.sharing % 2)

    @property
    def is_open(self) -> bool:
        return bool((self.edges.sharing == 1).any())


def stitch(vertices: Floats, faces: Ints, reports: list[str]) -> WeldedSurface:
    """Return the surface that some triangles make, and add each repair to `reports`."""
    if not (np.abs(vertices) < 1e15).all():
        raise MeshError("it has a vertex that is not finite")
    size = float(np.ptp(vertices, axis=0).max()) or 1.0
    cells = np.round((vertices - vertices.min(axis=0)) / (_SAME_PLACE * size)).astype(np.int64)
    kept, welded = distinct_rows(cells)
    surface = _merged(vertices[kept], welded[faces], np.ones(len(faces), np.int64))
    # Far from its origin, float32 alone opens a mesh's seams.
    rounding = min(float(np.abs(vertices).max()) * 2.0**-22, size * 1e-3)
    widest = 0.0
    for close in (_weld_seams, _split_at_junctions):
        for width in (max(share * size, rounding) for share in _SEAM_WIDTHS):
            if len(surface.loose_sides) and (closer := close(surface, width)) is not surface:
                surface, widest = closer, max(width, widest)
    if widest:
        reports.append(f"seams and T-junctions under {widest:.1g} m wide have been closed")
    return surface


def _merged(vertices: Floats, faces: Ints, net: Ints) -> WeldedSurface:
    """Drop the faces that have collapsed, and keep one of those on the same three vertices."""
    whole = (faces != faces[:, [1, 2, 0]]).all(axis=1)
    faces, net = faces[whole], net[whole]
    if not len(faces):
        raise MeshError("all its triangles are lines or points")
    kept, kinds = distinct_rows(np.sort(faces, axis=1))
    if len(kept) == len(faces):
        return WeldedSurface(vertices, faces, net)
    way = np.where((faces < faces[:, [1, 2, 0]]).sum(axis=1) == 2, 1, -1)
    return WeldedSurface(
        vertices, faces[kept], np.bincount(kinds, way * net).astype(int) * way[kept]
    )


def _weld_seams(surface: WeldedSurface, width: float) -> WeldedSurface:
    edges, vertices = surface.edges, surface.vertices
    sides = surface.loose_sides
    loose = np.unique(np.concatenate([edges.tails[sides], edges.heads[sides]]))
    # A vertex moves much less than its shortest edge, so that a thin plate keeps both its faces.
    reach = np.full(len(vertices), width)
    lengths = np.linalg.norm(vertices[edges.tails] - vertices[edges.heads], axis=1)
    short = np.flatnonzero(lengths < 4 * width)
    for ends in (edges.tails, edges.heads):
        np.minimum.at(reach, ends[short], lengths[short] / 4)
    tree = cKDTree(vertices, balanced_tree=False)
    gaps, near = tree.query(vertices[loose], _NEIGHBOURS, distance_upper_bound=width)
    row, column = np.nonzero(np.isfinite(gaps))
    a, b = loose[row], near[row, column]
    close = (a != b) & (gaps[row, column] <= np.minimum(reach[a], reach[b]))
    if not close.any():
        return surface
    labels = components(len(vertices), a[close], b[close])
    kept = np.unique(labels, return_index=True)[1]
    return _merged(vertices[kept], labels[surface.faces], surface.net)


def _split_at_junctions(surface: WeldedSurface, width: float) -> WeldedSurface:
    """Cut faces in two wherever a loose vertex lies on a loose side, one cut a face at a time."""
    for _ in range(_MAX_SPLITS):
        sides, points = _junctions(surface, width)
        if not len(sides):
            break
        split, chosen = np.unique(sides // 3, return_index=True)
        corner, points = sides[chosen] % 3, points[chosen]
        faces, halves = surface.faces.copy(), surface.faces[split]
        faces[split, corner] = halves[np.arange(len(split)), (corner + 1) % 3] = points
        net = np.concatenate([surface.net, surface.net[split]])
        surface = _merged(surface.vertices, np.concatenate([faces, halves]), net)
    return surface


def _junctions(surface: WeldedSurface, width: float) -> tuple[Ints, Ints]:
    """Return loose sides, each with a loose vertex on it: the nearest to its middle."""
    edges, vertices, sides = surface.edges, surface.vertices, surface.loose_sides
    if not len(sides):
        return sides, sides
    loose = np.unique(np.concatenate([edges.tails[sides], edges.heads[sides]]))
    tree = cKDTree(vertices[loose], balanced_tree=False)
    tails, heads = vertices[edges.tails[sides]], vertices[edges.heads[sides]]
    lengths = np.linalg.norm(heads - tails, axis=1)
    found = np.full(len(sides), -1)
    # A vertex further along a side is behind others, so look there only after nearer ones fail.
    waiting, count = np.arange(len(sides)), _NEIGHBOURS
    while len(waiting) and len(waiting) * count <= max(_NEIGHBOURS * len(sides), 2_000_000):
        middles, length = (tails[waiting] + heads[waiting]) / 2, lengths[waiting, None]
        gaps, near = tree.query(middles, count)
        near = loose[np.minimum(near, len(loose) - 1)]
        axis = (heads[waiting] - tails[waiting]) / length
        off = np.linalg.norm(np.cross(vertices[near] - middles[:, None], axis[:, None]), axis=2)
        own = surface.faces[sides[waiting] // 3]
        on = (gaps < length / 2 - width) & (off <= np.minimum(width, length / 100))
        on &= (near[:, :, None] != own[:, None]).all(axis=2)
        hit = on.any(axis=1)
        found[waiting[hit]] = near[hit, on[hit].argmax(axis=1)]
        waiting, count = waiting[~hit & (gaps[:, -1] < length[:, 0] / 2)], count * 4
    return sides[found >= 0], found[found >= 0]
