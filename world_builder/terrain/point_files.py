"""The points of a LAS, LAZ, PCD, PLY or XYZ file, a part at a time.

PLY and XYZ are read here, since trimesh and `read_text` would hold a whole scan in memory.
"""

import codecs
import io
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyproj

from radiation_core.errors import InputError, Place
from radiation_core.files import open_input
from radiation_core.imports import needs_extra
from radiation_core.transforms import Floats
from world_builder.terrain.formats import format_of

MAX_POINTS = 2_000_000_000

_CHUNK = 500_000
_GROUND, _NOISE = 2, (7, 18)  # LAS's classes
_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_AXES = (("x", "easting", "east"), ("y", "northing", "north"), ("z", "elevation", "height"))


class Points(NamedTuple):
    """Places (n, 3) in the file's units, and whether each is classified as ground."""

    places: Floats
    is_ground: np.ndarray | None = None


class PointFile(NamedTuple):
    """`parts()` reads the file from its start."""

    parts: Callable[[], Iterator[Points]]
    crs: pyproj.CRS | None = None


def open_cloud(path: Path) -> PointFile:
    place, kind = Place(str(path)), format_of(path)
    if kind == "las":
        return _open_las(path, place)
    if kind == "pcd":
        return PointFile(lambda: iter([_pcd(path, place)]))

    def parts() -> Iterator[Points]:
        with open_input(path) as file:
            yield from map(Points, _ply(file, place) if kind == "ply" else _xyz(file, place))

    return PointFile(parts)


def check_count(count: int, place: Place) -> None:
    if count > MAX_POINTS:
        raise InputError(place, f"{count:,} points are more than the limit of {MAX_POINTS:,}")


def _open_las(path: Path, place: Place) -> PointFile:
    with needs_extra("las", "a LAS or LAZ file"):
        import laspy
        import lazrs
    errors = (
        OSError,
        ValueError,
        laspy.LaspyException,
        lazrs.LazrsError,
        pyproj.exceptions.CRSError,
    )
    try:
        with laspy.open(path) as file:
            promised, crs = file.header.point_count, file.header.parse_crs()
    except errors as error:
        raise InputError(place, f"cannot read this as a LAS file: {error}") from None
    check_count(promised, place)

    def parts() -> Iterator[Points]:
        found = 0
        try:
            with laspy.open(path) as file:
                for part in file.chunk_iterator(_CHUNK):
                    found, kinds = found + len(part), np.asarray(part.classification)
                    kept = ~np.isin(kinds, _NOISE) & ~np.asarray(part.withheld, dtype=np.bool_)
                    places = np.column_stack([part.x, part.y, part.z])
                    yield Points(places[kept], kinds[kept] == _GROUND)
        except errors as error:
            raise InputError(place, f"the file is broken after {found:,} points: {error}") from None
        _check_whole(found, promised, place)

    return PointFile(parts, crs)


def _pcd(path: Path, place: Place) -> Points:
    with needs_extra("pcd", "a PCD file"):
        from pypcd4 import PointCloud
    try:
        cloud = PointCloud.from_path(path)
        places = np.asarray(cloud.numpy(("x", "y", "z")), dtype=np.float64).reshape(-1, 3)
    except Exception as error:  # Its parser, its decompressor and NumPy each have their own.
        cause = f"it is cut short, or is no PCD file with x, y and z: {str(error).splitlines()[0]}"
        raise InputError(place, cause) from None
    _check_whole(len(places), cloud.metadata.points, place)
    return Points(places)


def _check_whole(found: int, promised: int, place: Place) -> None:
    if found < promised:
        raise InputError(place, f"the file is cut short: it has {found:,} of {promised:,} points")


