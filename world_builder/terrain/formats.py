"""Telling what kind of file holds a terrain: by its content, and failing that by its name."""

import re
from pathlib import Path

from PIL import Image

from radiation_core.errors import InputError, Place
from radiation_core.files import open_input

CLOUDS = ("las", "pcd", "ply", "xyz")
_STARTS = {
    "dem": rb"II[*+]\0|MM\0[*+]|\s*(?i:ncols)\s",
    "las": rb"LASF",
    "pcd": rb"# \.PCD|VERSION \.?0?\.\d",
    "ply": rb"ply\s",
    "image": rb"\x89PNG|\xff\xd8\xff|P[25]\s",
}
_SUFFIXES = {
    ".las": "las",
    ".laz": "las",
    ".pcd": "pcd",
    ".ply": "ply",
    ".tif": "dem",
    ".tiff": "dem",
}
_SUFFIXES |= dict.fromkeys([".xyz", ".txt", ".csv"], "xyz")


def format_of(path: Path) -> str:
    """Return `dem`, `image` or one of `CLOUDS`."""
    if not path.is_file():
        raise InputError(Place(str(path)), "there is no such file")
    with open_input(path) as file:
        head, suffix = file.read(64), path.suffix.lower()
    for name, start in _STARTS.items():
        if re.match(start, head):
            return name
    return _SUFFIXES.get(suffix) or ("image" if suffix in Image.registered_extensions() else "dem")
