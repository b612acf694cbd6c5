import os
import signal
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float32MultiArray, Header, Int32
from std_srvs.srv import Trigger

from radiation_core.errors import InputError
from radiation_core.grid import Grid, grid_from_message
from radiation_core.processes import Child
from radiation_core.reading import Flag
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import to_stamp
from radiation_layer.survey.file_format import read_survey
from radiation_layer.survey.topics import DetectorTopic
from radiation_missions.simulation.ros.lockstep import join_ros

COMMAND = [sys.executable, "-m", "radiation_layer.ros.node", "--ros-args"]
NOISE = 11  # in cost: the fit may differ from a reading of 20 counts by its deviation, 4.5 cps
SAMPLE = Path(__file__).parents[1] / "survey/data/survey_v1.csv"


def test_a_field_is_converted_from_its_unit_and_stamped_by_the_header():
    message = Vector3Stamped(header=Header(stamp=to_stamp(7.5), frame_id="/probe"))
    message.vector.y = 0.25
    detector = DetectorTopic.parse("meter field=vector.y unit=mSv/h duration=2s limit='250 uSv/h'")

    reading = detector.reading(message, now=99.0)

    assert (reading.value, reading.unit, reading.flags) == (250, "usv_h", Flag.SATURATED)
    assert (reading.middle, reading.frame) == (6.5, "probe")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("g field=data[0]", "needs a field and its unit"),
        ("g field=data[0] unit=Bq", "unknown unit 'Bq'"),
        ("g field=data[0] unit=cps duration=1", "has no unit"),
        ("g feild=data unit=cps", "Did you mean 'field'"),
        ("g field=date unit=cps", "Did you mean 'data'"),
        ("g field=data[3] unit=cps", "unknown field '3'"),
        ("g field=data unit=cps", "not a number"),
        ("g field=data[0] unit=cps", "Add frame="),
    ],
)
def test_a_detector_that_is_described_wrongly_is_told_why(entry, cause):
    with pytest.raises(InputError, match=cause):
        DetectorTopic.parse(entry).reading(Float32MultiArray(data=[1.0]), now=0.0)


