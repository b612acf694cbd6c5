"""The outer loops, from a pose and a reference to a velocity: sections 3.5.2 and 3.5.4."""

import functools
import math
from collections.abc import Callable

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.missions.tracking.lqr import lq_gain
from radiation_missions.missions.tracking.trajectory import Reference
from radiation_missions.robot.records import Command, Pose2D

Steering = Callable[[Pose2D, Reference], Command]

_AHEAD = 0.2  # m: the thesis's D
_SLOPE = 1.5  # 1/s: its k
_MOST_CORRECTION = 0.3  # m/s: its l

_LQ_STEP = 0.05  # s
_LQ_ERRORS = (0.1, 0.025, 0.15)  # along, across and in heading, that cost as much as...
_LQ_INPUTS = (0.15, 0.4)  # ... these changes of speed and turn
_LQ_REACH = 0.2  # m of error, beyond which the linear model would have the robot circle
_SLOWEST = 0.1  # m/s. At rest no input moves the robot sideways, and there is no solution.


def tanh_steering(pose: Pose2D, reference: Reference) -> Command:
    """Steer a point ahead of the robot to the same point ahead of the reference.

    These are equations 3.43 to 3.46, with the error as wanted minus actual.
    """
    (x, y, yaw), (speed, turn) = reference
    wanted_heading, heading = _direction(yaw), _direction(pose.yaw)
    error = complex(x - pose.x, y - pose.y) + _AHEAD * (wanted_heading - heading)
    parts = (math.tanh(_SLOPE * part / _MOST_CORRECTION) for part in (error.real, error.imag))
    velocity = complex(speed, _AHEAD * turn) * wanted_heading + _MOST_CORRECTION * complex(*parts)
    own = velocity / heading
    return Command(own.real, own.imag / _AHEAD)


def lq_steering(pose: Pose2D, reference: Reference) -> Command:
    """Regulate the error with the kinematics of equation 3.50, linearised at the reference."""
    (x, y, yaw), (speed, turn) = reference
    offset = complex(pose.x - x, pose.y - y) / _direction(yaw)
    offset /= max(abs(offset) / _LQ_REACH, 1.0)
    error = [offset.real, offset.imag, math.remainder(pose.yaw - yaw, math.tau)]
    gain = _lq_gain(round(max(speed, _SLOWEST), 2), round(turn, 2))
    faster, tighter = (-gain @ error).tolist()
    return Command(speed + faster, turn + tighter)


@functools.lru_cache(maxsize=4096)
def _lq_gain(speed: float, turn: float) -> Floats:
    drift = np.array([[0, turn, 0], [-turn, 0, speed], [0, 0, 0]])
    return lq_gain(drift, np.array([[1.0, 0], [0, 0], [0, 1]]), _LQ_ERRORS, _LQ_INPUTS, _LQ_STEP)


def _direction(yaw: float) -> complex:
    return complex(math.cos(yaw), math.sin(yaw))
