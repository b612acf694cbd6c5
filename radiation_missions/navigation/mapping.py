"""An occupancy map from a lidar's scans, for a robot that knows its pose in a world at rest."""

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_core.transforms import Floats, apply
from radiation_missions.robot.records import Pose2D, Scan

_JOINED = 0.25  # m. Neighbouring hits that are this close lie on one surface.
_DEPTH = 0.01  # m. A hit is put this far into the surface, which often lies on a cell's edge.
_SLIVER = 0.35  # m
_FRACTION_BITS = 8
_VALUES = np.array([UNKNOWN, 0, OCCUPIED], dtype=np.int8)


class Mapper:
    """Marks what the beams crossed as free and what they hit as occupied, which it stays.

    Attributes:
        occupancy: -1, 0 or 100 for each cell. Each scan puts a new array here.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.occupancy: NDArray[np.int8] = np.full(grid.shape, UNKNOWN, dtype=np.int8)

    def add(self, pose: Pose2D, scan: Scan) -> None:
        lidar = apply(pose.matrix(), (*scan.origin, 0.0))[:2]
        bearings = pose.yaw + scan.bearings
        beams = np.column_stack([np.cos(bearings), np.sin(bearings)])
        is_hit = np.isfinite(scan.ranges) & (scan.ranges > 0)
        # NaN or -inf is a beam that tells nothing. +inf met nothing within its reach.
        ranges = np.nan_to_num(scan.ranges, nan=0.0, neginf=0.0, posinf=scan.reach)
        # The wedge between two beams is free as far as the shorter of them.
        clear = np.minimum(ranges[:-1], ranges[1:])[:, None]
        outline = np.stack([clear * beams[:-1], clear * beams[1:]], axis=1).reshape(-1, 2)
        seen = np.zeros(self.grid.shape, dtype=np.uint8)
        corners = self._pixels(np.vstack([[0, 0], outline]) + lidar)
        cv2.fillPoly(seen, [corners], 1, shift=_FRACTION_BITS)

        hits = (ranges[:, None] + _DEPTH) * beams + lidar
        gaps = np.linalg.norm(np.diff(hits, axis=0), axis=1)
        joined = is_hit[:-1] & is_hit[1:] & (gaps < _JOINED)
        cells = np.floor((hits - self.grid.origin) / self.grid.resolution).astype(np.int32)
        if joined.any():
            cv2.polylines(seen, np.stack([cells[:-1], cells[1:]], axis=1)[joined], False, 2)
        seen[self.grid.cell_of(hits[is_hit & self.grid.contains(hits)])] = 2

        self.occupancy = np.maximum(self.occupancy, _VALUES[seen])

    def mark(self, points: Floats) -> None:
        """Add obstacles (n, 2 or 3) that another sensor has seen."""
        self.occupancy = self.occupancy.copy()
        self.occupancy[self.grid.cell_of(points[self.grid.contains(points)])] = OCCUPIED

    def _pixels(self, points: Floats) -> NDArray[np.int32]:
        cells = (points - self.grid.origin) / self.grid.resolution - 0.5
        return np.rint(cells * 2**_FRACTION_BITS).astype(np.int32)


def frontiers(grid: Grid, occupancy: NDArray[np.int8], least: float) -> NDArray[np.bool_]:
    """Mark the free cells beside unknown ones, in stretches of `least` m or more."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    edge = cv2.dilate((occupancy == UNKNOWN).view(np.uint8), cross) & (occupancy == 0)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(edge, connectivity=8)
    spans = np.hypot(statistics[:, cv2.CC_STAT_WIDTH], statistics[:, cv2.CC_STAT_HEIGHT])
    return (spans * grid.resolution >= least)[labels] & (edge > 0)


def pockets(grid: Grid, occupancy: NDArray[np.int8]) -> tuple[NDArray[np.int32], Floats]:
    """Number the unknown regions from 1, with a rim of cells around each. Also return their m².

    Slivers, such as the inside of a wall, neither count nor join two regions.
    """
    square = np.ones((round(_SLIVER / grid.resolution) | 1,) * 2, dtype=np.uint8)
    wide = cv2.morphologyEx((occupancy == UNKNOWN).view(np.uint8), cv2.MORPH_OPEN, square)
    _, labels = cv2.connectedComponents(cv2.dilate(wide, np.ones((3, 3), dtype=np.uint8)))
    return labels, np.bincount(labels.ravel(), wide.ravel()).astype(float) * grid.resolution**2
