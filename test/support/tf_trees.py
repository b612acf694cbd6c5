"""The shapes of the TurtleBots' TF trees, under a localisation that stamps early or late."""

import math

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from radiation_core.ros.node import to_stamp
from radiation_core.ros.qos import LATCHED
from radiation_core.transforms import from_xyz_rpy, invert, to_quaternion

QUARTER = math.pi / 2
OPTICAL = (0, 0, 0, -QUARTER, 0, -QUARTER)
# The frame that odometry moves, and the fixed joints.
TREES = {
    "turtlebot3": (
        "base_footprint",
        [
            ("base_footprint", "base_link", (0, 0, 0.01)),
            ("base_link", "lidar", (-0.064, 0, 0.122)),
            ("base_link", "camera", (0.07, 0, 0.1)),
            ("camera", "optical", OPTICAL),
        ],
    ),
    "turtlebot4": (
        "base_link",
        [
            ("base_link", "base_footprint", ()),
            ("base_link", "lidar", (-0.04, 0, 0.19, 0, 0, QUARTER)),
            ("base_link", "camera", (-0.06, 0, 0.24)),
            ("camera", "optical", OPTICAL),
        ],
    ),
}
# How far the newest stamp of `odom` in `map` is ahead of the odometry's, in s.
LEADS = {"slam_toolbox": 0.2, "slam_toolbox with a slow scan": -0.3, "amcl": 1.0}
ODOM = from_xyz_rpy(3.0, -1.0, yaw=2.0)


def _joint(parent, child, time, pose):
    joint = TransformStamped(child_frame_id=child)
    joint.header.frame_id, joint.header.stamp = parent, to_stamp(time)
    shift, turn = joint.transform.translation, joint.transform.rotation
    shift.x, shift.y, shift.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = to_quaternion(pose)
    return joint


class Robot:
    """A unicycle that publishes `odom` and /tf. `pose` is its true x, y and yaw in `map`."""

    def __init__(self, node, tree, localisation="slam_toolbox", pose=(0.0, 0.0, 0.0)):
        self.time, self.pose = 10.0, np.array(pose, dtype=float)
        (self._base, fixed), self._lead = TREES[tree], LEADS[localisation]
        self.joints = {child: from_xyz_rpy(*numbers) for _, child, numbers in fixed}
        joints = [_joint(parent, child, 0.0, self.joints[child]) for parent, child, _ in fixed]
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
            TFMessage(transforms=joints)
        )
        self.tf = node.create_publisher(TFMessage, "/tf", 100)
        self.odometry = node.create_publisher(Odometry, "odom", 100)

    def step(self, speed=0.0, turn=0.0, seconds=0.1):
        yaw = self.pose[2]
        self.pose += seconds * np.array([speed * math.cos(yaw), speed * math.sin(yaw), turn])
        self.time = round(self.time + seconds, 6)
        self.tf.publish(TFMessage(transforms=[_joint("map", "odom", self.time + self._lead, ODOM)]))
        pose = invert(ODOM) @ from_xyz_rpy(*self.pose[:2], yaw=self.pose[2])
        joint = _joint("odom", self._base, self.time, pose)
        self.tf.publish(TFMessage(transforms=[joint]))
        message = Odometry(header=joint.header, child_frame_id=self._base)
        at, message.pose.pose.orientation = message.pose.pose.position, joint.transform.rotation
        at.x, at.y, at.z = pose[:3, 3].tolist()
        message.twist.twist.linear.x, message.twist.twist.angular.z = float(speed), float(turn)
        self.odometry.publish(message)
