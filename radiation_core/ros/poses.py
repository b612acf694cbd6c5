"""Feeding a pose history from odometry, and from /tf where `tf2_msgs` is installed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header

from radiation_core.ros.node import from_stamp
from radiation_core.transforms import from_quaternion, to_quaternion

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

AddPose = Callable[[str, str, float | None, NDArray[np.float64]], None]

# Best effort hears every publisher, and a lost pose is bridged by its neighbours.
_MOVING = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
_FIXED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def transform_to_message(header: Header, child: str, pose: NDArray[np.float64]) -> TransformStamped:
    joint = TransformStamped(header=header, child_frame_id=child)
    shift, turn = joint.transform.translation, joint.transform.rotation
    shift.x, shift.y, shift.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = to_quaternion(pose)
    return joint


class PoseListener:
    """Hands each pose on `odom`, `/tf` and `/tf_static` to `add`, such as `PoseHistory.add`."""

    def __init__(self, node: Node, add: AddPose, odometry: Sequence[str] = ("odom",)) -> None:
        self._logger = node.get_logger()
        self._add = add
        self._in_tf: set[str] = set()
        for topic in odometry:
            node.create_subscription(Odometry, topic, self._on_odometry, _MOVING)
        if TFMessage is None:
            self._logger.info("tf2_msgs is not installed, so poses come from odometry alone")
        else:
            node.create_subscription(TFMessage, "/tf", lambda m: self._on_tf(m, False), _MOVING)
            node.create_subscription(
                TFMessage, "/tf_static", lambda m: self._on_tf(m, True), _FIXED
            )

    def _on_odometry(self, message: Odometry) -> None:
        # A frame has one parent. /tf often gives the base another than odometry does, and wins.
        if message.child_frame_id.lstrip("/") not in self._in_tf:
            pose = message.pose.pose
            self._record(message, pose.position, pose.orientation, fixed=False)

    def _on_tf(self, message: Any, fixed: bool) -> None:
        for joint in message.transforms:
            self._in_tf.add(joint.child_frame_id.lstrip("/"))
            self._record(joint, joint.transform.translation, joint.transform.rotation, fixed)

    def _record(self, message: Any, position: Any, turn: Any, fixed: bool) -> None:
        parent, child = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
        with np.errstate(invalid="ignore"):  # A quaternion of zeros gives NaN, which is refused.
            pose = from_quaternion(
                [position.x, position.y, position.z], [turn.x, turn.y, turn.z, turn.w]
            )
        try:
            self._add(parent, child, None if fixed else from_stamp(message.header.stamp), pose)
        except ValueError as error:
            self._logger.warning(f"Pose skipped: {error}", throttle_duration_sec=5.0)
