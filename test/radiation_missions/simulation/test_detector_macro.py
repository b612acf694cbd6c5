import pytest

from gazebo_radiation import Scene
from radiation_core.resources import share_path

ROBOT = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="{macro}"/>
  <link name="base"/><link name="mast"/>
  <joint name="j" type="fixed">
    <parent link="base"/><child link="mast"/><origin xyz="0 0 1" rpy="0 0 1.5707963268"/>
  </joint>
  <xacro:radiation_detector name="plain" link="base"/>
  <xacro:radiation_detector name="narrow" link="mast" xyz="0.5 0 0" update_rate="10"
    topic="a/b" noise="none" max_range="30 m" fwhm="38 deg"/>
</robot>"""


def test_the_macro_puts_a_detector_with_its_settings_on_any_link(tmp_path, capfd):
    robot = tmp_path / "robot.xacro"
    robot.write_text(ROBOT.format(macro=share_path("worlds/robots/detector.xacro")))
    scene = Scene()

    scene.spawn(robot)

    narrow, plain = sorted(scene.detectors, key=lambda detector: detector.topic)
    assert (plain.topic, plain.update_rate, plain.noise) == ("radiation/plain", 1, True)
    assert (narrow.topic, narrow.update_rate, narrow.noise) == ("a/b", 10, False)
    assert narrow.view.range == 30
    assert plain.view.sensitivity is None and narrow.view.sensitivity is not None
    assert scene.pose_of(narrow)[:3, 3] == pytest.approx([0, 0.5, 1], abs=1e-9)
    assert capfd.readouterr().err == ""
