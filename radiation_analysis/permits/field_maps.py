"""Working out a map, and the files that hold it."""

import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_radiation.commands.options import FieldQuery
from gazebo_radiation.physics.quantities import LABELS
from radiation_analysis.logs.projection import world_to_degrees
from radiation_analysis.permits.pictures import FieldMap, map_picture
from radiation_analysis.permits.planes import MapPlane
from radiation_analysis.permits.reports import map_page
from radiation_analysis.permits.volumes import to_vti
from radiation_analysis.permits.zones import Level, find_zones, to_geojson, zone_doubts
from radiation_core.errors import InputError, Place, unknown
from radiation_core.grid import OCCUPIED, Grid, nav2_map_files
from radiation_core.report.page import PageTable
from radiation_core.transforms import Floats
from radiation_layer.costmap.cost import cost_mask
from radiation_layer.settings import Thresholds

FILES = (
    *("field.png", "field.npy", "errors.npy", "flags.npy", "field.yaml", "field.pgm"),
    *("zones.geojson", "keepout.yaml", "keepout.pgm", "field.vti"),
    *("other.npy", "difference.npy", "other_zones.geojson", "report.html"),
)
Files = dict[str, str | bytes]


def closed_level(levels: Sequence[Level], name: str | None) -> Level | None:
    """Return the level from which the keepout mask is lethal."""
    if name is None:
        return levels[0] if levels else None
    if not levels:
        raise InputError(Place("--keepout"), "it needs --zones")
    by_name = {level.name.replace("µ", "u"): level for level in levels}
    if (key := name.replace("µ", "u")) not in by_name:
        raise unknown(Place("--keepout"), "zone", name, by_name)
    return by_name[key]


def mapped(query: FieldQuery, title: str, plane: MapPlane, levels: Sequence[Level]) -> FieldMap:
    found = query.estimate(plane.lifted(plane.grid.centres()))
    zones = find_zones(plane.grid, found.values, levels)
    for doubt in zone_doubts(zones, plane.grid):
        query.warn(doubt)
    return FieldMap(title, query.scene, plane, found, zones)


def plane_files(
    maps: Sequence[FieldMap], unit: str, top: float | None, closed: Level | None
) -> tuple[Files, dict[str, Any]]:
    """Return the arrays, the zones and, for a level plane, Nav2's maps. Also say what they hold."""
    first, plane = maps[0], maps[0].plane
    grid, (values, errors, flags) = plane.grid, first.found
    arrays = {"field.npy": values, "errors.npy": errors, "flags.npy": flags}
    files: Files = {"zones.geojson": _geojson(first, unit)} if first.zones else {}
    if plane.axis == "z":
        top = top or float(np.quantile(values, 0.9)) or float(values.max()) or 1.0
        cost = cost_mask(values, Thresholds(0.0, top, unit)).clip(0)  # The truth has no unknown.
        files |= _nav2("field.yaml", grid, cost)
        if closed:
            files |= _nav2("keepout.yaml", grid, OCCUPIED * (values >= closed.rate))
    result = {
        "shape": grid.shape,
        "max": float(values.max()),
        "unit": unit,
        "origin": grid.origin,
        "resolution": grid.resolution,
        "axes": plane.axes,
        "upper": top if plane.axis == "z" else None,
        "zones": [zone.facts() for zone in first.zones],
    }
    for other in maps[1:]:
        change = other.found.values - values
        arrays |= {"other.npy": other.found.values, "difference.npy": change}
        files |= {"other_zones.geojson": _geojson(other, unit)} if other.zones else {}
        result["compare"] = {
            "max": float(other.found.values.max()),
            "zones": [zone.facts() for zone in other.zones],
            "difference": [float(change.min()), float(change.max())],
        }
    return files | {name: _npy(array) for name, array in arrays.items()}, result


def volume_file(
    queries: Sequence[FieldQuery], plane: MapPlane, heights: Floats
) -> tuple[bytes, float]:
    """Return a volume as VTK's image data, and its highest value."""
    grid = plane.grid
    points = np.empty((len(heights), *grid.shape, 3))
    points[..., :2], points[..., 2] = grid.centres(), heights[:, None, None]
    first, *others = (query.estimate(points) for query in queries)
    arrays = {"rate": first.values, "error": first.errors, "flags": first.flags}
    for other in others:
        arrays |= {"other": other.values, "difference": other.values - first.values}
    return to_vti(grid, heights, arrays, LABELS[queries[0].quantity]), float(first.values.max())


def report_files(
    maps: Sequence[FieldMap], quantity: str, inputs: PageTable, warnings: list[str]
) -> Files:
    picture = map_picture(maps, LABELS[quantity])
    page = map_page(maps, picture, LABELS[quantity], inputs, warnings)
    return {"field.png": picture, "report.html": page.html()}


def _geojson(shown: FieldMap, unit: str) -> str:
    where, axes = shown.scene.georeference, shown.plane.axes
    if where and axes == "xy":
        return to_geojson(shown.zones, unit, "WGS 84", functools.partial(world_to_degrees, where))
    return to_geojson(shown.zones, unit, f"the world's {axes[0]} and {axes[1]}, in m", np.asarray)


def _nav2(name: str, grid: Grid, cost: np.ndarray) -> Files:
    return {path.name: content for path, content in nav2_map_files(Path(name), grid, cost).items()}


def _npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
