"""A map, a mask and a goal in; velocity commands out."""

import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError
from radiation_core.grid import OCCUPIED, Grid
from radiation_core.planner import Planner
from radiation_core.transforms import Floats
from radiation_missions.navigation.costmap import charges, inflate, with_mask
from radiation_missions.navigation.follower import pursue
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Pose2D


class Navigator:
    """Drives a round robot to `goal`, on a map whose unknown cells it keeps out of.

    Attributes:
        goal: Change it with `set_goal`.
        path: The points (n, 2) of the latest plan. None if there is no way.
        arrived: Whether the robot was at the goal when it was last steered.
    """

    def __init__(
        self,
        grid: Grid,
        occupancy: NDArray[np.int8],
        goal: tuple[float, float],
        settings: NavigatorSettings,
    ) -> None:
        if not grid.contains(goal):
            raise InputError(None, f"the goal ({goal[0]:g}, {goal[1]:g}) is off the map")
        self.path: Floats | None = None
        self.arrived = False
        self._grid = grid
        self.goal = goal
        self._settings = settings
        self._costs = self._map_costs = inflate(
            (occupancy < 0) | (occupancy >= OCCUPIED),
            grid.resolution,
            settings.robot_radius,
            settings.inflation_radius,
            settings.cost_scaling_factor,
        )
        self._planner: Planner | None = None

    def set_goal(self, goal: tuple[float, float]) -> None:
        """Replace the goal with another on the map."""
        self.goal, self._planner, self.arrived = goal, None, False

    def set_mask(self, mask: NDArray[np.int8]) -> None:
        """Replace the extra costs with a keepout mask on the map's grid."""
        costs = with_mask(self._map_costs, mask)
        if not np.array_equal(costs, self._costs):
            self._costs, self._planner = costs, None

    def steer(self, pose: Pose2D) -> Command:
        """Plan from `pose` and follow the plan. At the goal, or with no way to it, stand still."""
        settings = self._settings
        self.arrived = math.dist(pose[:2], self.goal) <= settings.goal_tolerance
        if self.arrived:
            return Command()
        if self._planner is None:
            self._planner = Planner(
                self._grid, charges(self._costs, settings.neutral_cost), self.goal
            )
        self.path = self._planner.path_from(pose.x, pose.y, settings.robot_radius)
        if self.path is None:
            return Command()
        return pursue(pose, self.path, settings.speed, settings.turn_rate, settings.lookahead)
