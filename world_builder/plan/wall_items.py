"""The walls of a plan, as items of a site."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from radiation_core.errors import Place
from world_builder.plan import walls
from world_builder.plan.edges import Labels, Mask
from world_builder.plan.legend import Wall
from world_builder.plan.sheet import Sheet
from world_builder.site.meshes import to_obj
from world_builder.site.poses import at
from world_builder.site.records import (
    ORIGIN,
    BoxGeometry,
    Item,
    MapLayout,
    MeshGeometry,
    Pose,
    SiteGeometry,
    SiteSolid,
)
from world_builder.site.sdf import sdf_name


def wall_name(entry: str) -> str:
    return f"{entry}-wall"


def wall_items(
    labels: Labels, entries: Mapping[int, Wall], sheet: Sheet, files: dict[str, bytes], place: Place
) -> tuple[list[Item], Mask]:
    """Return an item for each wall entry that is drawn, and the pixels that block a robot."""
    kept = np.zeros(256, np.uint8)
    kept[list(entries)] = list(entries)
    every = cv2.LUT(labels, kept)
    walls.close_corners(every)
    solids: dict[str, list[SiteSolid]] = {}
    taken = np.zeros(labels.shape, bool)
    for label, wall in entries.items():
        if not (mask := every == label).any():
            continue
        if len(entries) > 1:
            walls.close_corners(mask.view(np.uint8))
        if wall.height > MapLayout.heights[0]:
            taken |= mask
        boxes, intricate = walls.split(mask, place)
        own = solids.setdefault(wall.name, [])
        shapes = [box_over(rectangle, (0, wall.height), sheet) for rectangle in boxes.tolist()]
        if len(intricate):
            file = f"meshes/{sdf_name(wall.name)}_{len(own) + len(shapes) + 1}.obj"
            files[file] = to_obj(walls.prism(intricate, mask, sheet.scale, wall.height))
            shapes.append((MeshGeometry(file), ORIGIN))
        for shape, pose in shapes:
            own.append(SiteSolid(f"part_{len(own) + 1}", shape, pose, wall.material, wall.colour))
    return [
        Item(wall_name(name), "wall", sheet.corner, tuple(own), mapped=False)
        for name, own in solids.items()
    ], taken


def box_over(
    rectangle: Sequence[float], heights: tuple[float, float], sheet: Sheet
) -> tuple[SiteGeometry, Pose]:
    """Return the box over some pixels, between two heights, in the frame of the sheet's corner."""
    (top, left, bottom, right), height = rectangle, heights[1] - heights[0]
    x, y, scale = (left + right) / 2, sheet.shape[0] - (top + bottom) / 2, sheet.scale
    size = (right - left) * scale, (bottom - top) * scale, height
    return BoxGeometry(size), at(x * scale, y * scale, heights[0] + height / 2)
