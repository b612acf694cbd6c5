"""A simulator with the same radiation as Gazebo's, and a robot that moves exactly as told."""

import math

import numpy as np

from gazebo_radiation.scene.sampler import Sampler
from radiation_core.reading import Reading
from radiation_missions.robot import Command, Observation, Pose2D
from radiation_missions.scenario import ROBOT_NAME, Scenario


def drive(pose: Pose2D, command: Command, duration: float) -> Pose2D:
    """Return the end of the arc that a command describes in `duration`, in s."""
    turn = command.turn * duration
    chord = command.speed * duration * float(np.sinc(turn / math.tau))
    heading = pose.yaw + turn / 2
    x, y = pose.x + chord * math.cos(heading), pose.y + chord * math.sin(heading)
    return Pose2D(x, y, math.remainder(pose.yaw + turn, math.tau))


class KinematicSimulator:
    """A `Simulator` that needs neither Gazebo nor ROS. Walls do not stop its robot."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.track = [scenario.start]
        self.truth: list[Reading] = []
        self._step = scenario.step
        self._scene = scenario.scene()
        self._sampler = Sampler(self._scene, seed)
        self._sampler.advance(0.0)

    def step(self, command: Command) -> Observation:
        time = len(self.track) * self._step
        pose = drive(self.track[-1], command, self._step)
        self._scene.set_pose(ROBOT_NAME, pose.matrix())
        samples = self._sampler.advance(time)
        self.track.append(pose)
        self.truth.extend(sample.truth for sample in samples)
        return Observation(time, pose, tuple(sample.reading for sample in samples))
