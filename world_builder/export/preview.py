"""A picture of a site from above: its map, its items in their colours, and its sources."""

import cv2
import numpy as np

from world_builder.export.occupancy import Shades
from world_builder.site.outlines import footprint
from world_builder.site.poses import compose
from world_builder.site.records import GREY, Site

_LONGER_SIDE = 1000  # pixels
_INK, _SOURCE, _START, _GOAL = (40, 40, 40), (200, 0, 220), (40, 150, 0), (200, 90, 0)  # BGR


def preview_png(site: Site, shades: Shades) -> bytes:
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

    outlines = [
        (outline, solid.colour or GREY)
        for item in site.items
        for solid in item.solids
        if item.mapped and (solid.visible or item.id) and (outline := footprint(item, solid))
    ]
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
    places += [compose(item.pose, source.pose) for item in site.items for source in item.sources]
    for x, y, *_ in places:
        cv2.drawMarker(image, pixel(x, y), _SOURCE, cv2.MARKER_TILTED_CROSS, 12, 2)
    if site.start:
        cv2.circle(image, pixel(*site.start[:2]), 7, _START, cv2.FILLED)
    if site.goal:
        cv2.circle(image, pixel(*site.goal[:2]), 7, _GOAL, 2)
    return bytes(cv2.imencode(".png", image)[1])
