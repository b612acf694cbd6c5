"""The `radiation_tracker` node, which follows a path with one of the thesis's controllers."""

import math
from dataclasses import dataclass

import numpy as np
from nav_msgs.msg import Odometry, Path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from radiation_core.errors import InputError
from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.ros import qos
from radiation_core.ros.node import from_stamp, spin
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import PoseListener
from radiation_core.settings import NOT_NEGATIVE, Range, setting
from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.missions.tracking.pilot import Pilot
from radiation_missions.missions.tracking.tracker import CONTROLLERS
from radiation_missions.missions.tracking.trajectory import Limits
from radiation_missions.missions.tracking.waypoints import Origin, to_map
from radiation_missions.robot.records import Observation, Torques
from radiation_missions.robot.ros import messages
from radiation_missions.robot.ros.velocity import VelocityPublisher, VelocitySettings

_GEODETIC = "wgs84"  # A path in this frame has longitudes for x, and latitudes for y.
_SILENCE = 0.5  # s without odometry, after which the robot is stopped
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class TrackerNodeSettings(Limits, VelocitySettings):
    controller: str = setting("lq-lq", "The outer and the inner loop.", choices=CONTROLLERS)
    spacing: float = setting(0.25, "Waypoints nearer than this, in m, are dropped.", NOT_NEGATIVE)
    origin_latitude: float = setting(
        math.nan, "Of the map's origin, in degrees, for a path in wgs84.", Range(-90, 90)
    )
    origin_longitude: float = setting(math.nan, "Of that origin, in degrees.", Range(-360, 360))
    origin_elevation: float = setting(0.0, "Of that origin, in m.", Range(-20_000, 20_000))


class TrackerNode(Node):
    """Publish the outer loop's `cmd_vel` and the inner loop's `cmd_torque`, for each odometry."""

    def __init__(self) -> None:
        super().__init__("radiation_tracker")
        given = declare_settings(self, TrackerNodeSettings)
        self._origin = Origin(given.origin_latitude, given.origin_longitude, given.origin_elevation)
        self._pilot = Pilot(CONTROLLERS[given.controller], SkidSteer.fitted(), given, given.spacing)
        self._path: Path | None = None
        self._has_heard = False
        self._poses = PoseHistory()
        self._frame = ""  # that of the path which is followed
        self._velocity = VelocityPublisher(self, given)
        self._torques = self.create_publisher(JointState, "cmd_torque", 10)
        self._spline = self.create_publisher(Path, "trajectory", qos.LATCHED)
        self.create_subscription(Path, "path", self._on_path, 1)
        self.create_subscription(Odometry, "odom", self._on_odometry, _NEWEST)
        PoseListener(self, self._poses.add, odometry=())
        self.create_timer(_SILENCE, self._watch)

    def destroy_node(self) -> None:
        self._let_go()
        super().destroy_node()

    def _on_path(self, message: Path) -> None:
        self._path = message

    def _on_odometry(self, message: Odometry) -> None:
        pose = messages.pose_from_message(message.pose.pose)
        measured = messages.velocity_from_message(message.twist.twist)
        if not all(map(math.isfinite, (*pose, *measured))):
            self.get_logger().error("The odometry is not finite", throttle_duration_sec=5.0)
            return
        self._has_heard = True
        if self._path is not None:
            path, self._path = self._path, None
            self._pilot.stop()
            try:
                self._follow(path, message)
            except InputError as error:
                self.get_logger().error(f"Path refused: {error}")
        try:
            observation = self._observe(message, self._frame)
        except InputError as error:
            if self._pilot.is_engaged:
                self.get_logger().error(f"Stopped following the path: {error}")
            self._let_go()
            return
        was_driving = self._pilot.is_driving
        if (output := self._pilot.step(observation, measured)) is not None:
            self._velocity.publish(output[0], observation.time, message.child_frame_id)
            self._torques.publish(messages.torques_to_message(output[1]))
        if was_driving and not self._pilot.is_driving:
            self.get_logger().info(f"Stopped: {self._pilot.why_stopped}")

    def _observe(self, odometry: Odometry, frame: str) -> Observation:
        """Return the robot's pose in a path's frame, so that localisation corrects its drift."""
        time, own = from_stamp(odometry.header.stamp), odometry.header.frame_id.lstrip("/")
        try:
            parent = self._poses.pose(own, frame.lstrip("/") or own, time, hold=True)
        except MissingPoseError as error:
            cause = f"it is in {frame!r}, and the odometry in {own!r}: {error}"
            raise InputError(None, cause) from None
        return Observation(time, messages.pose_from_message(odometry.pose.pose, parent))

    def _follow(self, path: Path, odometry: Odometry) -> None:
        if not path.poses:
            return
        points = np.array([(each.pose.position.x, each.pose.position.y) for each in path.poses])
        frame = path.header.frame_id
        if frame == _GEODETIC:
            if not all(map(math.isfinite, self._origin)):
                raise InputError(None, "set origin_latitude and origin_longitude, for wgs84")
            points, frame = to_map(points[:, ::-1], self._origin), odometry.header.frame_id
        elif not frame and odometry.header.frame_id:
            raise InputError(None, "it names no frame")
        trajectory = self._pilot.follow(points, self._observe(odometry, frame).pose)
        self._frame, header = frame, Header(stamp=odometry.header.stamp, frame_id=frame)
        self._spline.publish(messages.path_to_message(trajectory.points[::10], header))

    def _watch(self) -> None:
        if not self._has_heard and self._pilot.is_engaged:
            self.get_logger().error("Stopped: no odometry comes. Send the path again.")
            self._let_go()
        self._has_heard = False

    def _let_go(self) -> None:
        if self._pilot.is_engaged:
            self._pilot.disengage()
            self._velocity.stop()
            self._torques.publish(messages.torques_to_message(Torques()))


def main() -> None:
    spin(TrackerNode)


if __name__ == "__main__":
    main()
