import dataclasses
import os
import signal
import sys
import threading

import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2

from radiation_core.errors import RunError
from radiation_core.processes import Child
from radiation_missions.robot.records import Command
from radiation_missions.simulation.ros.discovery import await_matches
from radiation_missions.simulation.ros.lockstep import join_ros
from radiation_missions.simulation.ros.processes import start_processes
from radiation_missions.simulation.ros.remote_layer import RemoteLayer
from radiation_missions.simulation.ros.simulator import GazeboSimulator
from radiation_missions.simulation.worlds import demo_room
from radiation_missions.trials.demo.comparison import LAYER


def test_a_layer_that_is_slow_to_find_the_detector_still_places_the_first_reading(env):
    scenario = dataclasses.replace(demo_room(), transport=False)
    settings = dataclasses.replace(LAYER, estimator="interpolation")
    with (
        start_processes(scenario, settings, 0, env) as stack,
        join_ros(env, stack.check) as ros,
    ):
        pids = {child.name: child.pid for child in stack.children}
        # The layer answers the mission, and then stands still while the detector appears.
        os.kill(pids["radiation_sensors"], signal.SIGSTOP)
        layer = RemoteLayer(ros, scenario.grid, scenario.given_map, settings.frame)
        os.kill(pids["radiation_layer"], signal.SIGSTOP)
        os.kill(pids["radiation_sensors"], signal.SIGCONT)
        waking = threading.Timer(8.0, os.kill, (pids["radiation_layer"], signal.SIGCONT))
        waking.start()
        try:
            simulator = GazeboSimulator(ros, stack, scenario)
            while not (observation := simulator.step(Command())).readings:
                pass
        finally:
            waking.join()
        layer.update(observation)

        assert observation.readings[0].time == pytest.approx(1.0)
        assert layer.rates()[scenario.grid.cell_of(scenario.start[:2])] >= 0


def test_ends_that_cannot_match_are_named(env):
    command = [
        sys.executable,
        "-m",
        "radiation_missions.simulation.ros.discovery",
        "radiation_layer.ros.node",
    ]
    command += ["LayerNode", "--ros-args", "-p", "estimator:=interpolation"]
    command += ["-p", "autosave_file:=none"]
    with Child("layer", command, env) as layer, join_ros(env, layer.check) as ros:
        ros.node.create_publisher(Odometry, "odom", 1)
        await_matches(ros, ["radiation_layer"], ["odom"])
        # A reliable subscription never matches a best-effort publisher.
        ros.node.create_publisher(PointCloud2, "lossy", qos_profile_sensor_data)
        ros.node.create_subscription(PointCloud2, "lossy", print, 1)

        with pytest.raises(RunError) as raised:
            await_matches(ros, ["absent"], ["lossy", "silent"], patience=0.5)

    assert "absent has not answered" in str(raised.value)
    assert "radiation_mission's publisher on /lossy has matched 0 of 1" in str(raised.value)
    assert "no node publishes /silent" in str(raised.value)
