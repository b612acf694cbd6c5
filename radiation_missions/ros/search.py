"""The `radiation_search` node: readings and a map in; goals, the belief and the sources out."""

import dataclasses
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from radiation_core.detector.dead_time import DeadTime
from radiation_core.errors import InputError, Place
from radiation_core.grid import grid_from_message
from radiation_core.pose_history import MissingPoseError
from radiation_core.reading import Flag
from radiation_core.ros import qos
from radiation_core.ros.node import spin, to_stamp
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import PoseListener
from radiation_core.settings import POSITIVE, parameter, setting
from radiation_core.units import (
    ATTENUATION,
    LENGTH,
    SHARE,
    TIME,
)
from radiation_layer.inference.forward_model import Walls
from radiation_layer.inference.posterior import compile_now
from radiation_layer.inference.wall_fit import FittedWalls
from radiation_layer.ros.reading_subscriber import ReadingSubscriber, parse_topic
from radiation_layer.survey.placement import Placement
from radiation_missions.missions.search.active import ActiveSearch
from radiation_missions.missions.search.area import Area, check_polygon
from radiation_missions.missions.search.boustrophedon import Boustrophedon
from radiation_missions.missions.search.mission import Point, Strategy
from radiation_missions.missions.search.model import among_walls
from radiation_missions.missions.search.settings import SearchSettings
from radiation_missions.robot.ros.messages import point_to_message
from radiation_missions.ros.markers import belief_markers, source_markers

_NEAR = 0.6  # m from a goal, at which the next is sent, so that the robot need not stop
_STUCK = 3.0  # s without moving, after which the goal is sent again
_PATIENCE = 30.0  # s, after which a goal is given up


@dataclass(frozen=True)
class SearchNodeSettings(SearchSettings):
    strategy: str = setting("active", "How to search.", choices=("active", "boustrophedon"))
    readings: str = setting("radiation/gamma", "The detector's topic and options. It must count.")
    frame: str = setting("map", "The frame of the map, the area and the goals.")
    robot_frame: str = setting("base_link", "The frame that is driven.")
    clearance: float = setting(
        0.8, "The least distance from a goal to an obstacle, in m.", POSITIVE
    )
    area: Any = setting(None, "The corners x, y, x, y, … to search, in m. Not set: the whole map.")
    dead_time: float = setting("0 us", "The detector's dead time.", kind=TIME)
    paralysable: bool = setting(True, "Whether a lost pulse adds dead time.")
    source_height: float | None = setting("auto", "The z of every source, or auto.", kind=LENGTH)
    scatter: float | None = setting("auto", "The readings' noise beyond counting.", kind=SHARE)
    walls: float | None = setting(
        "auto", "The walls' attenuation, such as 15 1/m. auto: fitted.", kind=ATTENUATION
    )


