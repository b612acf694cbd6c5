"""The TurtleBot page, command by command: Nav2's own robot, world, parameters and launch file."""

import contextlib
import math
import pathlib
import shutil
import subprocess
from functools import reduce
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from launch_files import SHARE
from manual import commands, examples
from nav2_install import require, require_packages
from needs import needs_gazebo
from radiation_core.processes import Child

require("nav2_bringup", "nav2_smac_planner", "nav2_regulated_pure_pursuit_controller")
require_packages("nav2_minimal_tb3_sim", "robot_state_publisher", "gazebo_radiation")

from nav_msgs.msg import OccupancyGrid, Odometry, Path  # noqa: E402
from tf2_msgs.msg import TFMessage  # noqa: E402

from radiation_core.grid import grid_from_message  # noqa: E402
from radiation_core.ros import qos  # noqa: E402
from radiation_core.ros.node import from_stamp  # noqa: E402
from radiation_missions.robot.ros.messages import pose_from_message  # noqa: E402
from radiation_missions.simulation.ros.lockstep import join_ros  # noqa: E402

pytestmark = [needs_gazebo, pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2")]

START, SOURCE, GOAL = (-2.0, -0.55), (0.55, -0.55), (2.0, -0.55)
HEIGHT = 0.01 + 0.3  # base_link over base_footprint, and the detector over base_link
PATIENT = {"bt_navigator": {"ros__parameters": {"default_server_timeout": 1000}}}  # ms


def merged(base, more):
    if not isinstance(base, dict):
        return more
    return base | {key: merged(base.get(key), value) for key, value in more.items()}


def edit_the_files(folder):
    urdf, nav2 = folder / "turtlebot3_waffle.urdf", folder / "nav2_params.yaml"
    blocks = "".join([*examples("robot.md", "xml"), *examples("turtlebot.md", "xml")])
    urdf.write_text(urdf.read_text().replace("</robot>", f"{blocks}</robot>"))
    sources, layer, choices = examples("turtlebot.md", "yaml")[:3]
    (folder / "radiation.yaml").write_text(sources)
    (folder / "layer.yaml").write_text(layer)
    lines = yaml.safe_load(examples("nav2.md", "yaml")[0].replace("SHARE", str(SHARE)))
    changes = [lines, yaml.safe_load(choices), PATIENT]
    nav2.write_text(yaml.safe_dump(reduce(merged, changes, yaml.safe_load(nav2.read_text()))))


def adapt_the_world(path):
    """Slow it down for a small machine, and keep a newer Gazebo from adding systems of its own."""
    own = "<include_server_config_plugins>false</include_server_config_plugins>"
    own = f'<gz:policies xmlns:gz="http://gazebosim.org/schema">{own}</gz:policies>'
    text = path.read_text().replace("<real_time_factor>1<", "<real_time_factor>0.3<")
    path.write_text(text.replace("</world>", f"{own}</world>"))


def follow_the_page(env, folder):
    """Return all that was heard of the odometry, the transforms, the plans and the masks."""
    lines = commands("turtlebot.md")
    every_terminal, (copy, expand, gazebo, spawn, *nodes, goal) = lines[:3], lines[3:]
    heard = SimpleNamespace(odometry=[], transforms=[], plans=[], masks=[])
    children = []

    def shell(line):
        return ["bash", "-ec", "\n".join([f"cd '{folder}'", *every_terminal, f"exec {line}"])]

    def start(line):
        log = folder / f"terminal_{len(children)}.log"
        children.append(running.enter_context(Child(line, shell(line), env, log)))

    with contextlib.ExitStack() as running:
        for line in (copy, expand):
            subprocess.run(shell(line), env=env, check=True)
        edit_the_files(folder)
        adapt_the_world(folder / "sandbox.sdf")
        ros = running.enter_context(join_ros(env, lambda: [child.check() for child in children]))
        start(gazebo)
        ros.wait("the robot", lambda: b"true" in subprocess.check_output(shell(spawn), env=env))
        for line in nodes:
            start(f"{line} odom_topic:=unused" if "nav2_layer" in line else line)  # TF must do it.
        ros.node.create_subscription(Odometry, "odom", heard.odometry.append, 1000)
        ros.node.create_subscription(Path, "plan", heard.plans.append, 100)
        ros.node.create_subscription(
            OccupancyGrid, "radiation/mask", heard.masks.append, qos.LATCHED
        )
        ros.node.create_subscription(TFMessage, "/tf_static", heard.transforms.append, qos.LATCHED)
        ros.node.create_subscription(TFMessage, "/tf", heard.transforms.append, 10)
        ros.wait("Nav2", lambda: "Managed nodes are active" in children[-1].output(), 300)
        ros.wait("a reading", lambda: heard.masks and heard.masks[-1].header.stamp.sec)
        sender = running.enter_context(Child(goal, shell(goal), env))
        ends = ("Goal finished", sender), ("CRITICAL FAILURE", children[-1])
        ros.wait("the goal's end", lambda: any(word in each.output() for word, each in ends), 600)
        assert "SUCCEEDED" in sender.output()
    return heard


def places(poses):
    return np.array([pose_from_message(pose)[:2] for pose in poses])


def position_errors(survey, times, track):
    """Return each reading's distance from where Gazebo had the detector in its window's middle."""
    readings = np.genfromtxt(survey, delimiter=",", names=True, skip_header=1)
    middles = readings["t"] - readings["duration"] / 2
    x, y = (np.interp(middles, times, axis) for axis in track.T)
    return np.linalg.norm([readings["x"] - x, readings["y"] - y, readings["z"] - HEIGHT], axis=0)


def test_the_turtlebot_goes_round_a_source_that_yaml_put_in_the_headless_world(env, tmp_path):
    heard = follow_the_page(env, tmp_path)

    joints = {joint.child_frame_id: joint for each in heard.transforms for joint in each.transforms}
    odom = joints["odom"].transform
    times = [from_stamp(message.header.stamp) for message in heard.odometry]
    track = places(message.pose.pose for message in heard.odometry)
    (survey,) = pathlib.Path(env["ROS_HOME"]).glob("radiation_layer/*.csv")
    errors = position_errors(survey, times, track)
    grid, mask = grid_from_message(heard.masks[-1])
    first_plan = places(each.pose for each in heard.plans[0].poses)

    assert (odom.translation.x, odom.translation.y) == pytest.approx(START, abs=0.05)
    assert odom.rotation.z == pytest.approx(0.2, abs=0.02)
    assert joints["map"].header.frame_id == "world"
    assert len(errors) >= 10 and errors.max() < 0.02
    assert mask[grid.cell_of(SOURCE)] == 99
    assert math.dist(grid.centres()[mask == 99].mean(axis=0), SOURCE) < 0.3
    assert math.dist(track[-1], GOAL) < 0.3
    # The straight way passes over the source, and the next gap between the pillars is 1.1 m off.
    assert np.linalg.norm(first_plan - SOURCE, axis=1).min() < 0.2
    assert np.linalg.norm(track - SOURCE, axis=1).min() > 0.5
