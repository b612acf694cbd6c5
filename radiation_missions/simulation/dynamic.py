"""The built-in simulator, for a robot that is driven by its wheels' torques."""

from collections import deque

import numpy as np

from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.robot.records import Command, Motors, Pose2D
from radiation_missions.simulation.kinematic import KinematicSimulator, drive
from radiation_missions.simulation.scenario import Scenario

_SUBSTEP = 0.01  # s
_AVERAGED = 10  # substeps, over which Gazebo's odometry averages the speeds that it reports


class DynamicSimulator(KinematicSimulator):
    """Each command goes through `motors`, and the robot moves by `model`, as on level ground."""

    def __init__(self, scenario: Scenario, seed: int, motors: Motors, model: SkidSteer) -> None:
        super().__init__(scenario, seed)
        self._motors, self._model = motors, model
        self._velocities = deque([Command()] * _AVERAGED, _AVERAGED)

    def _move(self, command: Command) -> Pose2D:
        measured = Command(*np.mean(self._velocities, axis=0).tolist())
        torques = self._motors.step(command, measured, self._step)
        pose = self.track[-1]
        for _ in range(round(self._step / _SUBSTEP)):
            self._velocities.append(self._model.advance(self._velocities[-1], torques, _SUBSTEP))
            pose = drive(pose, self._velocities[-1], _SUBSTEP)
        return pose
