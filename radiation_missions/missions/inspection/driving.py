"""A robot's moves, as generators: each yields a command, and goes on after the next observation."""

import math
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_missions.navigation.mapping import Mapper
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Observation, Pose2D

T = TypeVar("T")
Steps = Generator[Command, None, T]

STEERING = NavigatorSettings(goal_tolerance=0.1, inflation_radius=0.7)
_TURN_GAIN, _AIMED = 3.0, 0.05  # 1/s, rad
_OFFSET_GAIN, _HEADING_GAIN = 3.0, 2.5  # rad/s for each m, and for each rad
_PATIENCE = 10.0  # s, beyond three times what a move should take


class Driver:
    """Attributes:
    now: The latest observation.
    """

    def __init__(self, grid: Grid) -> None:
        self.mapper = Mapper(grid)
        self.now = Observation(0.0, Pose2D(0.0, 0.0))

    def is_clear(self, points: Floats) -> bool:
        """Tell whether the robot has room at all of the points (n, 2)."""
        grid, room = self.mapper.grid, STEERING.robot_radius + self.mapper.grid.resolution
        for x, y in np.reshape(points, (-1, 2)).tolist():
            rows, columns = window = grid.window(x, y, room)
            taken = np.nonzero(self.mapper.occupancy[window])
            gaps = grid.centre_of(taken[0] + rows.start, taken[1] + columns.start) - (x, y)
            if not grid.contains((x, y)) or (np.hypot(*gaps.T) < room).any():
                return False
        return True

    def go_to(self, goal: Floats) -> Steps[bool]:
        """Drive by the map. Return whether the robot got there."""
        x, y = goal.tolist()
        known, deadline = None, math.inf
        while self.now.time < deadline:
            if known is None or (self.now.scan and (known != self.mapper.occupancy).any()):
                known = self.mapper.occupancy
                navigator = Navigator(self.mapper.grid, known, (x, y), STEERING)
            command = navigator.steer(self.now.pose)
            if navigator.arrived or navigator.path is None:
                return navigator.arrived
            deadline = min(deadline, self._deadline(navigator.path))
            yield command
        return False

    def face(self, yaw: float) -> Steps[None]:
        deadline = self.now.time + _PATIENCE
        while abs(error := math.remainder(yaw - self.now.pose.yaw, math.tau)) > _AIMED:
            if self.now.time > deadline:
                return
            yield Command(
                0.0, min(max(_TURN_GAIN * error, -STEERING.turn_rate), STEERING.turn_rate)
            )

    def face_towards(self, point: Floats) -> Steps[None]:
        x, y = point - self.now.pose[:2]
        yield from self.face(math.atan2(y, x))

    def follow(self, path: Floats) -> Steps[bool]:
        """Keep to a smooth path by PD control, and turn with it where it bends."""
        steps = np.diff(path, axis=0)
        headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
        bends = np.diff(headings, append=headings[-1]) / np.linalg.norm(steps, axis=1)
        yield from self.face(headings[0])
        deadline, speed = self._deadline(path), STEERING.speed
        while self.now.time < deadline:
            x, y, yaw = self.now.pose
            at = int(np.linalg.norm(path - (x, y), axis=1).argmin())
            if at == len(steps):
                return True
            heading = headings[at]
            offset = (y - path[at, 1]) * math.cos(heading) - (x - path[at, 0]) * math.sin(heading)
            turn = -_OFFSET_GAIN * offset - _HEADING_GAIN * math.sin(yaw - heading)
            yield Command(speed, float(turn + speed * bends[at]))
        return False

    def _deadline(self, path: Floats) -> float:
        length = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        return self.now.time + _PATIENCE + 3 * length / STEERING.speed
