"""Reading a field from a NumPy file or from a CSV of points."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_radiation.description.sdf.xml_tree import parse_numbers
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.imported import GriddedField, Lookup, UnstructuredField
from gazebo_radiation.physics.quantities import SOURCE_KINDS
from radiation_core import units
from radiation_core.errors import InputError, Place
from radiation_core.tables import Column, Table, read_table
from radiation_core.transforms import Floats

MAX_VALUES = 50_000_000
MAX_SCATTERED = 200_000
_KINDS = list(SOURCE_KINDS.values())
_HEADER_UNITS = {"cps": "cps", "cpm": "cpm", "usv_h": "uSv/h", "usv/h": "uSv/h", "ugy_h": "uGy/h"}
_FLAT = 0.05  # m: a survey whose heights differ by less was made at one height


def read_field(path: Path, settings: TagSettings, notes: list[str]) -> tuple[Lookup, units.Kind]:
    """Return the field in its kind's working unit. What it assumes goes to `notes`."""
    place = Place(str(path))
    is_array = path.suffix.lower() == ".npy"
    for key in ("origin", "spacing"):
        if key in settings and not is_array:
            raise InputError(settings[key].place, f"{path.name} has its own coordinates")
    if path.suffix.lower() in (".npy", ".npz"):
        axes, values, unit = _read_array(path, settings) if is_array else _read_archive(path)
        size, kind = _unit(unit, settings, place)
        return _lattice(axes, _checked(values, place) * size, place, notes), kind
    table = read_table(path, "xy")
    column = _value_column(table, settings)
    unit = column.unit or _HEADER_UNITS.get(column.name, "")
    size, kind = _unit(unit, settings, Place(table.file, table.header_line))
    names = [each.name for each in table.columns]
    axes_given = [table.column(name) for name in "xyz" if name in names]
    numbers = table.numbers([*axes_given, column])
    points = np.pad(numbers[:, :-1] * table.metres(axes_given), ((0, 0), (0, 3 - len(axes_given))))
    values = numbers[:, -1]
    if values.min() < 0:
        line = table.lines[int(np.argmax(values < 0))]
        raise InputError(Place(table.file, line), f"column {column.header!r} is negative")
    if {"uncertainty", "saturated"} <= set(names):
        if count := np.count_nonzero(table.numbers([table.column("saturated")])):
            notes.append(
                f"{place}: {count} cells saturated the detector, so the field is too low there"
            )
        return _from_cells(points, values * size, place, notes), kind
    return _from_points(points, values * size, place, notes), kind


def _unit(in_file: str, settings: TagSettings, place: Place) -> tuple[float, units.Kind]:
    written = [(in_file, place), (settings.text("unit", ""), settings.place_of("unit"))]
    found = [units.parse_any(f"1 {text}", _KINDS, at) for text, at in written if text]
    if not found:
        cause = "the values have no unit. Give the source one, such as <unit>cps</unit>."
        raise InputError(place, cause)
    if found[0] != found[-1]:
        raise InputError(written[1][1], f"the unit is {written[1][0]}, but the file says {in_file}")
    return found[0]


def _value_column(table: Table, settings: TagSettings) -> Column:
    others = [column for column in table.columns if column.name not in ("x", "y", "z", "")]
    if wanted := settings.text("column", "").lower():
        found = [column for column in others if wanted in (column.name, column.header.lower())]
    else:
        spellings = {spelling for kind in _KINDS for spelling in kind.spellings}
        found = [
            column
            for column in others
            if column.name in _HEADER_UNITS or units.plain_unit(column.unit) in spellings
        ] or others
    if len(found) != 1:
        names = ", ".join(column.header for column in others) or "none but x, y and z"
        cause = f"name the column of values with <column>. The file has: {names}."
        raise InputError(Place(table.file, table.header_line), cause)
    return found[0]


