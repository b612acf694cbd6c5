"""Heights from a point cloud of any size, in two passes over its file."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyproj

from radiation_core.cli import progress
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats
from world_builder.site.records import GeographicOrigin
from world_builder.terrain.geography import TangentPlane, height_unit
from world_builder.terrain.ground import Ground, lattice
from world_builder.terrain.point_files import PointFile, check_count, open_cloud

SURFACES = ("auto", "lowest", "mean", "highest")


def read_cloud(
    path: Path, resolution: float | None, crs: pyproj.CRS | None, unit: float | None, surface: str
) -> Ground:
    """Give each sample the lowest, mean or highest of the points nearest to it, or NaN.

    `auto` is the mean of the points that are classified as ground, or else the lowest of all.

    Args:
        unit: The m in a unit of height, and of x and y too where there is no `crs`.
    """
    cloud, place = open_cloud(path), Place(str(path))
    crs = crs or cloud.crs
    unit = unit or height_unit(crs, place)
    low, high, count, on_ground = np.full(2, np.inf), np.full(2, -np.inf), 0, 0
    with progress("measuring", None, "point") as bar:
        for places, is_ground in _finite(cloud):
            low = np.minimum(low, [places[:, 0].min(), places[:, 1].min()])
            high = np.maximum(high, [places[:, 0].max(), places[:, 1].max()])
            count, on_ground = count + len(places), on_ground + int(is_ground.sum())
            check_count(count, place)
            bar.update(len(places))
    if count < 3:
        raise InputError(place, "it holds fewer than three points")
    only_ground = surface == "auto" and on_ground > 0
    frame = TangentPlane(crs, low, high, unit)
    size = frame.size(place)
    apart = math.sqrt(size.prod()) / (math.sqrt(on_ground if only_ground else count) - 0.999)
    spacing, counts = lattice(size, float(f"{apart:.2g}"), resolution, place)

    is_mean = only_ground or surface == "mean"
    sign, cells = -1 if surface == "highest" else 1, int(counts.prod())
    values, numbers = np.full(cells, 0.0 if is_mean else np.inf), np.zeros(cells)
    with progress("gridding", count, "point") as bar:
        for places, is_ground in _finite(cloud):
            bar.update(len(places))
            used = places[is_ground] if only_ground else places
            column, row = np.rint(frame.metres(used) / spacing + (counts - 1) / 2).T
            inside = (column >= 0) & (column < counts[0]) & (row >= 0) & (row < counts[1])
            index, z = (row * counts[0] + column)[inside].astype(np.intp), used[inside, 2]
            numbers += np.bincount(index, minlength=cells)
            if is_mean:
                values += np.bincount(index, z, cells)
            else:
                np.minimum.at(values, index, sign * z)
    values = values / np.maximum(numbers, 1) if is_mean else sign * values
    heights = np.where(numbers > 0, values * unit, np.nan).reshape(counts[::-1])
    return Ground(heights, spacing, GeographicOrigin(*frame.degrees) if frame.degrees else None)


def _finite(cloud: PointFile) -> Iterator[tuple[Floats, np.ndarray]]:
    """Leave out the NaN that scanners write for a beam with no return."""
    for places, is_ground in cloud.parts():
        kept = np.isfinite(places[:, 0] + places[:, 1] + places[:, 2])
        if kept.any():
            ground = np.zeros(len(places), np.bool_) if is_ground is None else is_ground
            yield (places, ground) if kept.all() else (places[kept], ground[kept])
