"""Every test runs on loopback, in a Gazebo partition and a ROS domain of this run's own."""

import os
import uuid

import pytest

from radiation_core.processes import isolated_environment

_isolated = isolated_environment()
os.environ.clear()
os.environ.update(_isolated, OPENBLAS_NUM_THREADS="1")  # Its idle threads spin.


@pytest.fixture(scope="session", autouse=True)
def scatter_cache(tmp_path_factory):
    """No run reads or fills the user's own cache."""
    os.environ["GZRAD_CACHE"] = str(tmp_path_factory.mktemp("scatter"))


@pytest.fixture
def env(monkeypatch, tmp_path_factory):
    """The environment for one test's processes: this run's domain, and a new partition."""
    monkeypatch.setenv("GZ_PARTITION", f"test-{uuid.uuid4().hex[:12]}")
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros")))
    return dict(os.environ)


@pytest.fixture
def ros():
    """A running rclpy, for nodes made in the test's own process."""
    rclpy = pytest.importorskip("rclpy")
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


@pytest.fixture
def live(ros, env, tmp_path):
    """Starts Gazebo and the sensor node on request, and ends them after the test."""
    from live_sensors import Live

    with Live(ros, env, tmp_path) as session:
        yield session


@pytest.fixture
def write(tmp_path):
    """Write a file in the test's folder, and return its path."""

    def write_file(text, name="world.sdf"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write_file