def _load(path: Path) -> Any:
    """Load an array, or a dict of them, having checked the sizes first."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            too_large = loaded.size > MAX_VALUES
        else:
            with loaded:
                too_large = sum(i.file_size for i in loaded.zip.infolist()) > 8 * MAX_VALUES + 2**20
                loaded = {} if too_large else dict(loaded)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(Place(str(path)), f"cannot read this as NumPy arrays: {error}") from None
    if too_large:
        raise InputError(Place(str(path)), f"more values than the limit of {MAX_VALUES:,}")
    return loaded


def _read_array(path: Path, settings: TagSettings) -> tuple[list[Floats], Floats, str]:
    values = _load(path)
    if not isinstance(values, np.ndarray) or values.ndim != 3:
        raise InputError(Place(str(path)), "the array needs three dimensions, as [x, y, z]")
    origin, spacing = (
        parse_numbers(settings.text(key), 3, key, settings[key].place)
        for key in ("origin", "spacing")
    )
    if min(spacing) <= 0:
        raise InputError(settings["spacing"].place, "the spacing must be more than zero")
    return [origin[i] + spacing[i] * np.arange(values.shape[i]) for i in range(3)], values, ""


def _read_archive(path: Path) -> tuple[list[Floats], Floats, str]:
    arrays, place = _load(path), Place(str(path))
    if not isinstance(arrays, dict) or not {"x", "y", "z", "values"} <= arrays.keys():
        raise InputError(place, "the archive needs the arrays x, y, z and values")
    values, axes = arrays["values"], []
    if values.ndim != 3:
        raise InputError(place, "`values` needs three dimensions, as [x, y, z]")
    for index, name in enumerate("xyz"):
        axis = np.atleast_1d(arrays[name])
        if axis.dtype.kind not in "fiu" or axis.shape != (values.shape[index],):
            cause = f"`{name}` needs {values.shape[index]} numbers, the centres of `values`"
            raise InputError(place, f"{cause}, which has the shape {values.shape} as [x, y, z]")
        order, axis = np.argsort(axis), np.sort(axis).astype(np.float64)
        if not (np.isfinite(axis).all() and (np.diff(axis) > 0).all()):
            raise InputError(place, f"`{name}` holds a number twice, or one that is not finite")
        axes.append(axis)
        values = values.take(order, axis=index)
    return axes, values, str(arrays.get("unit", ""))


def _checked(values: np.ndarray, place: Place) -> Floats:
    if values.dtype.kind not in "fiu" or not values.size:
        raise InputError(place, "the array holds no real numbers")
    if (bad := np.argwhere(~((values >= 0) & np.isfinite(values)))).size:
        index = tuple(bad[0].tolist())
        raise InputError(place, f"the value at {index} is {values[index]}, not a rate")
    return np.asarray(values, dtype=np.float64)


def _lattice(axes: list[Floats], values: Floats, place: Place, notes: list[str]) -> GriddedField:
    single = [name for name, axis in zip("xyz", axes, strict=True) if len(axis) == 1]
    if len(single) == 3:
        raise InputError(place, "a field needs more than one point")
    if single:
        names = " and ".join(single)
        notes.append(f"{place}: the field has one {names}, and is taken to hold at every {names}")
    return GriddedField(axes, values)


def _from_cells(points: Floats, values: Floats, place: Place, notes: list[str]) -> Lookup:
    """Take the cells that `gzrad survey` lists. Those that it leaves out were not surveyed."""
    steps = np.diff(np.sort(points, axis=0), axis=0)
    side = steps[steps > 1e-6].min(initial=np.inf)
    low, cells = points.min(axis=0), np.rint((points - points.min(axis=0)) / side).astype(np.intp)
    if math.prod(shape := (cells.max(axis=0) + 1).tolist()) > MAX_VALUES:
        raise InputError(place, f"its cells span more than the limit of {MAX_VALUES:,}")
    lattice = np.full(shape, np.nan)
    lattice[tuple(cells.T)] = values
    axes = [
        first + min(side, 1e9) * np.arange(count) for first, count in zip(low, shape, strict=True)
    ]
    return _lattice(axes, lattice, place, notes)


def _from_points(points: Floats, values: Floats, place: Place, notes: list[str]) -> Lookup:
    """Take points on a full lattice as one. Repeats of a point are averaged."""
    points, repeats = np.unique(points.round(6), axis=0, return_inverse=True)
    values = np.bincount(repeats.ravel(), values) / np.bincount(repeats.ravel())
    axes = [np.unique(column) for column in points.T]
    if math.prod(map(len, axes)) == len(points):
        return _lattice(axes, values.reshape([len(axis) for axis in axes]), place, notes)
    if len(points) > MAX_SCATTERED:
        raise InputError(place, f"more points off a lattice than the limit of {MAX_SCATTERED:,}")
    if np.ptp(points[:, 2]) < _FLAT:
        notes.append(f"{place}: the field has one z, and is taken to hold at every z")
        points = points[:, :2]
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if len(points) <= points.shape[1] or spread[-1] < 1e-6 * spread[0]:
        raise InputError(
            place, "the points lie on one line or one slanted plane, and fill no space"
        )
    return UnstructuredField(points, values)
