"""A mission's poses, commands and paths as ROS messages."""

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Twist
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header

from radiation_core.transforms import Floats, from_quaternion
from radiation_missions.robot.records import Command, Pose2D, Scan, Torques


def pose_from_message(pose: Pose, parent: Floats | None = None) -> Pose2D:
    """Return a pose in its own frame, or in the frame where that one has the pose `parent`."""
    at, turn = pose.position, pose.orientation
    matrix = from_quaternion([at.x, at.y, at.z], [turn.x, turn.y, turn.z, turn.w])
    return Pose2D.from_matrix(matrix if parent is None else parent @ matrix)


def scan_from_message(message: LaserScan, mount: Floats | None = None) -> Scan:
    """Return the scan of a lidar at the robot's centre, or with the pose `mount` on the robot."""
    ranges = np.array(message.ranges, dtype=np.float64)
    ranges[ranges < message.range_min] = np.nan
    ranges[ranges > message.range_max] = np.inf
    bearings = message.angle_min + message.angle_increment * np.arange(len(ranges))
    if mount is None:
        return Scan(bearings, ranges, message.range_max)
    x, y = mount[:2, :2] @ [np.cos(bearings), np.sin(bearings)]
    bearings = np.unwrap(np.arctan2(y, x))
    order = np.argsort(bearings)  # A lidar may hang upside down, or turn clockwise.
    return Scan(bearings[order], ranges[order], message.range_max, (mount[0, 3], mount[1, 3]))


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
