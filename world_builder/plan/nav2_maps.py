"""A Nav2 or SLAM map as a plan."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import unknown
from radiation_core.yaml_files import read_yaml
from world_builder.plan.pictures import read_picture
from world_builder.plan.sheet import Sheet
from world_builder.recipe.entries import Section
from world_builder.site.poses import at

_MODES = ("trinary", "scale", "raw")


class Nav2Map(NamedTuple):
    """The masks are of the `image`, whose first row is at the top."""

    image: Path
    sheet: Sheet
    occupied: NDArray[np.bool_]
    unknown: NDArray[np.bool_]


def read_nav2_map(path: Path) -> Nav2Map:
    """Read a map's YAML file and image. What is neither free nor occupied counts as unknown."""
    given = Section(read_yaml(path), "a Nav2 map", None)
    picture = read_picture(path.parent / given.text("image"))
    x, y, yaw = given.numbers("origin", 3)
    sheet = Sheet(at(x, y, yaw=yaw), given.length("resolution"), picture.pixels.shape[:2])
    if (mode := given.text("mode", "trinary").lower()) not in _MODES:
        raise unknown(given["mode"].place, "mode", mode, _MODES)
    if (negate := given.text("negate").lower()) not in ("0", "1", "false", "true"):
        raise given.error("negate", "must be 0 or 1")
    (free,), (occupied,) = given.numbers("free_thresh", 1), given.numbers("occupied_thresh", 1)
    if not 0 <= free <= occupied <= 1:
        raise given.error("free_thresh", "and then 'occupied_thresh' must lie from 0 to 1")
    grey = np.arange(3 * 255 + 1) / 3  # by the sum of red, green and blue
    if mode == "raw":
        shares = np.where(np.rint(grey) <= 100, np.rint(grey) / 100, np.nan)
        is_occupied, is_free = shares >= occupied, shares <= free
    else:
        shares = grey / 255 if negate in ("1", "true") else 1 - grey / 255
        is_occupied, is_free = shares > occupied, shares < free
    red, green, blue, opacity = np.moveaxis(picture.pixels, -1, 0)
    sums, is_opaque = red.astype(np.uint16) + green + blue, opacity == 255
    taken = is_occupied[sums] & is_opaque
    return Nav2Map(picture.path, sheet, taken, ~(taken | is_free[sums] & is_opaque))
