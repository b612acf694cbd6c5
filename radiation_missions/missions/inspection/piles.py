"""Piles on an occupancy map, and the way round each."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.grid import OCCUPIED, Grid
from radiation_core.transforms import Floats

SPACING = 0.05
"""In m, between the points of a ring."""

_CLOSED = 0.6  # m. A narrower gap is part of the pile.
_OUTER_WALL = 0.15  # m. What reaches no further into the room is wall.
_THINNEST = 0.2  # m. What is thinner is a partition or a post.
_SMOOTHING = 0.15  # m


class Pile(NamedTuple):
    """Its outline (n, 2), anticlockwise, in m."""

    outline: Floats

    @property
    def hull(self) -> Floats:
        return self.outline[
            cv2.convexHull(self.outline.astype(np.float32), returnPoints=False)[:, 0]
        ]

    def holds(self, point: Floats) -> bool:
        x, y = point[:2].tolist()
        return bool(
            cv2.pointPolygonTest(self.outline.astype(np.float32), (x, y), True) > -_THINNEST
        )


def find_piles(grid: Grid, occupancy: NDArray[np.int8], area: NDArray[np.bool_]) -> list[Pile]:
    """Return what stands in the `area`, free or against a wall.

    The room is the hull of the free cells, so its walls lie outside. The inner corner of an
    L-shaped room is taken for a pile, and costs a look.
    """
    free = (occupancy == 0).view(np.uint8)
    if not free.any():
        return []
    room = cv2.fillConvexPoly(np.zeros_like(free), cv2.convexHull(cv2.findNonZero(free)), 1)
    room = cv2.erode(room, _disc(grid, 2 * _OUTER_WALL), borderValue=0)
    blocked = cv2.morphologyEx(room & ~free & area, cv2.MORPH_CLOSE, _disc(grid, _CLOSED))
    blocked = cv2.morphologyEx(blocked & room, cv2.MORPH_OPEN, _disc(grid, _THINNEST))
    is_hit = cv2.dilate((occupancy >= OCCUPIED).view(np.uint8), np.ones((3, 3), np.uint8))
    outlines = cv2.findContours(blocked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    # A patch that is merely unknown has no surface.
    return [
        Pile(grid.centre_of(cells[:, 0, 1], cells[:, 0, 0]))
        for cells in outlines
        if is_hit[cells[:, 0, 1], cells[:, 0, 0]].mean() > 0.1
    ]


def ring(pile: Pile, distance: float) -> Floats:
    """Return the closed, anticlockwise way (n, 2) at a distance from a pile."""
    reach = distance + 4 * SPACING
    grid = Grid.covering(
        pile.outline.min(axis=0) - reach, pile.outline.max(axis=0) + reach, SPACING
    )
    cells = np.column_stack(grid.cell_of(pile.outline)[::-1]).astype(np.int32)
    outside = cv2.fillPoly(np.ones(grid.shape, np.uint8), [cells], 0)
    near = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * SPACING
    # Both outlines run through the middles of cells that are inside them.
    within = (near < distance + 1.25 * SPACING).view(np.uint8)
    edge = max(cv2.findContours(within, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    points = grid.centre_of(edge[::-1, 0, 1], edge[::-1, 0, 0])
    points = ndimage.gaussian_filter1d(points, _SMOOTHING / SPACING, axis=0, mode="wrap")
    along = np.cumsum(np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1))
    even = np.linspace(0, along[-1], round(along[-1] / SPACING), endpoint=False)
    return np.column_stack([np.interp(even, along, axis, period=along[-1]) for axis in points.T])


def _disc(grid: Grid, width: float) -> NDArray[np.uint8]:
    cells = max(round(width / grid.resolution) - 1, 1) | 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (cells, cells))
