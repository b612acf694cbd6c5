"""The `radiation_bridge` node: the topics of ros_gz_bridge that a wheeled robot needs."""

import math

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from gazebo_radiation.gazebo.drive import Drive, Motion, Sweep
from radiation_core.ros.node import declare, spin, to_stamp
from radiation_core.ros.poses import TFMessage


class BridgeNode(Node):
    """Pass `cmd_vel` to a model in Gazebo, and bring back `odom`, `scan` and `/clock`.

    A command that the robot was there to hear is repeated on `cmd_vel_out`, so that a caller in
    lock-step knows when to step.
    """

    def __init__(self) -> None:
        super().__init__("radiation_bridge")
        model = declare(self, "model", "robot", "The robot's name in Gazebo.")
        self._time = -math.inf
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._odometry = self.create_publisher(Odometry, "odom", 100)
        self._tf = self.create_publisher(TFMessage, "/tf", 100) if TFMessage else None
        self._sent = self.create_publisher(Twist, "cmd_vel_out", 10)
        self._scans = self.create_publisher(LaserScan, "scan", 10)
        self._drive = Drive(model, self._on_motion, self._on_clock, self._on_sweep)
        self.create_subscription(Twist, "cmd_vel", self._on_command, 10)

    def destroy_node(self) -> None:
        self._drive.close()
        super().destroy_node()

    def _on_command(self, message: Twist) -> None:
        speed, turn = message.linear.x, message.angular.z
        if not (math.isfinite(speed) and math.isfinite(turn)):
            self.get_logger().error("Stopping: cmd_vel is not finite", throttle_duration_sec=5.0)
            self._drive.command(0.0, 0.0)
        elif self._drive.command(speed, turn):
            self._sent.publish(message)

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
            joint = TransformStamped(header=message.header, child_frame_id=motion.child_frame)
            shift = joint.transform.translation
            shift.x, shift.y, shift.z = motion.position
            joint.transform.rotation = turn
            self._tf.publish(TFMessage(transforms=[joint]))


def main() -> None:
    spin(BridgeNode)


if __name__ == "__main__":
    main()