class Operator:
    """What a user sees of the node, and does to it."""

    def __init__(self, ros):
        self.ros, self.masks, self.reports = ros, [], []
        ros.node.create_subscription(
            OccupancyGrid, "radiation/mask", self.masks.append, qos.LATCHED
        )
        ros.node.create_subscription(DiagnosticArray, "/diagnostics", self.reports.append, 10)
        self.clients = {
            name: ros.node.create_client(Trigger, f"radiation_layer/{name}")
            for name in ("save", "load", "clear")
        }
        self.clients["set"] = ros.node.create_client(
            SetParametersAtomically, "radiation_layer/set_parameters_atomically"
        )
        ros.wait("the node", lambda: self.reports)

    def call(self, name, request=None):
        self.ros.wait(name, self.clients[name].service_is_ready)
        future = self.clients[name].call_async(request or Trigger.Request())
        self.ros.wait(f"an answer to {name}", future.done)
        return future.result()

    def set(self, **values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        return self.call("set", SetParametersAtomically.Request(parameters=parameters)).result

    def cost(self, x, y):
        if self.masks:
            grid, mask = grid_from_message(self.masks[-1])
            return mask[grid.cell_of((x, y))]

    def sees(self, cost, x, y, within=0):
        wanted = pytest.approx(cost, abs=within)
        self.ros.wait(f"a cost of {cost} at {x}, {y}", lambda: self.cost(x, y) == wanted)

    def reads(self, *texts):
        status = lambda: self.reports[-1].status[0].message  # noqa: E731
        self.ros.wait(f"diagnostics with {texts}", lambda: all(t in status() for t in texts))


def test_two_robots_with_real_detectors_are_mapped_and_their_faults_show_in_diagnostics(env):
    readings = [
        "geiger field=data unit=cpm frame=a limit=6000cpm",
        "meter field=vector.x unit=cps",
        "lost field=data unit=cps frame=nowhere",
        "plain",
    ]
    options = ["-p", f"readings:={readings}", "-p", "odometry:=[a/odom, b/odom]"]
    with Child("layer", COMMAND + options, env) as layer, join_ros(env, layer.check) as ros:
        node, user = ros.node, Operator(ros)
        geiger = node.create_publisher(Int32, "geiger", qos_profile_sensor_data)
        meter = node.create_publisher(Vector3Stamped, "meter", 10)
        lost = node.create_publisher(Int32, "lost", 10)
        node.create_publisher(Int32, "plain", 10)
        odometry = {name: node.create_publisher(Odometry, f"{name}/odom", 10) for name in "ab"}
        shown = Int32(data=1200)

        def tick():
            now = node.get_clock().now().to_msg()
            for (name, publisher), x in zip(odometry.items(), (0.0, 2.0), strict=True):
                message = Odometry(header=Header(stamp=now, frame_id="map"), child_frame_id=name)
                message.pose.pose.position.x = x
                publisher.publish(message)
            message = Vector3Stamped(header=Header(stamp=now, frame_id="b"))
            message.vector.x = 40.0
            meter.publish(message)
            geiger.publish(shown)
            lost.publish(shown)

        timer = node.create_timer(0.05, tick)
        user.sees(25, 0, 0, NOISE)  # 1,200 cpm is 20 cps, a quarter of the way from 10 to 50.
        user.sees(74, 2, 0, NOISE)
        shown.data = 6000
        user.reads("saturated", "joins 'nowhere' to 'map'", "/plain carries std_msgs/msg/Int32")
        timer.cancel()
        assert user.set(silence_timeout=0.5).successful
        user.reads("/geiger has been silent", "/meter has been silent")

        assert user.cost(0, 0) == 99
    (autosave,) = Path(env["ROS_HOME"]).glob("radiation_layer/survey-*.csv")
    counts = {item.key: item.value for item in user.reports[-1].status[0].values}
    assert len(autosave.read_text().splitlines()) == 2 + int(counts["placed"])


def test_parameters_and_services_redraw_the_mask_and_a_killed_node_resumes(env, tmp_path):
    auto, saved = tmp_path / "auto.csv", tmp_path / "saved.csv"
    command = [*COMMAND, "-p", f"autosave_file:={auto}"]
    with Child("layer", command, env) as layer, join_ros(env, layer.check) as ros:
        user = Operator(ros)
        assert "load_file: it is empty" in user.call("load").message
        assert user.set(load_file=str(SAMPLE), save_file=str(saved)).successful
        assert user.call("load").success
        user.sees(25, -1, 0, NOISE)

        assert "is not above" in user.set(upper_threshold="5 cps").reason
        assert "not of the type float" in user.set(radius="wide").reason
        assert "not the name of a topic" in user.set(readings=["9?"]).reason
        assert user.set(upper_threshold="12 cps", radius=1, publish_period=0.0).successful
        user.sees(99, -1, 0)
        user.sees(99, 1.8, 0.5)  # within the new radius of the saturated reading

        assert user.set(other_masks=["keepout"], readings=["other"], odometry=[""]).successful
        ros.node.create_publisher(OccupancyGrid, "keepout", qos.LATCHED).publish(
            grid_to_message(Grid((3.0, 3.0), 1.0, (1, 1)), np.array([[100]]), "map", 0.0)
        )
        user.sees(100, 3.5, 3.5)
        user.reads("no reading yet on /other")

        assert user.call("save").success
        assert user.call("clear").success
        user.sees(-1, -1, 0)
        assert user.set(load_file=str(saved)).successful
        assert user.call("load").success
        os.kill(layer.pid, signal.SIGKILL)

    with Child("layer", command, env) as layer, join_ros(env, layer.check) as ros:
        Operator(ros).sees(25, -1, 0, NOISE)
    assert read_survey(saved, "map", "cps", pytest.fail) == read_survey(
        SAMPLE, "map", "cps", pytest.fail
    )
