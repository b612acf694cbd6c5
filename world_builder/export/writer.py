"""From a site to a self-contained folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from radiation_core.errors import InputError, Place
from world_builder.export.inventory import inventory_csv
from world_builder.export.occupancy import draw_map, map_files
from world_builder.export.preview import preview_png
from world_builder.site import file_format
from world_builder.site.folders import check_replaceable, replacing, write_files
from world_builder.site.records import MeshGeometry, Site
from world_builder.site.sdf import group_items, world_sdf

MAX_SOLIDS = 100_000
WORLD = "world.sdf"
_ALWAYS = (WORLD, file_format.NAME, "map.yaml", "map.pgm", "preview.png", "inventory.csv")


class Written(NamedTuple):
    """The world file, and the number of Gazebo models in it."""

    world: Path
    models: int


def check_output(folder: Path) -> list[str]:
    """Refuse a folder that `write_world` may not replace, or name the files that it wrote there."""
    check_replaceable(folder)
    if not folder.exists() or not any(folder.iterdir()):
        return []
    try:
        return [*_ALWAYS, *file_format.listed_files(folder)]
    except InputError as error:
        raise InputError(error.place, f"{error.cause}. Choose a new or empty folder.") from None


def write_world(site: Site, folder: Path | str, inputs: Iterable[Path] = ()) -> Written:
    """Write the world, its site and files, a Nav2 map, a preview and an inventory.

    An earlier world in the folder is replaced whole or not at all, and other files there are kept.
    The settings of materials and sources are not checked here: see `checks.Checker`.

    Args:
        inputs: The files that the site was made from, none of which may be replaced.
    """
    folder = Path(folder)
    _check(site)
    with replacing(folder, check_output(folder), inputs) as new:
        texts = {
            WORLD: world_sdf(site),
            file_format.NAME: file_format.site_json(site),
            "inventory.csv": inventory_csv(site),
        }
        encoded = {name: text.encode(errors="replace") for name, text in texts.items()}
        write_files(new, site.files | encoded)
        shades = draw_map(site, new)
        write_files(new, map_files(site.map.grid, shades))
        write_files(new, {"preview.png": preview_png(site, shades, new)})
    return Written(folder / WORLD, len(group_items(site.items)))


def _check(site: Site) -> None:
    solids = [solid for item in site.items for solid in item.solids]
    if len(solids) > MAX_SOLIDS:
        raise InputError(None, f"{len(solids):,} solids are more than the limit of {MAX_SOLIDS:,}")
    for name in site.files:
        if name in _ALWAYS or not file_format.is_inside(name):
            raise InputError(Place(name), "a site's file cannot have this name")
    used = {site.map.base, *(item.model for item in site.items), *(s.texture for s in solids)}
    used |= {solid.shape.file for solid in solids if isinstance(solid.shape, MeshGeometry)}
    if missing := sorted(name for name in used if name and name not in site.files):
        raise InputError(Place(missing[0]), "the site uses this file, and does not hold it")
