import numpy as np
import pytest

from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation.kinematic import Drift


def test_a_drift_has_its_size_moves_little_in_a_step_and_stands_when_the_robot_does():
    drift, pose = Drift(0.1, seed=0), Pose2D(3.0, 4.0, 1.0)

    errors = np.array([drift.told(pose, 0.2) for _ in range(20_000)]) - pose

    assert np.sqrt((errors**2).sum(axis=1).mean()) == pytest.approx(0.1, rel=0.05)
    assert np.diff(errors, axis=0).std() < 0.02
    assert drift.told(pose, 0.0) == drift.told(pose, 0.0)


def test_the_heading_drifts_by_its_own_size():
    drift = Drift(0.1, seed=0, turn=0.02)

    yaws = [drift.told(Pose2D(0.0, 0.0, 1.0), 1.0).yaw for _ in range(10_000)]

    assert (np.mean(yaws), np.std(yaws)) == pytest.approx((1.0, 0.02), abs=0.002)
