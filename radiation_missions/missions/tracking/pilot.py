"""Both loops of a controller, for a robot that is given one path after another."""

import math

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.missions.tracking.motors import PERIOD
from radiation_missions.missions.tracking.tracker import Controller, Tracker
from radiation_missions.missions.tracking.trajectory import Limits, Trajectory, thinned
from radiation_missions.robot.records import Command, Motors, Observation, Pose2D, Torques

_FURTHEST = 1.0  # m from its reference. Further off, the robot would cut across unknown ground.


class Pilot:
    """It is silent until its first path. After a path it holds the robot still.

    Args:
        spacing: A waypoint that is nearer than this to the one before, in m, is dropped. A spline
            through every cell of a planner's path would wriggle.
    """

    def __init__(
        self, controller: Controller, model: SkidSteer, limits: Limits, spacing: float
    ) -> None:
        self.why_stopped = ""
        self._controller, self._model = controller, model
        self._limits, self._spacing = limits, spacing
        self._tracker: Tracker | None = None
        self._motors: Motors | None = None
        self._time = -math.inf

    @property
    def is_driving(self) -> bool:
        return self._tracker is not None

    @property
    def is_engaged(self) -> bool:
        return self._motors is not None

    def follow(self, waypoints: Floats, pose: Pose2D) -> Trajectory:
        """Set off from `pose`, and from rest, through waypoints (n, 2)."""
        points = thinned(np.vstack([pose[:2], waypoints]), self._spacing)
        trajectory = Trajectory(points, self._limits, pose.yaw)
        self._tracker = Tracker(trajectory, self._controller.steering)
        self._motors = self._motors or self._controller.motors(self._model, True)
        return trajectory

    def stop(self, why: str = "") -> None:
        self._tracker, self.why_stopped = None, why

    def disengage(self) -> None:
        self._tracker = self._motors = None

    def step(self, observation: Observation, measured: Command) -> tuple[Command, Torques] | None:
        elapsed, self._time = observation.time - self._time, observation.time
        if self._motors is None:
            return None
        if elapsed < 0:
            self.stop("time went backwards")
        command = self._steer(self._tracker, observation) if self._tracker else Command()
        return command, self._motors.step(command, measured, min(max(elapsed, 0), 2 * PERIOD))

    def _steer(self, tracker: Tracker, observation: Observation) -> Command:
        command = tracker.step(observation)
        wanted = tracker.trajectory.at(observation.time - (tracker.began or 0.0)).pose
        error = math.dist(wanted[:2], observation.pose[:2])
        if error > _FURTHEST:
            self.stop(f"the robot is {error:.2f} m from where it should be")
            return Command()
        if tracker.done:
            self.stop(f"the path has ended, {error:.2f} m from its last waypoint")
        return command
