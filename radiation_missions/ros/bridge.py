"""The `radiation_bridge` node: the topics of ros_gz_bridge that a wheeled robot needs."""

import array
import math
from dataclasses import dataclass

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState, LaserScan, NavSatFix, NavSatStatus
from std_msgs.msg import Float64, Header

from gazebo_radiation.gazebo.drive import Drive, Motion, Sweep
from gazebo_radiation.gazebo.images import CameraFeed, RawImage
from gazebo_radiation.gazebo.imu_gnss import Fix, Inertial, NavigationSensors
from radiation_core.errors import InputError
from radiation_core.ros.node import spin, to_stamp
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import TFMessage, transform_to_message
from radiation_core.settings import setting
from radiation_core.transforms import Floats, from_quaternion, invert
from radiation_missions.robot.ros.velocity import VelocitySettings, subscribe_to_velocity


@dataclass(frozen=True)
class BridgeNodeSettings(VelocitySettings):
    model: str = setting("robot", "The robot's name in Gazebo.")
    odom_frame: str = setting("", "A frame at the robot's start, between map and robot on /tf.")


class BridgeNode(Node):
    """Pass `cmd_vel`, `cmd_torque` and `cmd_lift` to a model in Gazebo, and return what it senses.

    A command that the robot was there to hear is repeated on `cmd_vel_out` or `cmd_torque_out`, so
    that a caller in lock-step knows when to step.
    """

    def __init__(self) -> None:
        super().__init__("radiation_bridge")
        settings = declare_settings(self, BridgeNodeSettings)
        model, self._odom_frame = settings.model, settings.odom_frame
        self._start: Floats | None = None
        self._time = -math.inf
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._odometry = self.create_publisher(Odometry, "odom", 100)
        self._tf = self.create_publisher(TFMessage, "/tf", 100) if TFMessage else None
        self._sent = self.create_publisher(Twist, "cmd_vel_out", 10)
        self._scans = self.create_publisher(LaserScan, "scan", 10)
        self._applied = self.create_publisher(JointState, "cmd_torque_out", 10)
        self._imu = self.create_publisher(Imu, "imu/data", 100)
        self._fixes = self.create_publisher(NavSatFix, "gps/fix", 10)
        self._drive = Drive(model, self._on_motion, self._on_clock, self._on_sweep)
        subscribe_to_velocity(self, settings, self._on_command)
        self.create_subscription(JointState, "cmd_torque", self._on_torques, 10)
        self.create_subscription(Float64, "cmd_lift", self._on_lift, 10)
        self._sensors = NavigationSensors(model, self._on_inertial, self._on_fix)
        self._images = {
            "rgb8": self.create_publisher(Image, "camera/image", 2),
            "32FC1": self.create_publisher(Image, "camera/depth_image", 2),
        }
        self._optics = self.create_publisher(CameraInfo, "camera/camera_info", 2)
        self._camera = CameraFeed(model, self._on_picture, self._on_optics)

    def destroy_node(self) -> None:
        self._drive.close()
        self._sensors.close()
        self._camera.close()
        super().destroy_node()

    def _on_command(self, message: Twist) -> None:
        speed, turn = message.linear.x, message.angular.z
        if not (math.isfinite(speed) and math.isfinite(turn)):
            self.get_logger().error("Stopping: cmd_vel is not finite", throttle_duration_sec=5.0)
            self._drive.command(0.0, 0.0)
        elif self._drive.command(speed, turn):
            self._sent.publish(message)

    def _on_lift(self, message: Float64) -> None:
        if math.isfinite(message.data):
            self._drive.lift(message.data)

    def _on_torques(self, message: JointState) -> None:
        names, efforts = message.name, message.effort
        try:
            if len(names) != len(efforts) or not all(map(math.isfinite, efforts)):
                raise InputError(None, "it needs one finite effort for each name")
            if self._drive.apply(dict(zip(names, efforts, strict=True))):
                self._applied.publish(message)
        except InputError as error:
            self.get_logger().error(f"Coasting: cmd_torque: {error}", throttle_duration_sec=5.0)
            self._drive.release()

    def _on_inertial(self, sample: Inertial) -> None:
        message = Imu()
        message.header.stamp, message.header.frame_id = to_stamp(sample.time), sample.frame
        turn, rates = message.orientation, message.angular_velocity
        force = message.linear_acceleration
        turn.x, turn.y, turn.z, turn.w = sample.orientation
        rates.x, rates.y, rates.z = sample.rates
        force.x, force.y, force.z = sample.acceleration
        self._imu.publish(message)

    def _on_fix(self, fix: Fix) -> None:
        message = NavSatFix(latitude=fix.latitude, longitude=fix.longitude, altitude=fix.altitude)
        message.header.stamp, message.header.frame_id = to_stamp(fix.time), fix.frame
        message.status.status = NavSatStatus.STATUS_FIX
        message.status.service = NavSatStatus.SERVICE_GPS
        self._fixes.publish(message)

    def _on_picture(self, picture: RawImage) -> None:
        message = Image(height=picture.height, width=picture.width, encoding=picture.encoding)
        message.header.stamp, message.header.frame_id = to_stamp(picture.time), picture.frame
        message.step, message.data = picture.step, array.array("B", picture.data)
        self._images[picture.encoding].publish(message)

    def _on_optics(self, time: float, width: int, height: int, matrix: list[float]) -> None:
        message = CameraInfo(width=width, height=height, k=matrix)
        message.header.stamp = to_stamp(time)
        self._optics.publish(message)

    def _on_clock(self, time: float) -> None:
        if time != self._time:
            self._time = time
            self._clock_out.publish(Clock(clock=to_stamp(time)))

    def _on_sweep(self, sweep: Sweep) -> None:
        message = LaserScan(ranges=sweep.ranges, angle_increment=sweep.step)
        message.header.stamp, message.header.frame_id = to_stamp(sweep.time), sweep.frame
        message.angle_min, message.angle_max = sweep.angles
        message.range_min, message.range_max = sweep.limits
        self._scans.publish(message)

    def _on_motion(self, motion: Motion) -> None:
        message = Odometry(child_frame_id=motion.child_frame)
        message.header.stamp, message.header.frame_id = to_stamp(motion.time), motion.frame
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        at.x, at.y, at.z = motion.position
        turn.x, turn.y, turn.z, turn.w = motion.orientation
        message.twist.twist.linear.x, message.twist.twist.angular.z = motion.speed, motion.turn
        self._odometry.publish(message)
        if self._tf is not None:
            if self._start is None:
                self._start = from_quaternion(motion.position, motion.orientation)
            self._tf.publish(TFMessage(transforms=frames(motion, self._odom_frame, self._start)))


def frames(motion: Motion, odom_frame: str, start: Floats) -> list[TransformStamped]:
    """Return the way from the map to the robot, through `odom_frame` at `start` if it is named."""
    pose = from_quaternion(motion.position, motion.orientation)
    links = [(motion.frame, motion.child_frame, pose)]
    if odom_frame:
        links = [
            (motion.frame, odom_frame, start),
            (odom_frame, motion.child_frame, invert(start) @ pose),
        ]
    stamp = to_stamp(motion.time)
    return [
        transform_to_message(Header(stamp=stamp, frame_id=parent), child, matrix)
        for parent, child, matrix in links
    ]


def main() -> None:
    spin(BridgeNode)


if __name__ == "__main__":
    main()
