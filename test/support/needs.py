"""Skipping what needs Gazebo where it is missing. For ROS or an extra, use `importorskip`."""

import pytest

from radiation_missions.simulation.backends import missing_for_gazebo

needs_gazebo = pytest.mark.skipif(bool(missing_for_gazebo()), reason=str(missing_for_gazebo()))


def require_gazebo():
    if cause := missing_for_gazebo():
        pytest.skip(cause)
