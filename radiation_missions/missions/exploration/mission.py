"""Frontier exploration: go to the edge of the known map that is cheapest to reach, till none is."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_core.planner import Planner
from radiation_core.transforms import Floats
from radiation_missions.navigation.costmap import LETHAL, Costs, charges, inflate, with_mask
from radiation_missions.navigation.follower import pursue
from radiation_missions.navigation.layer_link import LayerLink
from radiation_missions.navigation.mapping import Mapper, frontiers, pockets
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Observation, Pose2D

_LEAST_FRONTIER = 0.5  # m, as Explore Lite's min_frontier_size
# Of the floor mapped so far, the most that is given up to save dose. Most of it is seen anyway.
_LEFT_OUT = 0.12
_EXPOSED = 0.1  # m at the mask's highest cost: a way with less is always worth going


class Exploration:
    """Map with the lidar. A layer always surveys; only an `aware` robot heeds it.

    An aware robot also leaves small unknown pockets alone, if the way to them is exposed.

    Args:
        within: The cells whose frontiers count, by default all.

    Attributes:
        done: Whether no frontier is left that can be reached, and is worth it.
    """

    def __init__(
        self,
        grid: Grid,
        settings: NavigatorSettings,
        layer: LayerLink | None = None,
        aware: bool = False,
        within: NDArray[np.bool_] | None = None,
    ) -> None:
        self.mapper = Mapper(grid)
        self.done = False
        self.path: Floats | None = None
        self._settings = settings
        self._layer = layer
        self._aware = aware
        self._routes: Planner | None = None
        self._given_up = 0.0  # m²
        self._visited = np.zeros(grid.shape, dtype=np.bool_) if within is None else ~within

    def step(self, observation: Observation) -> Command:
        pose, settings = observation.pose, self._settings
        if observation.scan is not None:
            self.mapper.add(pose, observation.scan)
            if self._layer:
                self._layer.set_map(self.mapper.occupancy)
            # A frontier that outlasts a visit cannot be seen past, and must not hold the robot.
            self._visited[self.mapper.grid.window(pose.x, pose.y, settings.lookahead)] = True
        if self._layer:
            self._layer.update(observation)
        if observation.scan is not None:
            self._routes = self._plan(pose)
        if self._routes is None:
            return Command()
        self.path = path = self._routes.path_from(pose.x, pose.y, settings.robot_radius)
        self.done = path is None
        if path is None or np.linalg.norm(path[-1] - pose[:2]) <= settings.goal_tolerance:
            return Command()
        return pursue(pose, path, settings.speed, settings.turn_rate, settings.lookahead)

    def _plan(self, pose: Pose2D) -> Planner:
        grid, occupancy, settings = self.mapper.grid, self.mapper.occupancy, self._settings
        costs = inflate(
            occupancy >= OCCUPIED,
            grid.resolution,
            settings.robot_radius,
            settings.inflation_radius,
            settings.cost_scaling_factor,
        )
        costs[occupancy == UNKNOWN] = LETHAL
        edges = frontiers(grid, occupancy, _LEAST_FRONTIER) & ~self._visited
        if not (self._aware and self._layer):
            return self._routes_to(edges, costs)
        mask = self._layer.mask()
        costs, (labels, areas) = with_mask(costs, mask), pockets(grid, occupancy)
        spare = _LEFT_OUT * int((occupancy == 0).sum()) * grid.resolution**2
        while True:
            routes = self._routes_to(edges, costs)
            path = routes.path_from(pose.x, pose.y, settings.robot_radius)
            if path is None:
                return routes
            steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
            exposure = steps @ mask[grid.cell_of(path[1:])].clip(0) / OCCUPIED
            pocket = labels[grid.cell_of(path[-1])]
            if exposure < _EXPOSED or self._given_up + areas[pocket] > spare:
                return routes
            # It is given up for good. A robot that chose anew at each step could turn for ever.
            self._given_up += float(areas[pocket])
            self._visited |= (labels == pocket) & (edges | (pocket > 0))
            edges &= labels != pocket

    def _routes_to(self, edges: NDArray[np.bool_], costs: Costs) -> Planner:
        goals = self.mapper.grid.centre_of(*np.nonzero(edges))
        return Planner(self.mapper.grid, charges(costs, self._settings.neutral_cost), goals)
