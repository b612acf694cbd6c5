"""The `radiation_search` node: readings and a map in; goals, the belief and the sources out."""

import dataclasses
import json
import math

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from radiation_core.detector.dead_time import DeadTime
from radiation_core.errors import InputError, Place, unknown
from radiation_core.pose_history import MissingPoseError
from radiation_core.ranges import POSITIVE, Range
from radiation_core.reading import Flag
from radiation_core.readings import fault_of
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_from_message
from radiation_core.ros.node import declare, declare_untyped, spin, to_stamp
from radiation_core.ros.poses import PoseListener
from radiation_core.ros.readings import reading_from_message
from radiation_core.units import (
    ATTENUATION,
    COUNT_RATE,
    LENGTH,
    SHARE,
    TIME,
    Kind,
    parse_quantity,
)
from radiation_layer.inference.forward_model import Walls
from radiation_layer.inference.posterior import Model, unshielded
from radiation_layer.prediction.sources import compile_now
from radiation_layer.survey.placement import Placement
from radiation_missions.missions.search.active import ActiveSearch, Aims
from radiation_missions.missions.search.area import Area, check_polygon
from radiation_missions.missions.search.boustrophedon import Boustrophedon
from radiation_missions.missions.search.mission import Point, Strategy
from radiation_missions.robot.ros.messages import point_to_message
from radiation_missions.ros.markers import belief_markers, source_markers

_NEAR = 0.6  # m from a goal, at which the next is sent, so that the robot need not stop
_STUCK = 3.0  # s without moving, after which the goal is sent again
_PATIENCE = 30.0  # s, after which a goal is given up
_STRATEGIES = ("active", "boustrophedon")


class SearchNode(Node):
    """All its times are the readings' stamps, so it follows a paused or a fast simulation."""

    def __init__(self) -> None:
        super().__init__("radiation_search")
        self._name = declare(self, "strategy", "active", "How to search: active or boustrophedon.")
        if self._name not in _STRATEGIES:
            raise unknown(Place("parameter strategy"), "strategy", self._name, _STRATEGIES)
        self._frame = declare(self, "frame", "map", "The frame of the map, the area and the goals.")
        self._robot = declare(self, "robot_frame", "base_link", "The frame that is driven.")
        about = "The least distance from a goal to any obstacle, in m."
        self._clearance = declare(self, "clearance", 0.8, about, within=POSITIVE)
        about = "The boustrophedon's spacing, in m."
        self._lanes = declare(self, "lanes", 1.0, about, within=Range(0.1))
        about = "The corners x, y, x, y, … of the area to search, in m. Not set: the whole map."
        self._polygon = declare_untyped(self, "area", None, about)
        if self._polygon is not None:
            self._polygon = check_polygon(self._polygon, Place("parameter area"))
        seconds = self._quantity("dead_time", "0 us", TIME, "The detector's dead time.") or 0.0
        paralysable = declare(self, "paralysable", True, "Whether a lost pulse adds dead time.")
        self._model = Model(
            DeadTime(seconds, paralysable),
            self._quantity("source_height", "auto", LENGTH, "The z of every source, or auto."),
            self._quantity("scatter", "auto", SHARE, "The readings' noise beyond counting."),
        )
        self._walls = self._quantity(
            "walls",
            "auto",
            ATTENUATION,
            "The walls' attenuation, such as 15 1/m. auto: they do not shield.",
        )
        self._aims = Aims(
            self._quantity(
                "weakest",
                "1000 cps",
                COUNT_RATE,
                "The weakest source to rule out, as its rate at 1 m.",
            )
            or 0.0,
            self._quantity(
                "precision", "5 cm", LENGTH, "The standard deviation wanted of a source's place."
            )
            or 0.0,
            self._quantity(
                "dear_rate", "10 kcps", COUNT_RATE, "The rate at which a second costs double."
            )
            or 0.0,
        )
        self.get_logger().info("Loading the source fit")
        compile_now()

        self._placement = Placement(self._frame, self._warn)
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
        topic = declare(self, "readings", "radiation/gamma", "The detector's topic, in cps.")
        self.create_subscription(PointCloud2, topic, self._on_reading, qos.READINGS)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        PoseListener(self, self._on_pose)

    def _quantity(self, name: str, default: str, kind: Kind, description: str) -> float | None:
        text = declare(self, name, default, description)
        is_open = text == default == "auto"
        return None if is_open else parse_quantity(text, kind, Place(f"parameter {name}"))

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

    def _on_reading(self, message: PointCloud2) -> None:
        try:
            reading = reading_from_message(message)
        except (InputError, ValueError) as error:
            return self._warn("refused", str(error))
        fault = fault_of(reading, reading.unit) or (reading.unit != "cps" and "it is not in cps")
        if fault or reading.flags & (Flag.STALE | Flag.INCOMPLETE):
            return self._warn("refused", fault or f"it is flagged {reading.flags!r}")
        self._placement.add(
            dataclasses.replace(reading, frame=reading.frame.lstrip("/")), "detector"
        )
        self._take_placed()

    def _take_placed(self) -> None:
        for measurement in self._placement.ready():
            time = measurement.reading.middle
            if self._done:
                continue
            try:
                x, y = self._placement.poses.pose(self._robot, self._frame, time)[:2, 3].tolist()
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
        area = Area(grid, occupancy, start, self._clearance, self._polygon, Place("parameter area"))
        if self._name == "boustrophedon":
            return Boustrophedon(area, start, self._lanes)
        walls = Walls(grid, occupancy >= 65, self._walls) if self._walls else unshielded
        return ActiveSearch(area, dataclasses.replace(self._model, transmission=walls), self._aims)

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
