"""A search as a mission: a strategy names places, and the navigator drives to them."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.grid import OCCUPIED
from radiation_core.pose_history import PoseHistory
from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_layer.inference.source_report import FoundSource
from radiation_missions.missions.search.area import Area
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.robot.records import Command, Observation

Point = tuple[float, float]

_EDGE = 0.3  # m


class Answer(NamedTuple):
    """What a search reports.

    Attributes:
        hiding: The strongest source that could be left in the area, if the method can tell.
        background: The rate that no source explains. One outside a small area adds to it.
    """

    sources: list[FoundSource]
    hiding: float | None = None
    doubts: tuple[str, ...] = ()
    background: float | None = None


class Strategy(Protocol):
    """Decides where to go from readings alone."""

    def add(self, measurement: Measurement) -> None: ...

    def next_goal(self, x: float, y: float, is_there: bool) -> Point | None:
        """Return where the robot at (x, y) is to go, or None once the search is over.

        Args:
            is_there: Whether it has reached the last goal, or has found no way to it.
        """

    def belief(self) -> Floats:
        """Return places (n, 2) where sources may be, each as likely as any other."""

    def answer(self) -> Answer: ...


def without_intervals(x: float, y: float, strength: float) -> FoundSource:
    """Return a source on the ground, from a method that does not say how sure it is."""
    return FoundSource(x, y, 0.0, strength, (x, x), (y, y), (0.0, 0.0), (strength, strength), 1.0)


class Search:
    """Asks the strategy after each reading, and whenever the robot is at its goal.

    Args:
        area: Once the robot is in it, it stays there.
        detector: The name of the one to go by, if the robot has several.
    """

    def __init__(
        self, strategy: Strategy, navigator: Navigator, area: Area, near: float, detector: str = ""
    ) -> None:
        self.done, self._detector = False, detector
        self._strategy, self._navigator, self._near = strategy, navigator, near
        self._poses = PoseHistory()
        self._ahead = area if area.fence.any() else None
        self._goal: Point | None = None

    @property
    def path(self) -> Floats | None:
        return self._navigator.path

    def step(self, observation: Observation) -> Command:
        pose, navigator = observation.pose, self._navigator
        self._poses.add("map", "robot", observation.time, pose.matrix())
        if (area := self._ahead) and area.drivable[area.grid.window(pose.x, pose.y, 0)].any():
            navigator.set_mask(_keepout(area))
            self._ahead = None
        readings = [r for name, r in observation.named_readings() if self._detector in (name, "")]
        for reading in readings:
            middle = self._poses.pose("robot", "map", reading.middle)
            self._strategy.add(Measurement.placed(reading, middle))
        is_there = self._goal is None or math.dist(pose[:2], self._goal) < self._near
        is_there |= navigator.path is None
        if not self.done and (readings or (is_there and self._goal)):
            goal = self._strategy.next_goal(pose.x, pose.y, is_there)
            if goal is not None and goal != self._goal:
                navigator.set_goal(goal)
            self._goal, self.done = goal, goal is None
        return Command() if self._goal is None else navigator.steer(pose)


def _keepout(area: Area) -> NDArray[np.int8]:
    """Close all that is outside, and make the edge dear, since a robot cuts corners."""
    gaps = ndimage.distance_transform_edt(~area.fence) * area.grid.resolution
    return np.where(area.fence, OCCUPIED, (gaps < _EDGE) * (OCCUPIED // 2)).astype(np.int8)


def nearest(places: Floats, x: float, y: float) -> int:
    return int(np.hypot(places[:, 0] - x, places[:, 1] - y).argmin())
