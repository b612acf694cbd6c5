"""Following a trajectory, and the thesis's three pairs of an outer and an inner loop."""

from collections.abc import Callable
from typing import NamedTuple

from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.missions.tracking.motors import lq_motors, pi_motors
from radiation_missions.missions.tracking.steering import Steering, lq_steering, tanh_steering
from radiation_missions.missions.tracking.trajectory import Limits, Trajectory
from radiation_missions.robot.records import Command, Motors, Observation

_SPEED_MARGIN, _TURN_MARGIN = 0.2, 0.5  # m/s and rad/s over the limits, for catching up


class Controller(NamedTuple):
    """An outer loop, and what makes the inner loop from a model and whether to feed it forward."""

    steering: Steering
    motors: Callable[[SkidSteer, bool], Motors]


CONTROLLERS = {
    "t-pi": Controller(tanh_steering, pi_motors),
    "lq-pi": Controller(lq_steering, pi_motors),
    "lq-lq": Controller(lq_steering, lq_motors),
}


def top_speeds(limits: Limits) -> tuple[float, float]:
    """Return the most speed and turn that a robot may use to keep to a trajectory."""
    return limits.speed + _SPEED_MARGIN, limits.turn_rate + _TURN_MARGIN


class Tracker:
    """A `Mission` that starts a trajectory at its first observation, and stops when time is up."""

    def __init__(self, trajectory: Trajectory, steering: Steering) -> None:
        self.trajectory = trajectory
        self.began: float | None = None
        self.done = False
        self._steering = steering

    def step(self, observation: Observation) -> Command:
        if self.began is None:
            self.began = observation.time
        time = observation.time - self.began
        self.done = time >= self.trajectory.duration
        if self.done:
            return Command()
        speed, turn = self._steering(observation.pose, self.trajectory.at(time))
        fastest, tightest = top_speeds(self.trajectory.limits)
        return Command(min(max(speed, -fastest), fastest), min(max(turn, -tightest), tightest))
