"""A picture of a site from above: its map, its items in their colours, and its sources."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from radiation_core.transforms import apply, from_xyz_rpy
from world_builder.export.occupancy import FREE, OCCUPIED, Shades, traced
from world_builder.site.outlines import footprint
from world_builder.site.poses import compose
from world_builder.site.records import GREY, CylinderGeometry, Pose, Site, SiteSolid

_STOREY = 2.5  # m under its cut, that a cutaway shows
_HEAD = 2.0  # m
_LONGER_SIDE = 1000  # pixels
_INK, _SOURCE, _START, _GOAL = (40, 40, 40), (200, 0, 220), (40, 150, 0), (200, 90, 0)  # BGR


def preview_png(site: Site, shades: Shades, folder: Path) -> bytes:
    """Return a cutaway of each storey, the lowest last."""
    floors = sorted(
        {item.pose[2] for item in site.items if item.kind == "wall" and not item.mapped}
    )
    if len(floors) < 2 or all(item.kind != "roof" for item in site.items):
        return _png(_cutaway(site, shades))
    walls = [item for item in site.items if item.kind == "wall"]
    cuts = [
        min(low + _STOREY, high - 0.01)
        for low, high in zip(floors, [*floors[1:], math.inf], strict=True)
    ]
    pictures = [_cutaway(site, shades, cuts[0])]
    for floor, cut in zip(floors[1:], cuts[1:], strict=True):
        above = replace(site, map=replace(site.map, heights=(floor + 0.02, floor + 0.5)))
        own = np.where(traced(above, walls, folder), OCCUPIED, FREE).astype(np.uint8)
        pictures.insert(0, _cutaway(site, own, cut))
    return _png(np.vstack(pictures))


def _png(image: np.ndarray) -> bytes:
    return bytes(cv2.imencode(".png", image)[1])


def _cutaway(site: Site, shades: Shades, cut: float | None = None) -> np.ndarray:
    """Draw a storey from above, with what is over a height cut away.

    By default that is the ground floor, with all of its stacks and sources.
    """
    low, high = (-math.inf, _HEAD) if cut is None else (cut - _STOREY, cut)
    grid = site.map.grid
    (rows, columns), zoom = grid.shape, _LONGER_SIDE / max(grid.shape)
    size = max(round(columns * zoom), 1), max(round(rows * zoom), 1)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_NEAREST
    grey = cv2.flip(cv2.resize(shades, size, interpolation=method), 0)
    image = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    per_metre, (left, _, _, top) = zoom / grid.resolution, grid.extent

    def pixel(x: float, y: float) -> tuple[int, int]:
        column, row = (x - left) * per_metre, (top - y) * per_metre
        return int(min(max(column, -1e6), 1e6)), int(min(max(row, -1e6), 1e6))

    has_roof = any(item.kind == "roof" for item in site.items)
    outlines = [
        (outline, solid.colour or GREY)
        for item in site.items
        for solid in item.solids
        if item.mapped and (solid.visible or item.id) and (outline := footprint(item, solid))
        if outline.top > low
        and (outline.bottom < high or (item.id and cut is None and not has_roof))
        if solid.name != "above" or item.kind not in ("door", "window", "duct")
    ]
    for item in (item for item in site.items if item.kind == "pipe"):
        for solid in item.solids:
            _draw_pipe(
                image,
                compose(item.pose, solid.pose),
                solid,
                pixel,
                per_metre,
                (low, math.inf if cut is None else cut),
            )
    for outline, colour in sorted(outlines, key=lambda pair: pair[0].top):
        fill, centre = [255 * share for share in colour[2::-1]], pixel(outline.x, outline.y)
        sides = [min(2 * half * per_metre, 1e6) for half in outline.halves]
        if len(sides) == 1:
            cv2.circle(image, centre, round(sides[0] / 2), fill, cv2.FILLED)
            cv2.circle(image, centre, round(sides[0] / 2), _INK)
        else:
            corners = cv2.boxPoints((centre, sides, -np.degrees(outline.yaw)))
            cv2.fillConvexPoly(image, np.rint(corners).astype(np.int32), fill)
    places = [source.pose for source in site.sources]
    places += [
        compose(item.pose, s.pose)
        for item in site.items
        for s in item.sources
        if item.kind != "pipe"
    ]
    places += [
        compose(item.pose, solid.pose)
        for item in site.items
        if item.kind == "pipe" and item.sources
        for solid in item.solids
    ]
    for x, y, *_ in (each for each in places if cut is None or low < each[2] < high):
        cv2.drawMarker(image, pixel(x, y), _SOURCE, cv2.MARKER_TILTED_CROSS, 12, 2)
    if site.start:
        cv2.circle(image, pixel(*site.start[:2]), 7, _START, cv2.FILLED)
    if site.goal:
        cv2.circle(image, pixel(*site.goal[:2]), 7, _GOAL, 2)
    return image


def _draw_pipe(
    image: np.ndarray,
    pose: Pose,
    solid: SiteSolid,
    pixel: Callable[[float, float], tuple[int, int]],
    per_metre: float,
    heights: tuple[float, float],
) -> None:
    if isinstance(shape := solid.shape, CylinderGeometry):
        ends = apply(from_xyz_rpy(*pose), np.outer((-0.5, 0.5), (0, 0, shape.length)))
        if ends[:, 2].max() > heights[0] and ends[:, 2].min() < heights[1]:
            fill = [255 * share for share in (solid.colour or GREY)[2::-1]]
            width = min(max(round(2 * shape.radius * per_metre), 2), 200)
            cv2.line(image, pixel(*ends[0, :2]), pixel(*ends[1, :2]), fill, width)
