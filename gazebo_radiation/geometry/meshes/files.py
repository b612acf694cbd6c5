"""Read a mesh file as a closed solid or as a skin, or refuse it."""

import contextlib
import difflib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazebo_radiation.geometry.meshes.collada import read_collada
from gazebo_radiation.geometry.meshes.gltf import read_gltf
from gazebo_radiation.geometry.meshes.obj import read_obj
from gazebo_radiation.geometry.meshes.pieces import (
    MAX_BYTES,
    MeshError,
    Piece,
    as_typed,
    check_count,
)
from gazebo_radiation.geometry.meshes.shells import enclose
from gazebo_radiation.geometry.meshes.skins import thicken
from gazebo_radiation.geometry.meshes.stitching import WeldedSurface, stitch
from gazebo_radiation.geometry.meshes.stl import read_stl
from gazebo_radiation.geometry.shapes import Mesh, Vector
from radiation_core.errors import InputError, Place

FORMATS = (".stl", ".stla", ".stlb", ".obj", ".dae", ".gltf", ".glb")


class Submesh(NamedTuple):
    """The pieces of a file that have one name. `centred` puts their box's middle at the origin."""

    name: str
    centred: bool = False


class FileVersion(NamedTuple):
    """A file as it is now, to key caches with."""

    path: Path
    modified: int
    size: int

    @classmethod
    def of(cls, path: Path) -> "FileVersion":
        status = path.stat()
        if not path.is_file():
            raise MeshError("it is not a file")
        if status.st_size > MAX_BYTES:
            raise MeshError(f"it is larger than {MAX_BYTES >> 20} MiB. Simplify it")
        return cls(path.resolve(), status.st_mtime_ns, status.st_size)


@contextlib.contextmanager
def file_errors(path: Path, place: Place | None) -> Iterator[None]:
    """Turn trouble with a file into an error at the place that named it."""
    try:
        yield
    except OSError as error:
        raise InputError(place, f"cannot read {path}: {error.strerror or error}") from None
    except MeshError as error:
        raise InputError(place, f"cannot use {path}: {error}") from None


def load_mesh(path: Path, place: Place, submesh: Submesh | None = None) -> tuple[Mesh, list[str]]:
    """Return the solid in a file, and a report of each repair or doubt.

    The transforms of the file's nodes and COLLADA's unit are applied; axes are kept as they are.
    The same `Mesh` is returned until the file changes, so that copies share it.

    Args:
        path: An STL, OBJ, COLLADA or glTF file.
        place: Where the file was named, for errors.

    Raises:
        InputError: The file is missing, broken or empty, or its surface encloses no solid.
    """
    with file_errors(path, place):
        mesh, reports = _solid(FileVersion.of(path), submesh)
    return mesh, [f"{path}: {report}" for report in reports]


def load_sheet(
    path: Path, place: Place, submesh: Submesh | None, scale: Vector, thickness: float
) -> tuple[Mesh | None, list[str]]:
    """Return a slab centred on a file's scaled surface and its reports, or None if it is closed."""
    with file_errors(path, place):
        mesh, reports = _sheet(FileVersion.of(path), submesh, scale, thickness)
    return mesh, [f"{path}: {report}" for report in reports]


@lru_cache(maxsize=1024)
def _solid(version: FileVersion, submesh: Submesh | None) -> tuple[Mesh, list[str]]:
    reports: list[str] = []
    return enclose(_surface(version, submesh, reports), reports), reports


@lru_cache(maxsize=1024)
def _sheet(
    version: FileVersion, submesh: Submesh | None, scale: Vector, thickness: float
) -> tuple[Mesh | None, list[str]]:
    reports: list[str] = []
    surface = _surface(version, submesh, reports)
    if not surface.is_open:
        return None, []
    return thicken(surface, np.array(scale), thickness, reports), reports


def _surface(version: FileVersion, submesh: Submesh | None, reports: list[str]) -> WeldedSurface:
    pieces = [piece for piece in read_pieces(version.path, reports) if len(piece.faces)]
    if not pieces:
        raise MeshError("the file is empty or broken: no triangles were found in it")
    if submesh is not None:
        pieces = _choose(pieces, submesh)
    return joined(pieces, reports)


def joined(pieces: list[Piece], reports: list[str]) -> WeldedSurface:
    """Stitch pieces into one surface."""
    check_count(sum(len(piece.faces) for piece in pieces))
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])])
    faces = np.vstack([piece.faces + start for piece, start in zip(pieces, starts, strict=True)])
    return stitch(np.vstack([piece.vertices for piece in pieces]), faces, reports)


def read_pieces(path: Path, reports: list[str]) -> list[Piece]:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise MeshError(f"its format is not one of {', '.join(FORMATS)}")
    data = path.read_bytes()
    try:
        with np.errstate(all="ignore"):
            if suffix == ".dae":
                return read_collada(data, reports)
            if suffix in (".gltf", ".glb"):
                return read_gltf(path, data)
            pieces = read_obj(data) if suffix == ".obj" else read_stl(data)
            return [piece._replace(vertices=as_typed(piece.vertices)) for piece in pieces]
    except MeshError:
        raise
    except (ValueError, LookupError, OverflowError) as error:  # Numbers are bad, or too few.
        raise MeshError(f"the file is broken ({str(error)[:200]})") from None


def _choose(pieces: list[Piece], submesh: Submesh) -> list[Piece]:
    chosen = [piece for piece in pieces if piece.name == submesh.name]
    if not chosen:
        names = sorted({piece.name for piece in pieces} - {""})
        listed = ", ".join(difflib.get_close_matches(submesh.name, names, n=5, cutoff=0))
        raise MeshError(f"it has no submesh {submesh.name!r}. Nearest names: {listed or 'none'}")
    if not submesh.centred:
        return chosen
    centres = np.array([(p.vertices.min(axis=0) + p.vertices.max(axis=0)) / 2 for p in chosen])
    if np.ptp(centres, axis=0).max() > 1e-6:
        raise MeshError(
            f"{len(chosen)} submeshes are called {submesh.name!r}, and Gazebo centres each by "
            "itself. Leave out <center>, and give a pose"
        )
    return [piece._replace(vertices=piece.vertices - centres[0]) for piece in chosen]
