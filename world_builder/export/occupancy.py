"""A site's Nav2 map, as the shades that map savers write. Rows go up in y, as on a `Grid`."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid, map_server_files
from world_builder.site.outlines import footprint
from world_builder.site.records import Item, PlaneGeometry, Site
from world_builder.site.sdf import world_sdf

OCCUPIED, UNKNOWN, FREE = 0, 205, 254
MAX_CELLS = 100_000_000
_SIDE = 2000  # cells

Shades = NDArray[np.uint8]


def cell_size(span: float, finest: float) -> float:
    """Return `finest`, or the round size that puts about 2,000 cells along a longer span. In m."""
    return max(finest, float(f"{span / _SIDE:.2g}"))


def to_png(shades: Shades) -> bytes:
    """Return the image for a `MapLayout`'s base."""
    return bytes(cv2.imencode(".png", shades[::-1])[1])


def draw_map(site: Site, folder: Path) -> Shades:
    """Return the map. `folder` holds the site's files."""
    grid, (low, high) = site.map.grid, site.map.heights
    shades, others = _base(site), []
    for item in (item for item in site.items if item.mapped):
        rest = []
        for solid in item.solids:
            if isinstance(solid.shape, PlaneGeometry) or not (solid.collides or solid.material):
                continue
            if (outline := footprint(item, solid)) is None:
                rest.append(replace(solid, material=None, collides=True, visible=False))
            elif outline.bottom < high and outline.top > low:
                window, inside = outline.cells(grid)
                shades[window][inside] = OCCUPIED
        if rest or item.model:
            others.append(replace(item, solids=tuple(rest), sources=()))
    if others:
        shades[traced(site, others, folder)] = OCCUPIED
    return shades


def _base(site: Site) -> Shades:
    shape, name = site.map.grid.shape, site.map.base
    if shape[0] * shape[1] > MAX_CELLS:
        cause = f"the map has {shape[1]:,} × {shape[0]:,} cells, over the limit of {MAX_CELLS:,}"
        raise InputError(None, cause)
    if name is None:
        return np.full(shape, FREE, np.uint8)
    image = cv2.imdecode(np.frombuffer(site.files[name] or b"\0", np.uint8), cv2.IMREAD_GRAYSCALE)
    if image is None or image.shape != shape:
        raise InputError(Place(name), f"this is no image of {shape[1]} × {shape[0]} pixels")
    return np.ascontiguousarray(image[::-1])


def traced(site: Site, items: list[Item], folder: Path) -> NDArray[np.bool_]:
    """Find meshes, models and tilted shapes with the ray kernel, which is slow to load."""
    from gazebo_radiation import load_scene
    from gazebo_radiation.scene.floor_plan import floor_plan

    path = folder / ".obstacles.sdf"
    path.write_text(world_sdf(replace(site, items=tuple(items), sources=())), encoding="utf-8")
    taken = floor_plan(load_scene(path), site.map.grid, *site.map.heights)
    path.unlink()
    return taken


def map_files(grid: Grid, shades: Shades) -> dict[str, bytes]:
    """Return map.yaml and map.pgm, for the map server."""
    files = map_server_files(Path("map.yaml"), grid, shades, "trinary", 0.65, 0.196)
    return {path.name: content for path, content in files.items()}
