"""`cmd_vel`, as a `Twist` or a `TwistStamped`, chosen by the parameter that Nav2 has for it."""

from collections.abc import Callable
from dataclasses import dataclass

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import Header

from radiation_core.ros.node import to_stamp
from radiation_core.settings import Settings, setting
from radiation_missions.robot.records import Command
from radiation_missions.robot.ros.messages import command_to_message


@dataclass(frozen=True)
class VelocitySettings(Settings):
    enable_stamped_cmd_vel: bool = setting(False, "cmd_vel is a TwistStamped, not a Twist.")


class VelocityPublisher:
    """Stamps a command with the pose that it answers, which is on the clock of the robot's base."""

    def __init__(self, node: Node, settings: VelocitySettings) -> None:
        self._is_stamped = settings.enable_stamped_cmd_vel
        kind = TwistStamped if self._is_stamped else Twist
        self._publisher = node.create_publisher(kind, "cmd_vel", 10)
        self._header = Header()

    def publish(self, command: Command, time: float, robot_frame: str) -> None:
        self._header = Header(stamp=to_stamp(time), frame_id=robot_frame)
        self._send(command)

    def stop(self) -> None:
        self._send(Command())

    def _send(self, command: Command) -> None:
        twist = command_to_message(command)
        stamped = TwistStamped(header=self._header, twist=twist) if self._is_stamped else None
        self._publisher.publish(stamped or twist)


def subscribe_to_velocity(
    node: Node, settings: VelocitySettings, take: Callable[[Twist], None]
) -> None:
    if settings.enable_stamped_cmd_vel:
        node.create_subscription(TwistStamped, "cmd_vel", lambda message: take(message.twist), 10)
    else:
        node.create_subscription(Twist, "cmd_vel", take, 10)
