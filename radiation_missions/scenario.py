"""A world, a robot and an errand, and the map that the robot is given."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation import Scene, load_scene
from gazebo_radiation.scene.parts import Detector
from gazebo_radiation.scene.plan import floor_plan
from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_layer import Measurement
from radiation_missions.robot import Pose2D

ROBOT_NAME = "robot"
_FLOOR = 0.02  # m. The robot rolls over what is lower.


@dataclass(frozen=True)
class Lidar:
    """A level lidar at the robot's centre that sees all round. In m and s."""

    height: float = 0.25
    reach: float = 10.0
    beams: int = 720
    period: float = 1.0

    def is_due(self, time: float) -> bool:
        return abs(math.remainder(time, self.period)) < 1e-6


@dataclass(frozen=True)
class Scenario:
    """What every run of a mission starts from. Lengths are in m and times in s.

    Attributes:
        robot: A URDF or xacro file, with one detector on `base_link`.
        goal: None for a mission that knows by itself when it is done.
        grid: The cells of the map.
        config: A YAML file of sources and materials, for the world.
        step: The time between commands.
        time_limit: When a run is given up.
        lidar: That of a robot which is given no map. Its description must have the same.
        survey: Earlier readings, which the robot's layer starts with.
    """

    world: Path
    robot: Path
    robot_radius: float
    robot_height: float
    start: Pose2D
    goal: tuple[float, float] | None
    grid: Grid
    config: Path | None = None
    step: float = 0.2
    time_limit: float = 240.0
    lidar: Lidar | None = None
    survey: tuple[Measurement, ...] = ()

    @cached_property
    def occupancy(self) -> NDArray[np.int8]:
        """The map: 100 where the robot would hit something, and 0 elsewhere."""
        plan = floor_plan(load_scene(self.world, self.config), self.grid, _FLOOR, self.robot_height)
        return np.where(plan, OCCUPIED, 0).astype(np.int8)

    @property
    def given_map(self) -> NDArray[np.int8]:
        """What the robot knows of the map at the start."""
        return np.full(self.grid.shape, UNKNOWN, np.int8) if self.lidar else self.occupancy

    def scene(self) -> Scene:
        """Return a new scene with the robot at the start."""
        scene = load_scene(self.world, self.config)
        scene.spawn(self.robot, name=ROBOT_NAME, pose=self.start.matrix())
        return scene


def robots_detector(scene: Scene) -> Detector:
    """Return the one detector of the robot in a scenario's scene."""
    (detector,) = scene.models[ROBOT_NAME].detectors
    return detector
