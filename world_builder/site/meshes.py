"""The mesh files that builders write, and reading them back with their vertices in order.

trimesh takes most of a second to import, and writes only smooth normals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
    unit,
    vertex_normals,
)
from radiation_core.transforms import Floats

_CUBE_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_CUBE_SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
_CUBE_FACES = np.array(_CUBE_SIDES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


class Triangles(NamedTuple):
    """Vertices (n, 3) in m, and faces (m, 3) that run anticlockwise as seen from outside.

    Attributes:
        uvs: For each vertex (n, 2), its place in a texture, from the lower left corner.
    """

    vertices: Floats
    faces: NDArray[np.intp]
    uvs: Floats | None = None


def boxes(lows: ArrayLike, sizes: ArrayLike) -> Triangles:
    """Return boxes along the axes, from their lowest corners and their sizes, each (n, 3)."""
    corners = np.reshape(lows, (-1, 1, 3)) + _CUBE_CORNERS * np.reshape(sizes, (-1, 1, 3))
    faces = np.vstack([_CUBE_FACES + 8 * index for index in range(len(corners))])
    return Triangles(corners.reshape(-1, 3), faces)


def to_obj(mesh: Triangles, smooth: bool = False) -> bytes:
    """Write an OBJ file. It has normals, without which Gazebo's physics refuses a mesh."""
    vertices, faces, uvs = mesh
    if smooth:
        normals, which = vertex_normals(vertices, faces), faces
    else:
        normals = unit(area_vectors(vertices[faces]))
        steps = np.rint(normals * 10_000).astype(np.int64) @ [2**32, 2**16, 1]
        _, first, shared = np.unique(steps, return_index=True, return_inverse=True)
        normals, which = normals[first], np.repeat(shared[:, None], 3, axis=1)
    columns, corner = (
        ([faces, which], " %d//%d") if uvs is None else ([faces, faces, which], " %d/%d/%d")
    )
    parts = [
        _lines("v %.12g %.12g %.12g", vertices),
        "" if uvs is None else _lines("vt %.6g %.6g", uvs),
        _lines("vn %.4f %.4f %.4f", normals),
        _lines("f" + corner * 3, np.stack(columns, axis=-1) + 1),
    ]
    return "".join(["o mesh\n", *parts]).encode()


def from_obj(content: bytes) -> Triangles:
    """Read a file that `to_obj` wrote."""
    rows: dict[bytes, list[list[bytes]]] = {b"v": [], b"vt": [], b"f": []}
    for key, *words in map(bytes.split, content.splitlines()):
        if key in rows:
            rows[key].append([word.partition(b"/")[0] for word in words])
    uvs = np.array(rows[b"vt"], dtype=np.float64) if rows[b"vt"] else None
    return Triangles(np.array(rows[b"v"], np.float64), np.array(rows[b"f"], np.intp) - 1, uvs)


def _lines(form: str, rows: np.ndarray) -> str:
    return (f"{form}\n" * len(rows)) % tuple(rows.ravel().tolist())
