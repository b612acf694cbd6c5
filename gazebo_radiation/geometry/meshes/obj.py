"""Reading Wavefront OBJ.

trimesh parts a file by material, and cuts a concave polygon as if it were convex.
"""

import re

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import MeshError, Piece, check_count
from gazebo_radiation.geometry.meshes.polygons import triangulate


def read_obj(data: bytes) -> list[Piece]:
    """Return a piece for each `o` or `g` line, which is how Gazebo names submeshes."""
    check_count(data.count(b"\nf "))
    data = re.sub(rb"#[^\r\n]*|\\\r?\n", b" ", data.removeprefix(b"\xef\xbb\xbf"))
    points: list[bytes] = []
    corners: list[bytes] = []
    sizes: list[int] = []
    known: list[int] = []  # How many vertices came before each face: negative indices count back.
    groups = [("", 0, 0)]
    for words in map(bytes.split, data.splitlines()):
        if not words:
            continue
        if words[0] == b"v":
            if len(words) < 4:
                raise MeshError("the file is broken: a vertex has fewer than three numbers")
            points += words[1:4]
        elif words[0] == b"f":
            corners += words[1:]
            sizes.append(len(words) - 1)
            known.append(len(points) // 3)
        elif words[0] in (b"o", b"g"):
            groups.append((b" ".join(words[1:]).decode(errors="replace"), len(sizes), len(corners)))
        elif words[0] == b"surf":
            raise MeshError("it has free-form surfaces. Export it as polygons")
    vertices = np.array(points, dtype=np.float64).reshape(-1, 3)
    counts = np.array(sizes, dtype=np.int64)
    indices = np.array(re.sub(rb"/\S*", b"", b" ".join(corners)).split(), dtype=np.int64)
    if len(indices) != len(corners):
        raise MeshError("the file is broken: a face has a corner with no vertex")
    indices = np.where(indices < 0, indices + np.repeat(known, counts), indices - 1).astype(int)
    pieces = []
    ends = [*groups[1:], ("", len(sizes), len(corners))]
    for (name, face, corner), (_, last_face, last_corner) in zip(groups, ends, strict=True):
        faces = triangulate(vertices, indices[corner:last_corner], counts[face:last_face])
        used, faces = np.unique(faces, return_inverse=True)
        pieces.append(Piece(name, vertices[used], faces.reshape(-1, 3)))
    return pieces
