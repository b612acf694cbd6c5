"""Zones that a robot must keep out of, and the way out for one that is inside."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid

_STEP = 0.05  # m between the points of a trail
_LONGEST_TRAIL = 2000  # points
_JUMP = 2.0  # m. The robot was carried or found anew, and has not driven this stretch.
_CLOCK_RESET = 1.0  # s
_PLANNER_SLACK = 0.75  # cells. NavFn's paths run half a cell off on each axis, into closed cells.


class Trail:
    """The last 100 m or so that a robot has driven, oldest point first."""

    def __init__(self) -> None:
        self.points: deque[tuple[float, float]] = deque(maxlen=_LONGEST_TRAIL)
        self._time = -math.inf

    def add(self, time: float, x: float, y: float) -> bool:
        """Note where the robot was at `time`, and return whether that moved it."""
        if self._time - _CLOCK_RESET < time < self._time:
            return False
        self._time = time
        last = self.points[-1] if self.points else (math.inf, math.inf)
        distance = math.dist(last, (x, y))
        if distance > _JUMP:
            self.points.clear()
            self.points.append((x, y))
        elif distance > 0:
            if len(self.points) > 1 and math.dist(self.points[-2], last) < _STEP / 2:
                self.points.pop()  # The newest point follows the robot until it is a step away.
            steps = np.linspace(last, (x, y), math.ceil(distance / _STEP) + 1)[1:]
            self.points.extend((px, py) for px, py in steps.tolist())
        return distance > 0


def lethal_cells(
    grid: Grid, hot: NDArray[np.bool_], robot_radius: float, trails: Iterable[Trail]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return the cells that are closed to a robot's centre, and those opened as a way out.

    Nav2 does not inflate a filter's cells, so `hot` is grown here. A robot inside gets the way by
    which it came, as that is known to be drivable. With no such way, its whole zone is opened.
    """
    zone = _grown(hot, robot_radius / grid.resolution + _PLANNER_SLACK)
    opened = np.zeros_like(zone)
    for trail in trails:
        points = np.array(trail.points).reshape(-1, 2)
        inside = grid.contains(points)
        inside[inside] = zone[grid.cell_of(points[inside])]
        if inside.size == 0 or not inside[-1]:
            continue
        if inside.all():
            opened |= _connected(zone, grid.cell_of(points[-1]))
            continue
        way = points[np.flatnonzero(~inside)[-1] :]
        width = max(robot_radius, _STEP) + grid.resolution
        # What the robot has already backed out of closes behind it.
        nearby = np.flatnonzero(np.linalg.norm(way - way[-1], axis=1) <= _STEP)
        for x, y in [*way[: nearby[0] + 1].tolist(), way[-1].tolist()]:
            rows, columns = grid.window(x, y, width)
            centres = grid.centre_of(*np.ogrid[rows, columns])
            opened[rows, columns] |= np.linalg.norm(centres - (x, y), axis=-1) <= width
    return zone & ~opened, zone & opened


def _grown(hot: NDArray[np.bool_], cells: float) -> NDArray[np.bool_]:
    """Return the cells of which some point is less than `cells` from some point of a hot one."""
    from scipy import ndimage  # Slow to import, and most users never need it.

    zone = hot.copy()
    rows, columns = np.flatnonzero(hot.any(axis=1)), np.flatnonzero(hot.any(axis=0))
    if rows.size and cells > 0:
        margin = math.ceil(cells) + 1
        box = tuple(slice(max(i[0] - margin, 0), i[-1] + margin + 1) for i in (rows, columns))
        # The gap between two cells is the distance between their middles, less one on each axis.
        touching = ndimage.binary_dilation(hot[box], np.ones((3, 3), dtype=np.bool_))
        zone[box] = ndimage.distance_transform_edt(~touching) < cells
    return zone


def _connected(
    zone: NDArray[np.bool_], cell: tuple[NDArray[np.intp], NDArray[np.intp]]
) -> NDArray[np.bool_]:
    from scipy import ndimage

    labels, _ = ndimage.label(zone, np.ones((3, 3)))
    return np.asarray(labels == labels[cell])
