"""A robot's IMU and GNSS receiver in Gazebo."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gazebo_radiation.gazebo.topics import Subscriber, header_value, seconds


@dataclass(frozen=True)
class Inertial:
    """One sample of an IMU: a quaternion x, y, z, w, rates in rad/s, and specific force in m/s²."""

    time: float
    frame: str
    orientation: tuple[float, float, float, float]
    rates: tuple[float, float, float]
    acceleration: tuple[float, float, float]


@dataclass(frozen=True)
class Fix:
    """One GNSS fix on WGS 84, in degrees and m."""

    time: float
    frame: str
    latitude: float
    longitude: float
    altitude: float


class NavigationSensors(Subscriber):
    """Hears /model/NAME/imu and /model/NAME/gnss, on Gazebo's threads, until `close`."""

    def __init__(
        self, model: str, on_inertial: Callable[[Inertial], None], on_fix: Callable[[Fix], None]
    ) -> None:
        super().__init__()
        self.subscribe(f"/model/{model}/imu", "imu.IMU", lambda m: on_inertial(_inertial(m)))
        self.subscribe(f"/model/{model}/gnss", "navsat.NavSat", lambda m: on_fix(_fix(m)))


def _inertial(imu: Any) -> Inertial:
    turn, rates, force = imu.orientation, imu.angular_velocity, imu.linear_acceleration
    return Inertial(
        time=seconds(imu.header.stamp),
        frame=header_value(imu.header, "frame_id"),
        orientation=(turn.x, turn.y, turn.z, turn.w),
        rates=(rates.x, rates.y, rates.z),
        acceleration=(force.x, force.y, force.z),
    )


def _fix(fix: Any) -> Fix:
    time = seconds(fix.header.stamp)
    return Fix(time, fix.frame_id, fix.latitude_deg, fix.longitude_deg, fix.altitude)
