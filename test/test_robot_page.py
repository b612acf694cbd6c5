"""docs/howto/robot.md, step by step, on a real Gazebo."""

import shlex
import statistics
import subprocess
from dataclasses import replace

import pytest
import yaml

from manual import ROOT, commands, examples
from needs import needs_gazebo
from radiation_core.processes import Child
from radiation_layer import Layer, LayerSettings

pytestmark = needs_gazebo

BRICK = """<robot name="brick">
  <link name="base_footprint"/>
  <joint name="mount" type="fixed"><parent link="base_footprint"/><child link="base_link"/></joint>
  <link name="base_link">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.05"/><geometry><box size="0.2 0.2 0.1"/></geometry></collision>
  </link>
</robot>
"""


def follow_the_page(urdf, live, folder):
    (block,) = examples("robot.md", "xml")
    (folder / "my_robot.urdf").write_text(urdf.replace("</robot>", f"{block}</robot>"))
    check, world, node, expand, spawn = commands("robot.md")

    def run(command):
        done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "gamma" in run(check)
    node = node.removeprefix("ros2 run gazebo_radiation ") + " --ros-args -p transport:=false"
    for command in (world, node):
        live.node = live.enter_context(Child(command, shlex.split(command), live.env))
        live.children.append(live.node)
    live.until(lambda: any("demo" in str(status) for status in live.statuses), "the world")
    run(expand)
    run(spawn)
    readings = live.listen("radiation/gamma")
    live.until(lambda: len(readings) >= 6)
    return readings


def test_the_steps_give_the_promised_reading_and_the_shipped_layer_takes_it(live, tmp_path):
    shipped = yaml.safe_load((ROOT / "config/layer.yaml").read_text())["/**/radiation_layer"]
    limits = {key: value for key, value in shipped["ros__parameters"].items() if "threshold" in key}
    layer = Layer(LayerSettings(estimator="interpolation", **limits), warn=print)

    readings = follow_the_page(BRICK, live, tmp_path)
    for reading in readings:
        layer.add_reading(replace(reading, frame="map"))

    # 25 µSv/h at 1 m, from 0.2 m higher, at 1.8 cps each. Six readings of 43 are good to 6%.
    mean = statistics.mean(reading.value for reading in readings)
    assert mean == pytest.approx(25 / 1.04 * 1.8, rel=0.27)
    assert layer.mask().max() > 40  # That is most of the way to the upper threshold of 50 cps.
