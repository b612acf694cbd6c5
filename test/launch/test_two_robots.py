"""Two robots in one Gazebo, each with a layer in its own namespace, as in docs/howto/ros.md."""

import re

import numpy as np
import pytest

from launch_files import SHARE, executable, processes
from manual import text_of
from needs import needs_gazebo
from radiation_core.processes import Child
from radiation_core.transforms import from_xyz_rpy
from sdf_text import model, source, world

STARTS = {"r1": (-2.0, 0.0), "r2": (0.0, 4.0)}
DETECTOR = np.array([0.2, 0.1, 0.3])  # on the rover
LAYER = "/**/radiation_layer: {ros__parameters: {autosave_file: none}}"


def read_points(cloud):
    return np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields])


@needs_gazebo
def test_each_robots_layer_maps_its_own_readings_in_simulation_time(live, write):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import PointCloud2

    from gazebo_radiation.description.sdf.robots import robot_xml
    from radiation_core.ros.qos import LATCHED
    from radiation_missions.simulation.robots import write_rover

    manual = text_of("ros.md")
    config = write(re.search(r"```yaml\n(.*?)```", manual, re.S)[1], "robots.yaml")
    live.start_gazebo(world(model("source", source(1000)), "<gravity>0 0 0</gravity>"))
    sensors = {"config": str(config), "noise": "false", "publish_clock": "true"}
    commands = list(processes(SHARE / "launch/sensors.launch.xml", live.env, **sensors))
    estimates, statuses = {}, []
    for name, place in STARTS.items():
        robot = robot_xml(write_rover(live.folder, dose_rate=False))
        live.client.spawn(robot, name, from_xyz_rpy(*place))
        bridge = [*executable("gazebo_radiation", "radiation_bridge"), "--ros-args"]
        bridge += ["-p", f"model:={name}", "-r", f"__ns:=/{name}", "-r", "odom:=where"]
        commands.append(("bridge", [*bridge, "-r", "/clock:=clock", "-r", "/tf:=tf"]))
        layer = {"namespace": name, "odom_topic": "where", "tf_topic": "tf", "use_sim_time": "true"}
        layer["params_file"] = str(write(LAYER, "layer.yaml"))
        commands += processes(SHARE / "launch/layer.launch.xml", live.env, **layer)
        live.listener.create_subscription(
            PointCloud2,
            f"/{name}/radiation/estimate",
            lambda cloud, name=name: cloud.width and estimates.update({name: read_points(cloud)}),
            LATCHED,
        )
    live.listener.create_subscription(DiagnosticArray, "/diagnostics", statuses.append, 10)
    live.children += [live.enter_context(Child(*command, live.env)) for command in commands]
    live.client.play()

    def stamps(name):
        return [s.header.stamp.sec for s in statuses if name in s.status[0].name]

    live.until(lambda: len(estimates) == 2, "an estimate from each layer")
    live.until(lambda: all(any(stamps(name)) for name in STARTS), "a status from each layer")

    for name, place in STARTS.items():
        detector, cells = DETECTOR + np.array([*place, 0]), estimates[name]
        distances = np.hypot(cells["x"] - detector[0], cells["y"] - detector[1])
        # The estimate is surest at its own robot, which is 4.5 m from the other.
        assert distances[(cells["uncertainty"] / cells["cps"]).argmin()] < 0.6
        # The inverse square law, within the counting noise of one reading: 13% at the weaker.
        true = 1000 / (detector @ detector)
        assert cells["cps"][distances.argmin()] == pytest.approx(true, abs=np.sqrt(true))
        assert max(stamps(name)) < 1e6  # Wall time is over 1e9 s.
