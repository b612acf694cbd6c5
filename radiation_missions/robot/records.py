"""Observations and commands, and the protocols of the missions and simulators that trade them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from radiation_core.reading import Reading
from radiation_core.transforms import Floats, from_xyz_rpy
from radiation_missions.robot.camera import CameraFrame

BASE_FRAME = "base_link"


class Pose2D(NamedTuple):
    """A place on the map, in m, and a heading, in rad."""

    x: float
    y: float
    yaw: float = 0.0

    @classmethod
    def from_matrix(cls, pose: Floats) -> "Pose2D":
        return cls(float(pose[0, 3]), float(pose[1, 3]), math.atan2(pose[1, 0], pose[0, 0]))

    def matrix(self) -> Floats:
        return from_xyz_rpy(self.x, self.y, yaw=self.yaw)


class Command(NamedTuple):
    """A forward speed, in m/s, and a rate of turn to the left, in rad/s."""

    speed: float = 0.0
    turn: float = 0.0


class Torques(NamedTuple):
    """The torque on each left wheel and on each right wheel, in N m, forwards."""

    left: float = 0.0
    right: float = 0.0


class Scan(NamedTuple):
    """One sweep of a level lidar.

    Attributes:
        bearings: Rising, in rad from the robot's heading.
        ranges: In m. Infinite where nothing is within `reach`.
        origin: The lidar's place on the robot, ahead and to the left, in m.
    """

    bearings: Floats
    ranges: Floats
    reach: float
    origin: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Observation:
    """All that a mission may know: the time in s, the robot's pose, and what it newly sensed.

    Attributes:
        readings: Their positions are from the robot's pose.
        look: Returns the camera's new picture. Most are never asked for, and then cost little.
        detectors: The name of each reading's detector. It may be empty if the robot has only one.
    """

    time: float
    pose: Pose2D
    readings: tuple[Reading, ...] = ()
    scan: Scan | None = None
    look: Callable[[], CameraFrame] | None = None
    detectors: tuple[str, ...] = ()

    def named_readings(self) -> list[tuple[str, Reading]]:
        names = self.detectors or ("",) * len(self.readings)
        return list(zip(names, self.readings, strict=True))


class Mission(Protocol):
    """Decides what the robot does next."""

    @property
    def done(self) -> bool: ...

    def step(self, observation: Observation) -> Command: ...


class Motors(Protocol):
    """Turns a command into wheel torques, given the speeds that the odometry reports."""

    def step(self, wanted: Command, measured: Command, duration: float) -> Torques: ...


class Simulator(Protocol):
    """Moves a robot through a world.

    Attributes:
        track: The true pose after each step. For scoring only.
        truth: The true rate at the detector in each of its windows. For scoring only.
        began: The time at which both start, in s.
        lift: The height to which any lift is to go, in m over its lowest. The caller sets it.
    """

    track: list[Pose2D]
    truth: list[Reading]
    began: float
    lift: float

    def step(self, command: Command) -> Observation: ...
