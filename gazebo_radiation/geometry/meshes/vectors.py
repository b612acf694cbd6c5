"""Arithmetic on arrays of vectors and triangles. trimesh has the same, and is slow to import."""

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import Floats, Ints


def area_vectors(corners: Floats) -> Floats:
    """Return the normal times the area of each of (m, 3, 3) triangles."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def triangle_areas(corners: Floats) -> Floats:
    return np.linalg.norm(area_vectors(corners), axis=1)


def cross_2d(a: Floats, b: Floats) -> Floats:
    """Return the z of the cross product."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def unit(vectors: Floats) -> Floats:
    """Return vectors of length 1, or 0 where they were 0."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def sums(labels: Ints, rows: Floats, count: int = 0) -> Floats:
    """Add up the rows that have each label."""
    return np.column_stack([np.bincount(labels, column, count) for column in rows.T])


def vertex_normals(vertices: Floats, faces: Ints) -> Floats:
    """Return the mean normal of the faces round each vertex, weighted by their areas."""
    return unit(sums(faces.ravel(), area_vectors(vertices[faces]).repeat(3, 0), len(vertices)))
