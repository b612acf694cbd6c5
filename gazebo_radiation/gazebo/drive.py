"""A wheeled robot in Gazebo: its velocity command, its odometry, its lidar, and the clock."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.topics import Subscriber, header_value, seconds
from radiation_core.errors import InputError, Place

_CLOCK_RATE = 100  # messages a second of wall time. Gazebo sends one for every update.


@dataclass(frozen=True)
class Motion:
    """One message of odometry: the pose of `child_frame` in `frame`, and its speeds.

    The orientation is a quaternion x, y, z, w. Speed is forward, and turn is about z.
    """

    time: float
    frame: str
    child_frame: str
    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
    speed: float
    turn: float


@dataclass(frozen=True)
class Sweep:
    """One scan of a planar lidar: `ranges` within `limits`, in m, between `angles`, in rad."""

    time: float
    frame: str
    angles: tuple[float, float]
    step: float
    limits: tuple[float, float]
    ranges: list[float]


class Drive(Subscriber):
    """The topics of a model with Gazebo's DiffDrive system, under their default names.

    A lidar is heard on /model/NAME/scan. Torques go to joints that have an ApplyJointForce system.

    """

    def __init__(
        self,
        model: str,
        on_motion: Callable[[Motion], None],
        on_clock: Callable[[float], None],
        on_sweep: Callable[[Sweep], None],
    ) -> None:
        super().__init__()
        self._model = model
        self._joints: dict[str, Any] = {}
        self._velocity = self.node.advertise(f"/model/{model}/cmd_vel", message("twist.Twist"))
        if not self._velocity.valid():
            raise InputError(Place("parameter model"), f"{model!r} cannot be in a topic's name")
        self._lift = self.node.advertise(f"/model/{model}/cmd_lift", message("double.Double"))
        self.subscribe(
            f"/model/{model}/odometry", "odometry.Odometry", lambda m: on_motion(_motion(m))
        )
        self.subscribe(f"/model/{model}/scan", "laserscan.LaserScan", lambda m: on_sweep(_sweep(m)))
        self.subscribe("/clock", "clock.Clock", lambda m: on_clock(seconds(m.sim)), _CLOCK_RATE)

    def command(self, speed: float, turn: float) -> bool:
        """Send a speed in m/s and a turn in rad/s. Return whether the robot is there to hear."""
        heard = bool(self._velocity.has_connections())
        self._velocity.publish(message("twist.Twist")(linear={"x": speed}, angular={"z": turn}))
        return heard

    def lift(self, height: float) -> None:
        """Send a height in m to a JointPositionController on /model/NAME/cmd_lift."""
        self._lift.publish(message("double.Double")(data=height))

    def apply(self, torques: Mapping[str, float]) -> bool:
        """Send torques in N m to the joints named. Return whether all are there to hear."""
        double = message("double.Double")
        for joint in torques.keys() - self._joints.keys():
            topic = f"/model/{self._model}/joint/{joint}/cmd_force"
            if not (publisher := self.node.advertise(topic, double)).valid():
                raise InputError(None, f"{joint!r} cannot be the name of a joint")
            self._joints[joint] = publisher
        heard = all(self._joints[joint].has_connections() for joint in torques)
        for joint, torque in torques.items():
            self._joints[joint].publish(double(data=torque))
        return heard

    def release(self) -> None:
        """Take the torque off every joint that was given one."""
        self.apply(dict.fromkeys(self._joints, 0.0))

    def close(self) -> None:
        """Stop the robot, which would otherwise keep its last command, and stop listening."""
        self.command(0.0, 0.0)
        self.release()
        super().close()


def _sweep(scan: Any) -> Sweep:
    angles, limits = (scan.angle_min, scan.angle_max), (scan.range_min, scan.range_max)
    time = seconds(scan.header.stamp)
    return Sweep(time, scan.frame, angles, scan.angle_step, limits, list(scan.ranges))


def _motion(odometry: Any) -> Motion:
    at, turn = odometry.pose.position, odometry.pose.orientation
    return Motion(
        time=seconds(odometry.header.stamp),
        frame=header_value(odometry.header, "frame_id"),
        child_frame=header_value(odometry.header, "child_frame_id"),
        position=(at.x, at.y, at.z),
        orientation=(turn.x, turn.y, turn.z, turn.w),
        speed=odometry.twist.linear.x,
        turn=odometry.twist.angular.z,
    )
