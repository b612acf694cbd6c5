"""A simulator with the same radiation as Gazebo's, and a robot that moves exactly as told."""

import math

import numpy as np

from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.reading import Reading
from radiation_core.transforms import from_xyz_rpy
from radiation_missions.robot.records import Command, Observation, Pose2D
from radiation_missions.simulation.carried import ROBOT_NAME, heard_detectors, on_robot
from radiation_missions.simulation.scenario import Scenario

_LIFT_SPEED = 0.25  # m/s


def drive(pose: Pose2D, command: Command, duration: float) -> Pose2D:
    """Return the end of the arc that a command describes in `duration`, in s."""
    turn = command.turn * duration
    chord = command.speed * duration * float(np.sinc(turn / math.tau))
    heading = pose.yaw + turn / 2
    x, y = pose.x + chord * math.cos(heading), pose.y + chord * math.sin(heading)
    return Pose2D(x, y, math.remainder(pose.yaw + turn, math.tau))


class Drift:
    """The error of a robot's localisation. It wanders as the robot drives, and stays bounded.

    It is a Gauss-Markov process in the distance driven, which starts from zero.

    Args:
        size: Its root mean square, in m.
        turn: That of the heading's error, in rad.
    """

    _MEMORY = 5.0  # m

    def __init__(self, size: float, seed: int, turn: float = 0.0) -> None:
        self._turn, self._yaw = turn, 0.0
        self._size, self._error = size, np.zeros(2)
        self._rng = np.random.default_rng([seed, len("drift")])

    def told(self, pose: Pose2D, driven: float) -> Pose2D:
        """Return the pose that the robot believes in, after `driven` m more."""
        kept = math.exp(-driven / self._MEMORY)
        spread = self._size * math.sqrt((1 - kept**2) / 2)
        self._error = kept * self._error + self._rng.normal(0, spread, 2)
        dx, dy = self._error.tolist()
        if self._turn:
            self._yaw = kept * self._yaw + self._rng.normal(0, self._turn * math.sqrt(1 - kept**2))
        return Pose2D(pose.x + dx, pose.y + dy, pose.yaw + self._yaw)


class KinematicSimulator:
    """A `Simulator` that needs neither Gazebo nor ROS. Walls do not stop its robot."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.track = [scenario.start]
        self.truth: list[Reading] = []
        self.began = 0.0
        self._step = scenario.step
        self._scene = scenario.scene()
        self._heard = dict(zip(heard_detectors(self._scene), scenario.detectors, strict=True))
        self._first = next(iter(self._heard))
        self._sampler = Sampler(
            self._scene,
            seed,
            transport=LIVE if scenario.transport else None,
            in_batches=True,
            only_at_rest=scenario.counts_at_rest,
        )
        self._sampler.advance(0.0)
        self._scenario = scenario
        self._drift = Drift(scenario.drift, seed, scenario.yaw_drift)
        self.lift = self._risen = 0.0

    def step(self, command: Command) -> Observation:
        time = len(self.track) * self._step
        pose = self._move(command)
        self._scene.set_pose(ROBOT_NAME, placed := self._scenario.placed(pose))
        if reach := self._scenario.lift:
            most, wanted = _LIFT_SPEED * self._step, min(max(self.lift, 0.0), reach)
            self._risen = min(max(wanted, self._risen - most), self._risen + most)
            self._scene.set_pose(f"{ROBOT_NAME}::lift", placed @ from_xyz_rpy(z=self._risen))
        # A world may have detectors of its own, which the robot does not hear.
        samples = [s for s in self._sampler.advance(time) if s.detector in self._heard]
        self.track.append(pose)
        self.truth.extend(sample.truth for sample in samples if sample.detector is self._first)
        readings = tuple(on_robot(s.reading, self._heard[s.detector], reach > 0) for s in samples)
        names = tuple(sample.detector.topic for sample in samples)
        told = self._drift.told(pose, math.dist(pose[:2], self.track[-2][:2]))
        return Observation(time, told, readings, self._scenario.scan(time, pose), None, names)

    def _move(self, command: Command) -> Pose2D:
        return drive(self.track[-1], command, self._step)
