"""Read a mesh file as a closed solid, or refuse it."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.meshes.shells import mend
from gazebo_radiation.geometry.shapes import Mesh
from radiation_core.errors import InputError, Place

FORMATS = (".stl", ".obj", ".dae", ".gltf", ".glb")


def load_mesh(path: Path, place: Place) -> tuple[Mesh, list[str]]:
    """Return the solid in a file, and a report of each repair or doubt.

    The transforms of the file's nodes and COLLADA's unit are applied; axes are kept as they are.
    The same `Mesh` is returned until the file changes, so that copies share it.

    Args:
        path: An STL, OBJ, COLLADA or glTF file.
        place: Where the file was named, for errors.

    Raises:
        InputError: The file is missing, broken or empty, or its surface encloses no solid.
    """
    try:
        status = path.stat()
        mesh, reports = _load(path.resolve(), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(place, f"cannot read the mesh {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(place, f"cannot use {path}: {error}") from None
    return mesh, [f"{path}: {report}" for report in reports]


@lru_cache(maxsize=1024)
def _load(path: Path, modified: int, size: int) -> tuple[Mesh, list[str]]:
    """Load one version of a file. `modified` and `size` only key the cache."""
    return mend(*_read(path))


def _read(path: Path) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the triangles of every node in a file."""
    import trimesh  # Takes most of a second, which worlds without meshes need not pay.

    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"its format is not one of {', '.join(FORMATS)}")
    try:
        # COLLADA's reader would otherwise leave out the parts that it cannot read.
        scene = trimesh.load(
            str(path), force="scene", process=False, skip_materials=True, ignore_broken=False
        )
    except ImportError as error:
        raise ValueError(f"reading it needs a package that is missing ({error})") from None
    except Exception as error:  # Each of trimesh's readers fails in ways of its own.
        raise ValueError(f"the file is broken ({type(error).__name__}: {error})") from None

    vertices, faces, count = [], [], 0
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        if not isinstance(part, trimesh.Trimesh) or len(part.faces) == 0:
            continue
        if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
            raise ValueError("a face names a missing vertex")
        mirrored = np.linalg.det(transform[:3, :3]) < 0
        placed = _as_typed(np.asarray(part.vertices)) @ transform[:3, :3].T + transform[:3, 3]
        vertices.append(placed * _metres_per_unit(part.metadata.get("units")))
        faces.append(np.asarray(part.faces)[:, :: -1 if mirrored else 1] + count)
        count += len(part.vertices)
    if not faces:
        raise ValueError("the file is empty or broken: no triangles were found in it")
    return np.concatenate(vertices), np.concatenate(faces)


def _metres_per_unit(units: str | None) -> float:
    """Read trimesh's note of a COLLADA file's unit, such as "0.01 * meters"."""
    return float(units.partition("*")[0]) if units and "*" in units else 1.0


def _as_typed(vertices: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undo float32's rounding of short decimals, so that a face drawn at 5.1 m is at 5.1 m.

    Otherwise walls drawn to touch would stand 1e-7 m apart, and a ray could pass between them.
    """
    rounded = np.round(vertices, 4)
    return np.where(rounded.astype(np.float32) == vertices, rounded, vertices)
