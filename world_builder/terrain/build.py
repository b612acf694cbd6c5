"""From elevations and a recipe to a site."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gazebo_radiation.geometry.meshes.terrain import close_ground
from radiation_core.errors import InputError, Place, unknown
from radiation_core.grid import Grid
from world_builder.export.occupancy import FREE, OCCUPIED, Shades, cell_size, to_png
from world_builder.recipe import world_settings
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.site.meshes import Triangles, to_obj
from world_builder.site.records import Item, MapLayout, MeshGeometry, Site, SiteSolid, TagText
from world_builder.terrain import clouds, rasters
from world_builder.terrain.formats import CLOUDS, format_of
from world_builder.terrain.geography import read_crs
from world_builder.terrain.ground import Ground, fill_holes
from world_builder.terrain.scatter import THING_KEYS, Scatterer, on_ground

_IMAGE_KEYS, _MEASURED_KEYS = ("scale", "height"), ("crs", "unit", "surface")
_OWN_KEYS = ("resolution", "material", "steepest", "trees", "rocks", "sources")
_KEYS = (*world_settings.KEYS, *_IMAGE_KEYS, *_MEASURED_KEYS, *_OWN_KEYS)
_DEPTH = 10.0  # m of ground below its lowest point
_MAP_CELL = 0.1  # m
_MESH, _TEXTURE, _MAP = "meshes/ground.obj", "textures/ground.png", "textures/map_base.png"


def build_terrain(
    path: Path | str, recipe: Path | str | None = None, seed: int = 0
) -> world_settings.Built:
    """Read a DEM, a grey image or a point cloud. The origin is on the ground, in its middle.

    Raises:
        InputError: A file is wrong. The message names it, the place and the cause.
    """
    path, files = Path(path), dict[str, bytes]()
    given = world_settings.read_recipe(recipe, _KEYS, path)
    with Checker(files, world_settings.date_of(given)) as checker:
        soil: TagText = checker.material(given) if "material" in given else {"name": "soil"}
        ground = _levelled(_read(path, given), given, Place(str(path)), checker.warnings)
        ends = [on_ground(given, key, ground, 3)[:2] for key in ("start", "goal") if key in given]
        scatterer = Scatterer(ground, seed, ends, checker)
        trees = scatterer.trees(given.section("trees", THING_KEYS))
        rocks = scatterer.rocks(given.section("rocks", THING_KEYS), files)
        sources = scatterer.sources(given)
    steepest = given.angle("steepest") if "steepest" in given else math.radians(20)
    grid, shades = _map(ground, steepest, scatterer.obstacles)
    files |= {_MESH: to_obj(_mesh(ground), smooth=True), _TEXTURE: _texture(ground)}
    files[_MAP] = to_png(shades)
    solid = SiteSolid(
        "soil", MeshGeometry(_MESH), material=soil, colour=(1.0,) * 4, texture=_TEXTURE
    )
    items = (Item("ground", "ground", solids=(solid,), mapped=False), *trees, *rocks)
    site = Site(path.stem, MapLayout(grid, base=_MAP), items, tuple(sources), files)
    site = replace(world_settings.described(site, given), origin=ground.origin)
    return world_settings.Built(site, [path, *([Path(recipe)] if recipe else [])], checker.warnings)


def _read(path: Path, given: Section) -> Ground:
    kind = format_of(path)
    resolution = given.length("resolution") if "resolution" in given else None
    is_cloud = kind in CLOUDS
    is_image = kind == "image" or (kind == "dem" and "scale" in given)
    wrong = _MEASURED_KEYS if is_image else (*_IMAGE_KEYS, *(() if is_cloud else ("surface",)))
    for key in filter(given.__contains__, wrong):
        raise given.error(key, f"does not apply to {path.name}")
    if is_image:
        if not all(key in given for key in _IMAGE_KEYS):
            cause = "an image needs a recipe with 'scale', the m between pixels, and 'height'"
            raise InputError(given.place, f"{cause}, the m from black to white")
        return rasters.read_image(path, given.length("scale"), given.length("height"), resolution)
    crs = read_crs(given.text("crs"), given["crs"].place) if "crs" in given else None
    unit = world_settings.unit_of(given)
    if not is_cloud:
        return rasters.read_dem(path, resolution, crs, unit)
    if (surface := given.text("surface", "auto")) not in clouds.SURFACES:
        raise unknown(given["surface"].place, "surface", surface, clouds.SURFACES)
    return clouds.read_cloud(path, resolution, crs, unit, surface)


def _levelled(ground: Ground, given: Section, place: Place, warnings: list[str]) -> Ground:
    """Fill the holes, and move the middle to z = 0, keeping its elevation."""
    heights = np.where(np.isfinite(ground.heights), ground.heights, np.nan)
    if (missing := np.isnan(heights).mean()) > 0.99:
        cause = "under 1% of its area has heights. Remove stray points, or raise the 'resolution'."
        raise InputError(place, cause)
    if (span := np.nanmax(heights) - np.nanmin(heights)) > 9000:
        cause = f"its heights span {span:,.0f} m. Does a value such as -9999 stand for no data?"
        raise InputError(place, cause)
    if missing:
        warnings.append(
            f"{place}: {100 * missing:.2g}% of the ground had no height, and was filled"
        )
    ground = replace(ground, heights=fill_holes(heights))
    middle, origin = float(ground.at(np.zeros(2))[0]), ground.origin
    if origin and "origin" in given:
        raise given.error("origin", "is not needed: the data have their own place on the Earth")
    origin = (
        replace(origin, elevation=round(middle, 4)) if origin else world_settings.origin_of(given)
    )
    return Ground((ground.heights - middle).round(4), ground.spacing, origin)


def _mesh(ground: Ground) -> Triangles:
    closed = close_ground(ground.points()[::-1], float(ground.heights.min()) - _DEPTH)
    uvs = (closed.vertices[:, :2] / ground.half + 1) / 2
    return Triangles(closed.vertices, closed.faces.astype(np.intp), uvs)


def _texture(ground: Ground) -> bytes:
    """Paint grass, with bare earth where it is steep, and a grain for cameras to track."""
    slopes = np.hypot(*np.gradient(ground.heights, ground.spacing))[::-1]
    rng, size = np.random.default_rng(0), (512, 512)
    patches = cv2.resize(rng.normal(0, 0.15, (24, 24)), size, interpolation=cv2.INTER_CUBIC)
    bare = (cv2.resize(slopes, size) * 2 + patches).clip(0, 1)[..., None]
    colours = (1 - bare) * (62, 122, 92) + bare * (88, 118, 138) + rng.normal(0, 4, (*size, 1))
    return bytes(cv2.imencode(".png", colours.astype(np.uint8))[1])


def _map(
    ground: Ground, steepest: float, obstacles: list[tuple[float, float, float]]
) -> tuple[Grid, Shades]:
    """Mark the slopes that are too steep, the trunks and rocks, and the ground's edge."""
    cell = cell_size(2 * ground.half.max(), _MAP_CELL)
    grid = Grid.covering(-ground.half, ground.half, cell)
    centres = grid.centres()
    taken = np.pad(ground.at(centres[1:-1, 1:-1])[1] > steepest, 1, constant_values=True)
    for x, y, radius in obstacles:
        window = grid.window(x, y, radius)
        gaps = (np.abs(centres[window] - (x, y)) - cell / 2).clip(0)
        taken[window] |= np.linalg.norm(gaps, axis=-1) < radius
    return grid, np.where(taken, OCCUPIED, FREE).astype(np.uint8)
