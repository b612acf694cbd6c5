"""Every test runs on loopback, in a Gazebo partition and a ROS domain of this run's own."""

import os
import uuid

import pytest

from radiation_core.processes import isolated_environment

_isolated = isolated_environment()
os.environ.clear()
os.environ.update(_isolated)


@pytest.fixture
def env(monkeypatch):
    """The environment for one test's processes: this run's domain, and a new partition."""
    monkeypatch.setenv("GZ_PARTITION", f"test-{uuid.uuid4().hex[:12]}")
    return dict(os.environ)


@pytest.fixture
def ros():
    """A running rclpy, for nodes made in the test's own process."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    yield rclpy
    rclpy.try_shutdown()


@pytest.fixture
def gzrad(capsys):
    """Run a command in this process. Returns its exit status, stdout and stderr."""
    from radiation_core.cli.main import run

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call
