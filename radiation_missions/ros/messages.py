"""A mission's poses, commands and paths as ROS messages."""

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Twist
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header

from radiation_core.transforms import Floats, from_quaternion
from radiation_missions.robot import Command, Pose2D, Scan, Torques


def pose_from_message(pose: Pose) -> Pose2D:
    at, turn = pose.position, pose.orientation
    return Pose2D.from_matrix(from_quaternion([at.x, at.y, at.z], [turn.x, turn.y, turn.z, turn.w]))


def scan_from_message(message: LaserScan) -> Scan:
    ranges = np.array(message.ranges, dtype=np.float64)
    bearings = message.angle_min + message.angle_increment * np.arange(len(ranges))
    return Scan(bearings, ranges, message.range_max)


def point_to_message(x: float, y: float, header: Header) -> PoseStamped:
    message = PoseStamped(header=header)
    message.pose.position.x, message.pose.position.y = float(x), float(y)
    return message


def path_to_message(path: Floats, header: Header) -> Path:
    return Path(header=header, poses=[point_to_message(x, y, header) for x, y in path])


def command_to_message(command: Command) -> Twist:
    message = Twist()
    message.linear.x, message.angular.z = float(command.speed), float(command.turn)
    return message


def velocity_from_message(twist: Twist) -> Command:
    return Command(twist.linear.x, twist.angular.z)


def torques_to_message(torques: Torques) -> JointState:
    """Return the efforts for the wheels of worlds/robots/skid_steer.urdf.xacro."""
    names = [f"{end}_{side}_wheel_joint" for side in torques._fields for end in ("front", "rear")]
    return JointState(name=names, effort=np.repeat(torques, 2).astype(float).tolist())