class SearchNode(Node):
    """Send goals to a navigator until the sources are found, and publish them.

    All its times are the readings' stamps, so it follows a paused or a fast simulation.
    """

    def __init__(self) -> None:
        super().__init__("radiation_search")
        self._settings = settings = declare_settings(self, SearchNodeSettings)
        self._frame, area = settings.frame, settings.area
        self._polygon = None if area is None else check_polygon(area, parameter("area"))
        self.get_logger().info("Loading the source fit")
        compile_now()

        self._placement = Placement(self._frame, "cps", self._warn)
        self._map: OccupancyGrid | None = None
        self._strategy: Strategy | None = None
        self._goal: Point | None = None
        self._sent = self._moved = 0.0
        self._place = (math.inf, math.inf)
        self._done = False
        self._goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        self._belief = self.create_publisher(MarkerArray, "radiation/belief", qos.LATCHED)
        self._found = self.create_publisher(MarkerArray, "radiation/found", qos.LATCHED)
        self._result = self.create_publisher(String, "radiation/search_result", qos.LATCHED)
        topic = parse_topic(settings.readings, parameter("readings"))
        ReadingSubscriber(self, topic, self._placement, self._take_placed)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        PoseListener(self, self._on_pose)

    def _warn(self, kind: str, cause: str) -> None:
        self.get_logger().warning(f"reading {kind}: {cause}", throttle_duration_sec=5.0)

    def _on_map(self, message: OccupancyGrid) -> None:
        if message.header.frame_id != self._frame:
            cause = f"the map is in {message.header.frame_id!r}, not in {self._frame!r}"
            raise InputError(Place("parameter frame"), cause)
        self._map = message

    def _on_pose(self, parent: str, child: str, time: float | None, pose: np.ndarray) -> None:
        self._placement.add_pose(parent, child, time, pose)
        self._take_placed()

    def _take_placed(self) -> None:
        for measurement in self._placement.ready():
            time = measurement.reading.middle
            if self._done:
                continue
            if flags := measurement.reading.flags & (Flag.STALE | Flag.INCOMPLETE):
                self._warn("refused", f"it is flagged {flags!r}")
                continue
            try:
                x, y = self._placement.poses.pose(self._settings.robot_frame, self._frame, time)[
                    :2, 3
                ].tolist()
            except MissingPoseError as error:
                self._warn("unused", str(error))
                continue
            if self._map is None:
                self._warn("unused", "nothing has come on map")
                continue
            self._strategy = self._strategy or self._begin(self._map, (x, y))
            self._strategy.add(measurement)
            self._decide(self._strategy, x, y, time)

    def _begin(self, message: OccupancyGrid, start: Point) -> Strategy:
        grid, occupancy = grid_from_message(message)
        settings = self._settings
        area = Area(grid, occupancy, start, settings.clearance, self._polygon, parameter("area"))
        if settings.strategy == "boustrophedon":
            return Boustrophedon(area, start, settings.lanes)
        known = settings.walls is not None
        walls = Walls(grid, area.walls, settings.walls) if known else FittedWalls(grid, area.walls)
        dead_time = DeadTime(settings.dead_time, settings.paralysable)
        posterior = among_walls(walls, dead_time, settings.scatter, settings.source_height)
        return ActiveSearch(area, posterior, settings)

    def _decide(self, strategy: Strategy, x: float, y: float, time: float) -> None:
        header = Header(frame_id=self._frame, stamp=to_stamp(time))
        if math.dist((x, y), self._place) > 0.1:
            self._place, self._moved = (x, y), time
        is_there = self._goal is None or math.dist((x, y), self._goal) < _NEAR
        if is_late := not is_there and time - self._sent > _PATIENCE:
            self.get_logger().warning(f"The robot has not reached {self._goal}. Is it navigating?")
        goal = strategy.next_goal(x, y, is_there or is_late)
        if is_new := goal != self._goal or is_late:
            self._goal, self._sent, self._moved = goal, time, time
            self._belief.publish(belief_markers(strategy.belief(), header))
        if goal is None:
            self._finish(strategy, header)
        elif is_new or time - self._moved > _STUCK:
            message = point_to_message(*goal, header)
            half = math.atan2(goal[1] - y, goal[0] - x) / 2
            message.pose.orientation.z, message.pose.orientation.w = math.sin(half), math.cos(half)
            self._goals.publish(message)
            self._moved = time

    def _finish(self, strategy: Strategy, header: Header) -> None:
        self._done, answer = True, strategy.answer()
        sources = [dataclasses.asdict(source) for source in answer.sources]
        figures = {"hiding": answer.hiding, "background": answer.background}
        result = json.dumps({"sources": sources, **figures, "warnings": answer.doubts})
        self._found.publish(source_markers(answer.sources, header))
        self._result.publish(String(data=result))
        self.get_logger().info(f"The search is over: {result}")


def main() -> None:
    spin(SearchNode)


if __name__ == "__main__":
    main()
