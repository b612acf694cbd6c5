"""Following a path by pure pursuit."""

import math

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.robot.records import Command, Pose2D

_TURN_ON_THE_SPOT = math.pi / 4  # rad, as Nav2's rotate_to_heading_min_angle


def pursue(pose: Pose2D, path: Floats, speed: float, turn_rate: float, lookahead: float) -> Command:
    """Steer along the arc to the first point of `path` that is `lookahead` away, in m.

    The robot does not slow down where the cost is high, since that would raise its dose.

    Args:
        path: Points (n, 2), from the robot on.
        speed: The highest speed, in m/s.
        turn_rate: The highest rate of turn, in rad/s.
    """
    offsets = path - (pose.x, pose.y)
    distances = np.linalg.norm(offsets, axis=1)
    target = next(iter(np.flatnonzero(distances >= lookahead)), -1)
    bearing = math.atan2(offsets[target, 1], offsets[target, 0]) - pose.yaw
    bearing = math.remainder(bearing, math.tau)
    if abs(bearing) > _TURN_ON_THE_SPOT:
        return Command(0.0, math.copysign(turn_rate, bearing))
    curvature = 2 * math.sin(bearing) / max(float(distances[target]), 1e-9)
    if abs(curvature) * speed > turn_rate:
        speed = turn_rate / abs(curvature)
    return Command(speed, speed * curvature)