def _ply(file: IO[bytes], place: Place) -> Iterator[Floats]:
    head = file.read(2**16)
    end = re.search(rb"end_header[ \t]*\r?\n", head)
    lines = [
        line.split() for line in head[: end.start() if end else 0].decode("latin-1").splitlines()
    ]
    try:
        form = next(words[1] for words in lines if words[:1] == ["format"])
        first = next(i for i, words in enumerate(lines) if words[:1] == ["element"])
        rest = itertools.takewhile(lambda words: words[:1] != ["element"], lines[first + 1 :])
        order: Any = ">" if "big" in form else "<"
        fields = [
            (w[2], _ply_type(w[1]).newbyteorder(order)) for w in rest if w[:1] == ["property"]
        ]
        columns = [[name for name, _ in fields].index(axis) for axis in "xyz"]
        row, promised = np.dtype(fields), int(lines[first][2])
        if end is None or lines[0] != ["ply"] or lines[first][1] != "vertex":
            raise ValueError
    except (StopIteration, ValueError, TypeError, IndexError):
        raise InputError(place, "this is no PLY file that begins with vertices x, y, z") from None
    check_count(promised, place)
    file.seek(end.end())
    found = 0
    if form == "ascii":
        text = itertools.islice(io.TextIOWrapper(file, "latin-1"), promised)
        parts = _rows(text, None, columns, place.file, len(lines) + 2)
    else:
        sizes = (min(_CHUNK, promised - at) for at in range(0, promised, _CHUNK))
        blocks = (file.read(size * row.itemsize) for size in sizes)
        tables = (np.frombuffer(block, row, len(block) // row.itemsize) for block in blocks)
        parts = (np.column_stack([t[axis].astype(float) for axis in "xyz"]) for t in tables)
    for part in parts:
        if not len(part):
            break
        found += len(part)
        yield part
    _check_whole(found, promised, place)


def _ply_type(name: str) -> np.dtype[Any]:
    return np.dtype("f4" if name == "float" else _PLY_TYPES.get(name, name))


def _xyz(file: IO[bytes], place: Place) -> Iterator[Floats]:
    """Read the columns x, y and z if a heading names them, and otherwise the first three."""
    is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    lines = io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", errors="replace")
    heading = ""
    for number, line in enumerate(itertools.islice(lines, 100), start=1):  # noqa: B007
        if re.match(r'\s*"?[-+.\d]+(e[-+]?\d+)?"?([\s,;]+"?[-+.\d]\S*){2}', line, re.IGNORECASE):
            break
        if line.strip(" \t\n,;"):
            if _names_axes(heading):
                break
            heading = line
    else:
        raise InputError(place, "no line near its start holds the three numbers x, y and z")
    delimiter = ";" if ";" in line else None if len(line.replace(", ", ",").split()) > 2 else ","
    plain = re.sub(r"[(\[].*?[)\]]|[\"#/]", "", heading.lower())
    names = [name.strip() for name in plain.split(delimiter)]
    named = [next((names.index(n) for n in axis if n in names), -1) for axis in _AXES]
    if -1 in named and len(names) > 2 and len(names) == len(line.split(delimiter)):
        raise InputError(Place(place.file, number - 1), "name the columns x, y and z")
    if unit := re.search(r"[(\[]\s*(ft|feet|mm|cm|km)\s*[)\]]", heading.lower()):
        cause = f"take ({unit[1]}) out of the heading, and give it as the recipe's 'unit'"
        raise InputError(Place(place.file, number - 1), cause)
    columns = [0, 1, 2] if -1 in named else named
    yield from _rows(itertools.chain([line], lines), delimiter, columns, place.file, number)


def _names_axes(line: str) -> bool:
    words = set(re.findall(r"[a-z]+", line.lower()))
    return all(words & set(axis) for axis in _AXES)


def _rows(
    lines: Iterator[str], delimiter: str | None, columns: list[int], file: str, number: int
) -> Iterator[Floats]:
    def parse(some: list[str]) -> Floats:
        filled = [line for line in some if line.strip(" \t\n,;") and line[0] != "#"]
        if delimiter != ",":
            filled = [line.replace(",", ".") for line in filled]
        options: dict[str, Any] = {"usecols": columns, "ndmin": 2, "quotechar": '"'}
        return np.loadtxt(filled, delimiter=delimiter, **options) if filled else np.empty((0, 3))

    while chunk := list(itertools.islice(lines, _CHUNK)):
        try:
            yield parse(chunk)
        except ValueError:
            while len(chunk) > 1:  # Halve it down to the first bad line.
                half = len(chunk) // 2
                try:
                    parse(chunk[:half])
                    chunk, number = chunk[half:], number + half
                except ValueError:
                    chunk = chunk[:half]
            cause = f"{chunk[0].strip()[:60]!r} does not hold the numbers x, y and z"
            raise InputError(Place(file, number), cause) from None
        number += len(chunk)
