import math
import subprocess
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from nodes import node_command
from radiation_core.grid import Grid, grid_from_message
from radiation_core.processes import Child
from radiation_core.reading import Reading
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import to_stamp
from radiation_core.ros.readings import reading_to_message
from radiation_missions.simulation.ros.lockstep import join_ros

GRID = Grid((-2.0, -2.0), 0.1, (40, 100))
MAP = grid_to_message(GRID, np.zeros(GRID.shape, dtype=int), "map", 0.0)
RETREAT = "radiation_layer.ros.retreat"


def call(ros, kind, name, **request):
    client = ros.node.create_client(kind, name)
    ros.wait(name, client.service_is_ready)
    future = client.call_async(kind.Request(**request))
    ros.wait(f"an answer to {name}", future.done)
    return future.result()


def test_the_speed_mask_is_latched_and_turning_it_off_lifts_every_limit(env):
    arguments = node_command("radiation_layer.ros.node", "speed_mask:=true")
    with Child("layer", arguments, env) as layer, join_ros(env, layer.check) as ros:
        masks = []
        ros.node.create_subscription(
            OccupancyGrid, "radiation/speed_mask", masks.append, qos.LATCHED
        )
        ros.node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(MAP)
        readings = ros.node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        ros.wait("a mask", lambda: masks and readings.get_subscription_count())
        # So low that nothing is predicted to be hot, which would lift the limit too.
        readings.publish(reading_to_message(Reading(1.0, 1.0, 2.0, frame="map")))
        ros.wait("the reading", lambda: 0 in masks[-1].data)
        grid, mask = grid_from_message(masks[-1])

        changes = [Parameter("unsurveyed_speed", value=0.3), Parameter("speed_mask", value=False)]
        parameters = [change.to_parameter_msg() for change in changes]
        answer = call(ros, SetParameters, "radiation_layer/set_parameters", parameters=parameters)
        ros.wait("no limits", lambda: not any(masks[-1].data))

    assert grid == GRID
    near = np.linalg.norm(GRID.centres(), axis=-1) <= 0.5
    np.testing.assert_array_equal(mask, np.where(near, 0, 30))
    assert [result.successful for result in answer.results] == [False, True]
    assert "out of range" in answer.results[0].reason


class Robot:
    """A unicycle in a field of 20 cps, which moves a step for each command."""

    def __init__(self, ros):
        self.ros, self.time, self.x, self.y, self.yaw = ros, 1.0, 0.5, 0.0, 0.0
        self.commands, self.goals, self.reports = [], [], []
        node = ros.node
        node.create_subscription(Twist, "cmd_vel", self.commands.append, 10)
        node.create_subscription(PoseStamped, "goal_pose", self.goals.append, 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", self.reports.append, 10)
        node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(MAP)
        self.poses = node.create_publisher(Odometry, "odom", 10)
        self.readings = node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        self.orders = node.create_publisher(PoseStamped, "goal_pose", 10)
        wanted = {self.poses: 2, self.readings: 1, self.orders: 3}
        ros.wait("nodes", lambda: all(p.get_subscription_count() >= n for p, n in wanted.items()))
        ros.wait("a pose", lambda: self.show() or self.says("no reading yet", but="no pose"))

    def says(self, text, but="\0"):
        message = self.reports[-1].status[0].message if self.reports else ""
        return text in message and but not in message

    def show(self):
        message = Odometry(child_frame_id="base_link")
        message.header.frame_id, message.header.stamp = "map", to_stamp(self.time)
        pose = message.pose.pose
        pose.position.x, pose.position.y = self.x, self.y
        pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        self.poses.publish(message)

    def send_to(self, x):
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x = "map", x
        self.orders.publish(goal)

    def drive(self, until):
        while not until():
            assert self.time < 100
            self.time += 0.2
            time.sleep(0.02)  # Only the navigator is waited for, so let the other node keep up.
            self.readings.publish(reading_to_message(Reading(self.time, 0.2, 20.0)))
            self.commands.clear()
            self.ros.wait("a command", lambda: self.commands or self.show())
            self.yaw += 0.2 * self.commands[0].angular.z
            self.x += 0.2 * self.commands[0].linear.x * math.cos(self.yaw)
            self.y += 0.2 * self.commands[0].linear.x * math.sin(self.yaw)


def test_a_navigator_is_sent_home_within_the_budget_and_held_there_until_a_reset(env):
    watch = node_command(RETREAT, "budget:=500 counts", "return_speed:=0.3", "silence_timeout:=600")
    drive = node_command("radiation_missions.ros.navigator", "aware:=false")
    with (
        Child("retreat", watch, env) as retreat,
        Child("navigator", drive, env) as navigator,
        join_ros(env, lambda: retreat.check() or navigator.check()) as ros,
    ):
        robot = Robot(ros)
        robot.send_to(7.0)
        robot.drive(until=lambda: len(robot.goals) > 1)
        turned_at = robot.x
        robot.send_to(7.0)
        # The node overrules by the wall clock, which this robot would outrun.
        ros.wait("the overruling", lambda: robot.says("overruled: 1"))
        # The navigator may hear the two senders in either order. The node's repeat settles it.
        ros.wait("home twice", lambda: [g.pose.position.x for g in robot.goals[-2:]] == [0.5] * 2)
        robot.drive(until=lambda: robot.x < 0.9)
        dose = 20 * (robot.time - 1)

        def counted():
            return float(robot.reports[-1].status[0].values[0].value)

        ros.wait("the hold", lambda: robot.show() or robot.says("held at home: the budget is"))
        # The report of the hold can come before the last reading is counted.
        ros.wait("all dose", lambda: robot.show() or counted() >= dose - 1e-6)
        held = robot.reports[-1].status[0]

        assert call(ros, Trigger, "radiation_retreat/reset").success
        ros.wait("the all-clear", lambda: robot.says("within the budget"))
        robot.send_to(7.0)
        ros.wait("the goal", lambda: robot.goals[-1].pose.position.x == 7)
        robot.drive(until=lambda: robot.x > 2)

    assert 2.5 < turned_at < 4.5  # At 0.4 m/s, 20 (d / 0.4 + d / 0.3 + 5) is 500 for d = 3.4.
    assert dose < 500
    assert {goal.pose.position.x for goal in robot.goals} == {7.0, 0.5}
    assert "other goals overruled: 1" in held.message
    assert held.level != DiagnosticStatus.OK
    assert float(held.values[0].value) >= dose - 1e-6


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (["budget:=50"], "parameter budget: '50' has no unit"),
        (["budget:=5 uSv", "retrun_speed:=0.1"], "Did you mean 'return_speed'?"),
        (["budget:=5 uSv", "detector:=g field=data unit=cpm"], "readings add up to counts"),
    ],
)
def test_a_bad_parameter_ends_the_retreat_node_with_one_message(parameters, cause, env):
    result = subprocess.run(
        node_command(RETREAT, *parameters), env=env, capture_output=True, text=True, timeout=60
    )

    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
