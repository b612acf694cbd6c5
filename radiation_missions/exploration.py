"""Frontier exploration: go to the edge of the known map that is cheapest to reach, till none is."""

import numpy as np

from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_missions.crossing import LayerLink
from radiation_missions.navigation.costmap import LETHAL, inflate, with_mask
from radiation_missions.navigation.follower import pursue
from radiation_missions.navigation.mapping import Mapper, frontiers
from radiation_missions.navigation.navigator import NavigatorSettings
from radiation_missions.navigation.planner import Routes
from radiation_missions.robot import Command, Observation

_LEAST_FRONTIER = 0.5  # m, as Explore Lite's min_frontier_size


class Exploration:
    """Map with the lidar. The layer always surveys; only an `aware` robot heeds it.

    Attributes:
        done: Whether no frontier can be reached.
    """

    def __init__(
        self, grid: Grid, settings: NavigatorSettings, layer: LayerLink, aware: bool
    ) -> None:
        self.mapper = Mapper(grid)
        self.done = False
        self._settings = settings
        self._layer = layer
        self._aware = aware
        self._routes: Routes | None = None
        self._visited = np.zeros(grid.shape, dtype=np.bool_)

    def step(self, observation: Observation) -> Command:
        pose, settings = observation.pose, self._settings
        if observation.scan is not None:
            self.mapper.add(pose, observation.scan)
            self._layer.set_map(self.mapper.occupancy)
            # A frontier that outlasts a visit cannot be seen past, and must not hold the robot.
            self._visited[self.mapper.grid.window(pose.x, pose.y, settings.lookahead)] = True
        self._layer.update(observation)
        if observation.scan is not None:
            self._routes = self._plan()
        if self._routes is None:
            return Command()
        path = self._routes.path_from(pose.x, pose.y, settings.robot_radius)
        self.done = path is None
        if path is None or np.linalg.norm(path[-1] - pose[:2]) <= settings.goal_tolerance:
            return Command()
        return pursue(pose, path, settings.speed, settings.turn_rate, settings.lookahead)

    def _plan(self) -> Routes:
        grid, occupancy, settings = self.mapper.grid, self.mapper.occupancy, self._settings
        costs = inflate(
            occupancy >= OCCUPIED,
            grid.resolution,
            settings.robot_radius,
            settings.inflation_radius,
            settings.cost_scaling_factor,
        )
        costs[occupancy == UNKNOWN] = LETHAL
        if self._aware:
            costs = with_mask(costs, self._layer.mask())
        edges = frontiers(grid, occupancy, _LEAST_FRONTIER) & ~self._visited
        return Routes(grid, costs, grid.centre_of(*np.nonzero(edges)), settings.neutral_cost)
