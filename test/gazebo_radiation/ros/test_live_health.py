"""A robot's dosimeter, dose meter and spectrometer in a real Gazebo."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger

from gazebo_radiation.description.sdf.robots import robot_xml
from radiation_core.resources import share_path
from radiation_core.ros.qos import LATCHED, READINGS
from radiation_core.transforms import from_xyz_rpy
from sdf_text import detector, model, source, world

# The plate is 5 cm thick, and stands in front of the meter.
ROBOT = """<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro"
                  xmlns:rad="urn:gazebo-radiation:1">
  <xacro:include filename="{macro}"/>
  <link name="base">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.2 0 0"/><geometry><box size="0.05 0.4 0.4"/></geometry></collision>
  </link>
  <gazebo><static>true</static></gazebo>
  <gazebo reference="base">
    <rad:material mu="20 1/m"/>
    <rad:dosimeter update_rate="10" rate_alarm="20 mSv/h"
                   dose_alarm="2.5 µSv" fault_dose="4.5 µSv"/>
  </gazebo>
  <xacro:radiation_detector name="gamma" link="base" update_rate="10" unit="µSv/h"
                            calibration="3 cps/(µSv/h)"/>
</robot>"""
RATE = 36_000  # µSv/h: 1 µSv in each window
DOSIMETER = "radiation/rover/base/dosimeter"


def heard(live, kind, topic, qos=READINGS):
    messages = []
    subscription = live.listener.create_subscription(kind, topic, messages.append, qos)
    live.until(lambda: live.listener.count_publishers(subscription.topic_name), topic)
    live.spin(0.3)
    return messages


def test_a_robot_is_shielded_by_its_body_then_raises_alarms_fails_and_is_reset(live, write):
    emitter = source(strength=f"<rate_at_1m>{RATE} µSv/h</rate_at_1m>")
    post = model("post", detector("post", settings="<unit>µSv/h</unit>"), at=(0, 1))
    robot = write(ROBOT.format(macro=share_path("worlds/robots/detector.xacro")), "r.xacro")
    live.start_node()
    live.start_gazebo(world(model("emitter", emitter), post))
    others = live.listen("radiation/post")
    live.client.spawn(robot_xml(robot), "rover", from_xyz_rpy(-1))
    while not live.listener.count_publishers(DOSIMETER):
        live.step(others)
    readings, rates = live.listen("radiation/gamma"), live.listen(DOSIMETER)
    doses = heard(live, Float64, f"{DOSIMETER}/dose")
    faults = heard(live, Bool, f"{DOSIMETER}/fault", LATCHED)
    client = live.listener.create_client(Trigger, f"{DOSIMETER}/reset")

    def reset():
        live.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        live.until(answer.done)
        assert answer.result().success

    def reports(level, text):
        live.statuses.clear()
        live.until(
            lambda: any(
                s.hardware_id == "rover::base" and s.level == level and text in s.message
                for s in live.statuses
            ),
            text,
            timeout=15,
        )

    live.client.step(20)
    live.until(lambda: readings)
    live.spin(0.3)
    assert (readings[-1].unit, readings[-1].value) == ("usv_h", pytest.approx(RATE / math.e, 1e-4))
    assert readings[-1].counts == pytest.approx(0.3 * RATE / math.e, 1e-4)
    reports(DiagnosticStatus.OK, "so far")

    live.client.set_pose("rover", from_xyz_rpy(1))
    assert live.step(rates, windows=2).value == pytest.approx(RATE, 1e-4)
    reset()
    live.step(rates, windows=2)
    reports(DiagnosticStatus.WARN, "rate alarm")
    assert doses[-1].data == pytest.approx(2, 1e-4)
    live.step(rates)
    reports(DiagnosticStatus.ERROR, "dose alarm")
    assert not faults[-1].data

    live.step(rates, windows=2)
    reports(DiagnosticStatus.ERROR, "fault")
    count = len(readings)
    live.step(others, windows=2)
    live.spin(0.3)
    assert faults[-1].data and len(readings) == count

    reset()
    assert live.step(readings).value == pytest.approx(RATE, 1e-4)
    live.until(lambda: not faults[-1].data and doses[-1].data == pytest.approx(1, 1e-4), timeout=15)


def test_a_spectrum_has_its_readings_stamp_and_counts(live):
    emitter = source(strength="<nuclide>Cs-137</nuclide><activity>100 MBq</activity>")
    probe = model("probe", detector(settings="<preset>nai</preset>"), at=(1,))
    live.start_node(noise="true")
    live.start_gazebo(world(model("emitter", emitter), probe))
    readings = live.listen("radiation/gamma")
    spectra = heard(live, PointCloud2, "radiation/gamma/spectrum")

    live.step(readings, windows=3)
    live.until(lambda: spectra and spectra[-1].header.stamp.nanosec == 300_000_000, timeout=15)

    energies, counts = np.frombuffer(spectra[-1].data).reshape(-1, 2).T
    assert counts.sum() == readings[-1].counts
    above = energies > 570
    assert np.average(energies[above], weights=counts[above]) == pytest.approx(662, abs=10)
