"""A mission's poses, commands and paths as ROS messages."""

import math

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Twist
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header

from radiation_core.transforms import Floats, from_quaternion
from radiation_missions.robot.records import BASE_FRAME, Command, Pose2D, Scan, Torques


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


def scan_to_message(scan: Scan, header: Header) -> LaserScan:
    """Encode a scan whose beams are evenly spaced."""
    first, last = scan.bearings[[0, -1]].tolist()
    message = LaserScan(header=header, ranges=scan.ranges.tolist(), range_max=scan.reach)
    message.angle_min, message.angle_max = first, last
    message.angle_increment = (last - first) / (len(scan.bearings) - 1)
    return message


def odometry_to_message(pose: Pose2D, velocity: Command, header: Header) -> Odometry:
    message = Odometry(header=header, child_frame_id=BASE_FRAME)
    at, turn = message.pose.pose.position, message.pose.pose.orientation
    at.x, at.y = float(pose.x), float(pose.y)
    turn.z, turn.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    message.twist.twist = command_to_message(velocity)
    return message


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
