"""The inner loops, from a velocity to wheel torques: section 3.5.3 of the thesis."""

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.missions.tracking.lqr import lq_gain
from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.robot.records import Command, Torques

PERIOD = 0.05  # s, for which the gains are made
_DELAY = 0.075  # s: half a period, and half the 0.1 s over which Gazebo averages its speeds

_LQ_ERRORS = (0.04, 0.15, 0.02, 0.06)  # of speed, turn and their integrals, that cost as much as
_LQ_TORQUE = 1.0  # this, in N m on each side


class Regulator:
    """`Motors` whose torques are linear in the errors of speed and turn, and in their integrals.

    Args:
        gain: (2, 4), from those four to the left and the right torque.
        feedforward: Add the torques that the model needs for the wanted velocity.
    """

    def __init__(self, model: SkidSteer, gain: Floats, feedforward: bool) -> None:
        self._model, self._gain, self._feedforward = model, gain, feedforward
        self._integral = np.zeros(2)

    def step(self, wanted: Command, measured: Command, duration: float) -> Torques:
        error = np.subtract(wanted, measured)
        integral = self._integral + error * duration
        torques = self._gain @ np.r_[error, integral]
        if self._feedforward:
            torques += self._model.holding(wanted)
        most = self._model.most_torque
        excess = torques - torques.clip(-most, most)
        if excess @ self._gain[:, 2:] @ error <= 0:  # Otherwise the integral would wind up.
            self._integral = integral
        return Torques(*torques.clip(-most, most).tolist())


def pi_motors(model: SkidSteer, feedforward: bool = True) -> Regulator:
    """Return one PI controller for the speed of each side: equation 3.51.

    It is tuned by Skogestad's SIMC rule, for the robot's mass behind a delay.
    """
    gain, integral_time = model.mass * model.wheel_radius / 4 / (2 * _DELAY), 8 * _DELAY
    sides = np.array([model.side_speeds(Command(1, 0)), model.side_speeds(Command(0, 1))]).T
    return Regulator(model, gain * np.hstack([sides, sides / integral_time]), feedforward)


def lq_motors(model: SkidSteer, feedforward: bool = True) -> Regulator:
    """Return the regulator of the linear dynamics, equation 3.49, and of its errors' integrals."""
    masses = np.array([model.mass, model.inertia])
    drift, inputs = np.zeros((4, 4)), np.zeros((4, 2))
    drift[:2, :2], drift[2:, :2] = np.diag([-model.drag, -model.turn_drag] / masses), np.eye(2)
    levers = np.array([[1, 1], [-model.half_track, model.half_track]])
    inputs[:2] = 2 * levers / model.wheel_radius / masses[:, None]
    gain = lq_gain(drift, inputs, _LQ_ERRORS, (_LQ_TORQUE,) * 2, PERIOD)
    return Regulator(model, gain, feedforward)
