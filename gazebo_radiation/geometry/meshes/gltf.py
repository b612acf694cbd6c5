"""Reading glTF and GLB. As in Gazebo, y is not turned into z."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import (
    MAX_BYTES,
    MAX_NODES,
    MeshError,
    Piece,
    as_typed,
    check_count,
    check_indices,
)

_TRIANGLES, _FAN = 4, 6


def read_gltf(path: Path, data: bytes) -> list[Piece]:
    """Return a piece for each node that has a mesh, named after the node."""
    try:
        _check_header(gltf_header(data))
        import trimesh  # Takes most of a second, which other formats need not pay.

        scene = trimesh.load(
            str(path), force="scene", process=False, skip_materials=True, merge_primitives=True
        )
        nodes = [(str(node), scene.graph[node]) for node in scene.graph.nodes_geometry]
    except MeshError:
        raise
    except Exception as error:  # trimesh's reader fails in ways of its own.
        raise MeshError(f"the file is broken ({type(error).__name__}: {error})") from None
    pieces = []
    for node, (transform, name) in nodes:
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh):
            vertices, faces = as_typed(np.asarray(part.vertices)), np.asarray(part.faces)
            check_indices(faces, len(vertices))
            pieces.append(Piece(node, vertices, faces).placed(transform))
    return pieces


def gltf_header(data: bytes) -> Any:
    """Return the JSON of a glTF or GLB file."""
    is_binary = data[:4] == b"glTF"
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if is_binary else data)


def _check_header(header: dict[str, Any]) -> None:
    """Refuse what is too large, and what trimesh would leave out without a word."""
    for extension in header.get("extensionsRequired", []):
        if "compression" in extension or "quantization" in extension or "instancing" in extension:
            raise MeshError(f"it needs {extension}. Export it without")
    nodes, triangles = header.get("nodes", []), 0
    if len(nodes) > MAX_NODES:
        raise MeshError(f"it has over {MAX_NODES:,} nodes")
    if sum(buffer["byteLength"] for buffer in header.get("buffers", [])) > MAX_BYTES:
        raise MeshError(f"its buffers are larger than {MAX_BYTES >> 20} MiB. Simplify it")
    for mesh in (header["meshes"][node["mesh"]] for node in nodes if "mesh" in node):
        for primitive in mesh["primitives"]:
            position, mode = primitive["attributes"]["POSITION"], primitive.get("mode", _TRIANGLES)
            if mode == _FAN or "sparse" in header["accessors"][position]:
                raise MeshError("it has triangle fans or sparse positions. Export plain triangles")
            count = header["accessors"][primitive.get("indices", position)]["count"]
            triangles += count // 3 if mode == _TRIANGLES else count
    check_count(triangles)
