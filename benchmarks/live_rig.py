"""A real Gazebo server, the sensor node and a subscriber, as the tests have them."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

from radiation_core.processes import isolated_environment

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))


@contextlib.contextmanager
def live_rig():
    env = isolated_environment()
    os.environ.update(env)
    import rclpy

    from live_sensors import Live

    rclpy.init()
    try:
        with tempfile.TemporaryDirectory() as folder, Live(rclpy, env, Path(folder)) as live:
            yield live
    finally:
        rclpy.try_shutdown()
