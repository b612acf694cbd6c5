"""The named parts in a CAD file or a folder of them, in metres with z up."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazebo_radiation.geometry.meshes.files import (
    FORMATS,
    FileVersion,
    file_errors,
    joined,
    read_pieces,
)
from gazebo_radiation.geometry.meshes.pieces import MAX_TRIANGLES, MeshError, Piece
from gazebo_radiation.geometry.meshes.stitching import WeldedSurface
from radiation_core.errors import InputError, Place, RunError
from radiation_core.processes import python_command

_STEP = (".step", ".stp")
_UNITLESS = (".stl", ".stla", ".stlb", ".obj")
_Y_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
_X_UP = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])
_UP = {"z": np.eye(4), "y": _Y_UP, "x": _X_UP}
# In a process of its own, since Open CASCADE prints to stdout and can crash on a bad file.
# A chord of 0.1 rad is within 0.13% of its circle's radius.
_TESSELLATE = (
    "import cascadio, sys; "
    "sys.exit(cascadio.step_to_glb(*sys.argv[1:], 0.01, 0.1, True, use_parallel=False))"
)


class CadPart(NamedTuple):
    """`name` is the file's path without its ending, then `/PART` if the file has several.

    Where there is only one file, it is `PART` alone.
    """

    name: str
    file: Path
    surface: WeldedSurface
    reports: list[str]


def find_files(path: Path, skipped: Path | None) -> list[Path]:
    """Return a file, or those in a folder and below it, but for any in the folder `skipped`."""
    if not path.is_dir():
        if path.suffix.lower() not in (*FORMATS, *_STEP) and path.exists():
            raise InputError(Place(str(path)), "this is no DAE, STL, OBJ, glTF or STEP file")
        return [path]
    files = []
    for folder, inner, names in os.walk(path):
        own = [
            name
            for name in inner
            if Path(folder, name).resolve() != (skipped and skipped.resolve())
        ]
        inner[:] = sorted(name for name in own if not name.startswith((".", "__MACOSX")))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    if files := [file for file in files if file.suffix.lower() in (*FORMATS, *_STEP)]:
        return files
    raise InputError(Place(str(path)), "the folder holds no DAE, STL, OBJ, glTF or STEP file")


def read_parts(
    root: Path, files: Sequence[Path], unit: float | None, up: str | None, warnings: list[str]
) -> list[CadPart]:
    """Read the files, which all have one origin.

    Args:
        unit: The m in a unit of STL and OBJ files. The other formats state their own.
        up: The axis that points up. By default it is the one that the format or the file names.
    """
    pieces: dict[Path, list[Piece]] = {}
    triangles = 0
    for file in files:
        pieces[file] = _pieces(file, up, warnings)
        if (triangles := triangles + sum(len(p.faces) for p in pieces[file])) > MAX_TRIANGLES:
            cause = f"its parts have more triangles than the limit of {MAX_TRIANGLES:,}"
            raise InputError(Place(str(root)), cause)
    unitless = [file for file in files if file.suffix.lower() in _UNITLESS]
    if unitless:
        corners = np.vstack([piece.vertices for file in unitless for piece in pieces[file]])
        unit = unit or _likely_unit(float(np.ptp(corners, axis=0).max()), root, warnings)
        for file in unitless:
            pieces[file] = [piece.placed(np.diag([unit, unit, unit, 1])) for piece in pieces[file]]
    elif unit:
        warnings.append(f"{root}: 'unit' is not used, since these files state their own")
    parts: list[CadPart] = []
    stems: dict[str, Path] = {}
    for file in files:
        stem = (file.relative_to(root) if root.is_dir() else Path(file.name)).with_suffix("")
        if (other := stems.setdefault(stem.as_posix(), file)) != file:
            raise InputError(Place(str(file)), f"{other.name} is the same part. Keep only one.")
        with file_errors(file, None):
            parts += _split(stem.as_posix(), file, pieces[file])
    if len(files) == 1:
        return [part._replace(name=part.name.removeprefix(f"{stem.as_posix()}/")) for part in parts]
    return parts


def _pieces(file: Path, up: str | None, warnings: list[str]) -> list[Piece]:
    reports: list[str] = []
    suffix = file.suffix.lower()
    with file_errors(file, None):
        FileVersion.of(file)
        pieces = _read_step(file) if suffix in _STEP else read_pieces(file, reports)
        if not (pieces := [piece for piece in pieces if len(piece.faces)]):
            raise MeshError("the file is empty or broken: no triangles were found in it")
        stated = suffix == ".dae" and re.search(rb"<up_axis>\s*([XYZ])_UP", file.read_bytes())
    warnings += [f"{file}: {report}" for report in reports]
    usual = "y" if suffix in (".gltf", ".glb") else stated[1].decode().lower() if stated else "z"
    return [piece.placed(_UP[up or usual]) for piece in pieces]


def _read_step(file: Path) -> list[Piece]:
    if find_spec("cascadio") is None:
        raise RunError("STEP files need the extra `cad`: pip install '.[cad]' in a checkout")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "parts.glb"
        command = [*python_command(_TESSELLATE), str(file.absolute()), str(result)]
        if subprocess.run(command, capture_output=True).returncode or not result.exists():
            raise MeshError("it is no STEP file, or a broken one")
        return read_pieces(result, [])


def _likely_unit(size: float, root: Path, warnings: list[str]) -> float:
    """A facility is 1 to 100 m long. Between the sizes that this allows, nothing is guessed."""
    advice = "Give 'unit: mm', or another, in the recipe."
    if not (1 <= size <= 100 or 1e3 <= size <= 1e5):
        cause = f"STL and OBJ files have no unit, and a size of {size:.4g} suggests none"
        raise InputError(Place(str(root)), f"{cause}. {advice}")
    unit, name = (1.0, "metres") if size <= 100 else (1e-3, "millimetres")
    warnings.append(
        f"{root}: STL and OBJ files have no unit. These were taken to be in {name}, which makes "
        f"them {size * unit:.3g} m long. If that is wrong, so is every dose. {advice}"
    )
    return unit


def _split(stem: str, file: Path, pieces: list[Piece]) -> list[CadPart]:
    """Part a file by its names. Open groups that close each other are faces of one part."""
    groups: dict[str, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(piece.name, []).append(piece)

    def part(name: str, members: list[Piece]) -> CadPart:
        reports: list[str] = []
        return CadPart(name, file, joined(members, reports), reports)

    if len(groups) == 1:
        (name,) = groups
        is_named = name and file.suffix.lower() not in _UNITLESS and name != Path(stem).name
        return [part(f"{stem}/{name}" if is_named else stem, pieces)]
    parts = {name: part(f"{stem}/{name}", members) for name, members in groups.items()}
    opened = [name for name in groups if parts[name].surface.is_open]
    if len(opened) > 1:
        rest = part(stem, [piece for name in opened for piece in groups[name]])
        if not rest.surface.is_open:
            return [*(parts[name] for name in groups if name not in opened), rest]
    return list(parts.values())
