"""The `radiation_navigator` node, which stands in for Nav2."""

import math
from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header

from radiation_core.errors import InputError
from radiation_core.grid import Grid, grid_from_message
from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.ros import qos
from radiation_core.ros.node import from_stamp, spin
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import PoseListener
from radiation_core.settings import setting
from radiation_core.transforms import Floats, apply
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command
from radiation_missions.robot.ros.messages import path_to_message, pose_from_message
from radiation_missions.robot.ros.velocity import VelocityPublisher, VelocitySettings

_PERIOD = 0.2  # s between plans, by the stamps of the odometry
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class NavigatorNodeSettings(NavigatorSettings, VelocitySettings):
    aware: bool = setting(True, "Steer by radiation/mask, and wait for it.")


class NavigatorNode(Node):
    """Drive to each `goal_pose`. It stands still whenever it cannot honour the radiation mask."""

    def __init__(self) -> None:
        super().__init__("radiation_navigator")
        self._settings = declare_settings(self, NavigatorNodeSettings)
        self._maps: dict[str, tuple[str, Grid, NDArray[np.int8]]] = {}
        self._goal: PoseStamped | None = None
        self._navigator: Navigator | None = None
        self._steered = -math.inf
        self._poses = PoseHistory()
        self._velocity = VelocityPublisher(self, self._settings)
        self._plan = self.create_publisher(Path, "plan", 1)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        self.create_subscription(OccupancyGrid, "radiation/mask", self._on_mask, qos.LATCHED)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 1)
        self.create_subscription(Odometry, "odom", self._on_odometry, _NEWEST)
        PoseListener(self, self._poses.add, odometry=())

    def _on_map(self, message: OccupancyGrid) -> None:
        self._store("map", message)
        self._navigator = None

    def _on_mask(self, message: OccupancyGrid) -> None:
        self._store("radiation/mask", message)

    def _store(self, topic: str, message: OccupancyGrid) -> None:
        self._maps.pop(topic, None)
        try:
            self._maps[topic] = (message.header.frame_id, *grid_from_message(message))
        except InputError as error:
            self.get_logger().error(f"{topic} refused: {error}", throttle_duration_sec=5.0)

    def _on_goal(self, message: PoseStamped) -> None:
        self._goal, self._navigator = message, None

    def _on_odometry(self, message: Odometry) -> None:
        time = from_stamp(message.header.stamp)
        if self._goal is None or 0 <= time - self._steered < _PERIOD - 1e-6:
            return
        self._steered = time
        try:
            command = self._steer(self._goal, message)
        except InputError as error:
            self.get_logger().warning(f"Standing still: {error}", throttle_duration_sec=5.0)
            command = Command()
        self._velocity.publish(command, time, message.child_frame_id)

    def _steer(self, goal: PoseStamped, odometry: Odometry) -> Command:
        for topic in ["map", "radiation/mask"] if self._settings.aware else ["map"]:
            if topic not in self._maps:
                raise InputError(None, f"nothing has come on {topic}")
        frame, grid, occupancy = self._maps["map"]
        goal_frame = self._in_map("goal", goal.header.frame_id, frame)
        odometry_frame = self._in_map("odometry", odometry.header.frame_id, frame)
        pose = pose_from_message(odometry.pose.pose, odometry_frame)
        if not all(map(math.isfinite, pose)):
            raise InputError(None, "the odometry is not finite")
        if self._navigator is None:
            at = goal.pose.position
            x, y, _ = apply(goal_frame, (at.x, at.y, at.z)).tolist()
            self._navigator = Navigator(grid, occupancy, (x, y), self._settings)
        if self._settings.aware:
            mask_frame, mask_grid, mask = self._maps["radiation/mask"]
            if (mask_frame, mask_grid) != (frame, grid):
                raise InputError(None, "the mask is not on the map's grid")
            self._navigator.set_mask(mask)
        command = self._navigator.steer(pose)
        if self._navigator.arrived:
            self.get_logger().info("Reached the goal")
            self._goal = None
        elif self._navigator.path is None:
            raise InputError(None, "there is no way to the goal")
        elif self._plan.get_subscription_count():
            header = Header(stamp=odometry.header.stamp, frame_id=frame)
            self._plan.publish(path_to_message(self._navigator.path, header))
        return command

    def _in_map(self, what: str, given: str, frame: str) -> Floats:
        try:
            return self._poses.pose(given.lstrip("/"), frame.lstrip("/"), self._steered, hold=True)
        except MissingPoseError as error:
            cause = f"the {what} is in {given!r}, and the map in {frame!r}: {error}"
            raise InputError(None, cause) from None


def main() -> None:
    spin(NavigatorNode)


if __name__ == "__main__":
    main()
