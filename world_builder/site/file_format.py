"""site.json: a site, stored in the folder of its world."""

import dataclasses
import json
from pathlib import Path, PurePosixPath
from typing import Any, get_args

from radiation_core.errors import InputError, Place
from radiation_core.files import open_input, read_text
from radiation_core.grid import Grid
from world_builder.site.records import (
    GeographicOrigin,
    Item,
    MapLayout,
    Site,
    SiteGeometry,
    SiteSolid,
    SiteSource,
)

NAME = "site.json"
FORMAT, VERSION = "gazebo_radiation site", 1
_MAX_BYTES = 256 * 2**20
_SHAPES = {kind.__name__.removesuffix("Geometry").lower(): kind for kind in get_args(SiteGeometry)}
_SHAPE_NAMES = {kind: name for name, kind in _SHAPES.items()}


def site_json(site: Site) -> str:
    """Return the file's text, with an item on each line. Of `site.files` it holds the names."""
    encode = json.JSONEncoder(default=plain_fields, allow_nan=False).encode
    head = {"format": FORMAT, "version": VERSION, **plain_fields(site), "files": sorted(site.files)}
    lines = [f'"{key}": {encode(value)}' for key, value in head.items() if key != "items"]
    items = ",\n".join(map(encode, site.items))
    return "{\n" + ",\n".join([*lines, f'"items": [\n{items}\n]']) + "\n}\n"


def plain_fields(thing: Any) -> Any:
    """Return what differs from the defaults. To change a default is to change the format."""
    if not dataclasses.is_dataclass(thing):
        return thing.item()  # one of numpy's numbers
    known = thing.__dataclass_fields__
    given = {key: value for key, value in vars(thing).items() if value != known[key].default}
    return (
        {"type": _SHAPE_NAMES[type(thing)], **given} if isinstance(thing, SiteGeometry) else given
    )


def read_site(folder: Path | str) -> Site:
    """Read the site of a world that `write_world` wrote, with all its files."""
    folder = Path(folder)
    data = _document(folder)
    try:
        layout, origin = data.pop("map"), data.pop("origin", None)
        return _make(
            Site,
            data,
            map=_make(MapLayout, layout, grid=_make(Grid, layout["grid"])),
            origin=origin and _make(GeographicOrigin, origin),
            items=tuple(map(read_item, data["items"])),
            sources=tuple(_make(SiteSource, source) for source in data.get("sources", ())),
            files={name: _content(folder / name) for name in data["files"]},
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"the file is damaged ({error}). Build the world again."
        raise InputError(Place(str(folder / NAME)), cause) from None


def listed_files(folder: Path) -> list[str]:
    """Name the `files` of the site in a folder, without reading them."""
    return list(_document(folder)["files"])


def is_inside(name: object) -> bool:
    """Tell whether a file's name is a plain relative path, which cannot leave its folder."""
    if not isinstance(name, str) or "\0" in name:
        return False
    path = PurePosixPath(name)
    return name == str(path) != "." and not path.is_absolute() and ".." not in path.parts


def _document(folder: Path) -> dict[str, Any]:
    path = folder / NAME
    place = Place(str(path))
    if not path.is_file():
        raise InputError(Place(str(folder)), f"`gzrad world` did not make this: it has no {NAME}")
    try:
        data = json.loads(read_text(path, _MAX_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(Place(str(path), error.lineno), f"broken JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        data = None
    if not isinstance(data, dict) or data.pop("format", None) != FORMAT:
        raise InputError(place, "`gzrad world` did not write this file")
    if (version := data.pop("version", None)) != VERSION:
        cause = f"this is version {version}, and this gazebo_radiation reads only {VERSION}"
        raise InputError(place, cause)
    if not isinstance(data.get("files"), list) or not all(map(is_inside, data["files"])):
        raise InputError(place, "'files' must list paths inside the folder")
    return data


def _content(path: Path) -> bytes:
    with open_input(path) as file:
        return file.read()


def _make(kind: Any, data: dict[str, Any], /, **parts: Any) -> Any:
    plain = {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
    return kind(**plain | parts)


def read_item(data: dict[str, Any]) -> Item:
    solids = tuple(
        _make(SiteSolid, solid, shape=_make(_SHAPES[solid["shape"].pop("type")], solid["shape"]))
        for solid in data.get("solids", ())
    )
    sources = tuple(_make(SiteSource, source) for source in data.get("sources", ()))
    return _make(Item, data, solids=solids, sources=sources)
