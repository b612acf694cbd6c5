"""A world, a robot and an errand, and the map that the robot is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation import Scene, load_scene
from gazebo_radiation.scene.plan import floor_plan
from radiation_core.grid import OCCUPIED, Grid
from radiation_missions.robot import Pose2D

ROBOT_NAME = "robot"
_FLOOR = 0.02  # m. The robot rolls over what is lower.


@dataclass(frozen=True)
class Scenario:
    """What every run of a mission starts from. Lengths are in m and times in s.

    Attributes:
        robot: A URDF or xacro file, with one detector on `base_link`.
        grid: The cells of the map.
        step: The time between commands.
        time_limit: When a run is given up.
    """

    world: Path
    robot: Path
    robot_radius: float
    robot_height: float
    start: Pose2D
    goal: tuple[float, float]
    grid: Grid
    step: float = 0.2
    time_limit: float = 240.0

    @cached_property
    def occupancy(self) -> NDArray[np.int8]:
        """The map: 100 where the robot would hit something, and 0 elsewhere."""
        plan = floor_plan(load_scene(self.world), self.grid, _FLOOR, self.robot_height)
        return np.where(plan, OCCUPIED, 0).astype(np.int8)

    def scene(self) -> Scene:
        """Return a new scene with the robot at the start."""
        scene = load_scene(self.world)
        scene.spawn(self.robot, name=ROBOT_NAME, pose=self.start.matrix())
        return scene
