"""A user's ROS node as a mission. It has a domain of its own, on which there is no truth."""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Empty, Header, String

from radiation_core.errors import RunError
from radiation_core.processes import Child, isolated_environment
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import to_stamp
from radiation_core.ros.poses import TFMessage, transform_to_message
from radiation_core.ros.readings import reading_to_message
from radiation_missions.robot.briefing import Briefing
from radiation_missions.robot.records import BASE_FRAME, Command, Observation
from radiation_missions.robot.ros.messages import (
    odometry_to_message,
    point_to_message,
    scan_to_message,
    velocity_from_message,
)
from radiation_missions.simulation.ros.lockstep import Lockstep, join_ros

_ANSWER = 1.0  # s of wall time that a step waits for a command, before it keeps the last one
_SETTLING = 1.0  # s, for the rest of its topics to match


class NodeMission:
    """Publishes each observation, and takes the next `cmd_vel` for the answer.

    Attributes:
        sources: Those of the JSON on `radiation/search_result`, which also ends the mission.
    """

    def __init__(self, lockstep: Lockstep, briefing: Briefing, patience: float) -> None:
        self.done = False
        self.sources: Any = []
        self._lockstep, self._patience = lockstep, patience
        self._command, self._answered = Command(), 0.0
        node = lockstep.node
        publisher = node.create_publisher
        self._clock, self._scans = publisher(Clock, "/clock", 10), publisher(LaserScan, "scan", 10)
        self._odometry = publisher(Odometry, "odom", 100)
        self._tf = publisher(TFMessage, "/tf", 100) if TFMessage else None
        self._readings = {
            each.name: publisher(PointCloud2, each.name, qos.READINGS)
            for each in briefing.detectors
        }
        maps = publisher(OccupancyGrid, "map", qos.LATCHED)
        goals = publisher(PoseStamped, "goal_pose", qos.LATCHED)
        node.create_subscription(Twist, "cmd_vel", self._on_command, 10)
        node.create_subscription(Empty, "done", self._on_done, 1)
        node.create_subscription(String, "radiation/search_result", self._on_result, 1)
        lockstep.wait(
            "the node to publish cmd_vel, as a Twist, and to subscribe to odom",
            lambda: node.count_publishers("cmd_vel") and self._odometry.get_subscription_count(),
            patience,
        )
        self._answered = time.monotonic() + _SETTLING
        lockstep.wait("a moment", lambda: time.monotonic() > self._answered)
        maps.publish(grid_to_message(briefing.grid, briefing.occupancy, "map", 0.0))
        if briefing.goal:
            goals.publish(point_to_message(*briefing.goal, Header(frame_id="map")))

    def step(self, observation: Observation) -> Command:
        stamp, asked = to_stamp(observation.time), time.monotonic()
        header = Header(stamp=stamp, frame_id="map")
        self._clock.publish(Clock(clock=stamp))
        if self._tf:
            joint = transform_to_message(header, BASE_FRAME, observation.pose.matrix())
            self._tf.publish(TFMessage(transforms=[joint]))
        for detector, reading in observation.named_readings():
            self._readings[detector].publish(reading_to_message(reading))
        if observation.scan:
            on_robot = Header(stamp=stamp, frame_id=BASE_FRAME)
            self._scans.publish(scan_to_message(observation.scan, on_robot))
        self._odometry.publish(odometry_to_message(observation.pose, self._command, header))
        self._lockstep.wait(
            "a command",
            lambda: self.done or self._answered > asked or time.monotonic() > asked + _ANSWER,
        )
        if asked > self._answered + self._patience:
            raise RunError(f"the node has sent nothing on cmd_vel for {self._patience:g} s")
        return self._command

    def _on_command(self, message: Twist) -> None:
        self._command, self._answered = velocity_from_message(message), time.monotonic()

    def _on_done(self, message: Empty) -> None:
        self.done = True

    def _on_result(self, message: String) -> None:
        try:
            self.sources, self.done = json.loads(message.data)["sources"], True
        except (ValueError, KeyError, TypeError):
            raise RunError("radiation/search_result is no JSON object with `sources`") from None


@contextlib.contextmanager
def node_mission(
    command: Sequence[str], briefing: Briefing, patience: float
) -> Iterator[NodeMission]:
    """Run the command for one mission, and print what it printed."""
    env = isolated_environment()
    with Child("the node", command, env) as child:
        try:
            # A node may exit once it is done, and its last message may still be on the way.
            with join_ros(env, child.succeeded) as lockstep:
                yield NodeMission(lockstep, briefing, patience)
        finally:
            print(child.output(), end="")
