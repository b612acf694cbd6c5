"""The dose that a robot would take on going home over the ground that it has driven."""

import itertools
import math
from typing import NamedTuple

Point = tuple[float, float]

_STEP = 0.25  # m between marks. Marks that are nearer than this have no wall between them.


class _Waypoint(NamedTuple):
    point: Point
    rate: float
    dose: float  # from here to home


class WayBack:
    """Marks the robot's track, and cuts out its loops. Rates are doses a second.

    Args:
        home: If the robot starts elsewhere, that stretch is taken as straight, at the first rate.
        speed: On the way back, in m/s.
    """

    def __init__(self, home: Point, speed: float) -> None:
        self._speed = speed
        self._last = _Waypoint(home, 0.0, 0.0)
        self._marks = {_cell(home): self._last}

    def follow(self, point: Point, rate: float) -> float:
        """Note where the robot is and what it reads, and return the dose from there to home."""
        column, row = cell = _cell(point)
        around = itertools.product(range(column - 1, column + 2), range(row - 1, row + 2))
        marks = [self._marks[key] for key in around if key in self._marks]
        dose = min(
            mark.dose + max(rate, mark.rate) * math.dist(point, mark.point) / self._speed
            for mark in [self._last, *(m for m in marks if math.dist(point, m.point) < _STEP)]
        )
        if math.dist(point, self._last.point) >= _STEP:
            self._last = _Waypoint(point, rate, dose)
            if cell not in self._marks or dose < self._marks[cell].dose:
                self._marks[cell] = self._last
        return dose


def _cell(point: Point) -> tuple[int, int]:
    return math.floor(point[0] / _STEP), math.floor(point[1] / _STEP)
