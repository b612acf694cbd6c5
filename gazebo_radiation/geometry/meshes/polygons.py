"""Cutting polygons into triangles."""

import mapbox_earcut
import numpy as np

from gazebo_radiation.geometry.meshes.pieces import (
    Floats,
    Ints,
    MeshError,
    check_count,
    check_indices,
    ranges,
)
from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
    cross_2d,
    sums,
)


def cut_rings(points: Floats, sizes: list[int]) -> Ints:
    """Return anticlockwise triangles that cover a 2D ring, less the rings that follow it."""
    ends = np.cumsum(sizes).astype(np.uint32)
    cut = mapbox_earcut.triangulate_float64(np.ascontiguousarray(points), ends)
    faces = cut.reshape(-1, 3).astype(np.int64)
    u, v = (points[faces[:, k]] - points[faces[:, 0]] for k in (1, 2))
    return faces[:, ::-1] if cross_2d(u, v).sum() < 0 else faces


def triangulate(vertices: Floats, indices: Ints, sizes: Ints) -> Ints:
    """Return the triangles of polygons, whose corners are listed one polygon after another."""
    if sizes.sum() != len(indices) or (sizes < 0).any():
        raise MeshError("the file is broken: its faces do not match their counts")
    check_indices(indices, len(vertices))
    if (sizes == 3).all():
        return indices.reshape(-1, 3)
    starts, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    check_count(counts.sum())
    owner, second = ranges(starts + 1, counts)
    fans = indices[np.column_stack([starts[owner], second, second + 1])]
    normals = area_vectors(vertices[fans])
    totals = sums(owner, normals, len(sizes))
    # A fan covers its polygon unless one of its triangles faces backwards.
    concave = np.unique(owner[(normals * totals[owner]).sum(axis=1) < 0])
    faces = [fans[~np.isin(owner, concave)]]
    for i in concave:
        ring = indices[starts[i] : starts[i] + sizes[i]]
        axis = np.abs(totals[i]).argmax()
        cut = cut_rings(vertices[ring][:, [(axis + 1) % 3, (axis + 2) % 3]], [len(ring)])
        faces.append(ring[cut if totals[i, axis] > 0 else cut[:, ::-1]])
    return np.concatenate(faces)
