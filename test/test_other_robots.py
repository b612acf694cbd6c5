"""Each node that takes poses, on the TF trees and stamps of robots that are not ours."""

import array
import contextlib
import math
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header

from nodes import node_command
from radiation_core.grid import Grid, grid_from_message
from radiation_core.pose_history import MissingPoseError
from radiation_core.processes import Child
from radiation_core.reading import Reading
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import from_stamp, to_stamp
from radiation_core.ros.poses import PoseListener
from radiation_core.ros.readings import reading_from_message, reading_to_message
from radiation_core.tables import read_table
from radiation_core.transforms import from_xyz_rpy
from radiation_layer.survey.topics import DetectorTopic
from radiation_missions.navigation.mapping import Mapper
from radiation_missions.robot.ros.messages import path_to_message, point_to_message
from radiation_missions.simulation.ros.lockstep import join_ros
from sdf_text import detector, model, solid_angle, source, world
from tf_trees import TREES, Robot

GRID = Grid((-3.0, -3.0), 0.05, (120, 120))
MAP = Header(frame_id="map")
ROBOTS = pytest.mark.parametrize(
    ("tree", "localisation"),
    [("turtlebot3", "slam_toolbox with a slow scan"), ("turtlebot4", "amcl")],
)
STAMPED = "enable_stamped_cmd_vel:=true"


@contextlib.contextmanager
def running(env, module, *parameters):
    with Child("node", node_command(module, *parameters), env) as child:  # noqa: SIM117
        with join_ros(env, child.check) as ros:
            yield ros


def heard(ros, kind, topic, profile=10):
    messages = []
    ros.node.create_subscription(kind, topic, messages.append, profile)
    return messages


def publish_map(ros):
    ros.node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
        grid_to_message(GRID, np.zeros(GRID.shape, dtype=int), "map", 0.0)
    )


def repeat(ros, step, until, what):
    """Call `step` some 50 times a second, until something holds."""
    timer = ros.node.create_timer(0.02, step)
    ros.wait(what, until, 60)
    ros.node.destroy_timer(timer)


def obey(ros, robot, commands, until, seconds):
    """Move the robot by a step for each stamped command that answers its pose."""
    while not until():
        assert robot.time < 400, f"the robot is still at {robot.pose}"
        twist, sent = commands[-1].twist, time.monotonic()
        robot.step(twist.linear.x, twist.angular.z, seconds)
        ros.wait(
            "a command",
            lambda sent=sent: (
                from_stamp(commands[-1].header.stamp) > robot.time - 1e-6
                or time.monotonic() > sent + 0.2
            ),
        )


class Sensors:
    """A lidar that sees one wall, across the map's x axis at 2 m, and a blind camera."""

    def __init__(self, node, robot):
        self._robot = robot
        self._scans = node.create_publisher(LaserScan, "scan", 10)
        self._colour = node.create_publisher(Image, "camera/image", 2)
        self._depth = node.create_publisher(Image, "camera/depth_image", 2)
        self._optics = node.create_publisher(CameraInfo, "camera/camera_info", 2)

    def publish(self):
        robot, stamp = self._robot, to_stamp(self._robot.time)
        lidar = from_xyz_rpy(*robot.pose[:2], yaw=robot.pose[2]) @ robot.joints["lidar"]
        cosines = np.cos(np.radians(np.arange(360)) + math.atan2(lidar[1, 0], lidar[0, 0]))
        ranges = np.where(cosines > 0.7, (2 - lidar[0, 3]) / cosines.clip(0.7), np.inf)
        scan = LaserScan(angle_increment=math.radians(1), range_max=8.0, ranges=ranges.tolist())
        scan.header = Header(stamp=stamp, frame_id="lidar")
        self._scans.publish(scan)
        size = {"header": Header(stamp=stamp, frame_id="optical"), "width": 8, "height": 8}
        self._colour.publish(Image(**size, encoding="rgb8", data=array.array("B", bytes(192))))
        self._depth.publish(Image(**size, encoding="16UC1", data=array.array("B", bytes(128))))
        self._optics.publish(CameraInfo(**size, k=[9.0, 0.0, 4.0, 0.0, 9.0, 4.0, 0.0, 0.0, 1.0]))


@pytest.mark.parametrize("tree", TREES)
def test_the_lidar_and_the_camera_are_where_tf_says(env, tree):
    from radiation_missions.ros.observer import Observer

    with join_ros(env, lambda: None) as ros:
        observer, seen = Observer(ros.node, "map", "base_link", DetectorTopic("gamma"), None), []
        PoseListener(ros.node, observer.placement.add_pose)
        robot = Robot(ros.node, tree, pose=(0.5, 0.2, 0.7))
        sensors = Sensors(ros.node, robot)

        def step():
            with contextlib.suppress(MissingPoseError):
                if (now := observer.observe(robot.time)).scan and now.look:
                    seen.append(now)
            robot.step(seconds=0.02)
            sensors.publish()

        repeat(ros, step, lambda: seen, "an observation")

    mapper = Mapper(GRID)
    mapper.add(seen[0].pose, seen[0].scan)
    walls = GRID.centres()[mapper.occupancy == 100]
    assert len(walls) > 40
    assert walls[:, 0] == pytest.approx(2.025)  # the middle of the cell behind x = 2
    np.testing.assert_allclose(seen[0].look().mount, robot.joints["camera"], atol=1e-9)


@ROBOTS
def test_the_inspector_sets_off(env, tmp_path, tree, localisation):
    inventory = f"inventory:={tmp_path / 'i.db'}"
    with running(env, "radiation_missions.ros.inspector", inventory, "reach:=4.0", STAMPED) as ros:
        commands, robot = heard(ros, TwistStamped, "cmd_vel"), Robot(ros.node, tree, localisation)
        sensors = Sensors(ros.node, robot)

        def step():
            robot.step()
            sensors.publish()

        repeat(ros, step, lambda: any(each.twist != Twist() for each in commands), "a move")

    assert commands[-1].header.frame_id == "base_link"
    assert 10 < from_stamp(commands[-1].header.stamp) <= robot.time


@ROBOTS
def test_the_navigator_reaches_a_goal_on_the_map(env, tree, localisation):
    with running(env, "radiation_missions.ros.navigator", "aware:=false", STAMPED) as ros:
        commands, robot = heard(ros, TwistStamped, "cmd_vel"), Robot(ros.node, tree, localisation)
        goals = ros.node.create_publisher(PoseStamped, "goal_pose", 1)
        publish_map(ros)

        def step():
            goals.publish(point_to_message(1.5, 1.0, MAP))
            robot.step(seconds=0.2)

        repeat(ros, step, lambda: commands and commands[-1].twist != Twist(), "a move")
        obey(ros, robot, commands, lambda: math.dist(robot.pose[:2], (1.5, 1.0)) < 0.2, 0.2)

    assert robot.pose[2] == pytest.approx(math.atan2(1.0, 1.5), abs=0.3)


@ROBOTS
def test_the_tracker_follows_a_path_on_the_map(env, tree, localisation):
    with running(env, "radiation_missions.ros.tracker", STAMPED) as ros:
        commands, robot = heard(ros, TwistStamped, "cmd_vel"), Robot(ros.node, tree, localisation)
        paths = ros.node.create_publisher(Path, "path", 1)

        def step():
            paths.publish(path_to_message([(0.7, 0.0), (1.5, 0.3)], MAP))
            robot.step(seconds=0.05)

        repeat(ros, step, lambda: commands, "a command")
        obey(ros, robot, commands, lambda: math.dist(robot.pose[:2], (1.5, 0.3)) < 0.1, 0.05)

    assert robot.pose[2] == pytest.approx(math.atan2(0.3, 0.8), abs=0.3)


@ROBOTS
def test_the_retreat_s_home_is_on_the_map(env, tree, localisation):
    settings = "budget:=500 counts", "silence_timeout:=600"
    with running(env, "radiation_layer.ros.retreat", *settings) as ros:
        goals = heard(ros, PoseStamped, "goal_pose")
        robot = Robot(ros.node, tree, localisation, (1.0, 2.0, 0.5))
        readings = ros.node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)

        def step():
            robot.step()
            readings.publish(reading_to_message(Reading(robot.time, 0.1, 200.0)))

        repeat(ros, step, lambda: goals, "the way home")

    assert (goals[0].pose.position.x, goals[0].pose.position.y) == pytest.approx((1, 2))


@ROBOTS
def test_the_layer_puts_a_reading_on_the_map(env, tree, localisation, tmp_path):
    survey = tmp_path / "survey.csv"
    with running(env, "radiation_layer.ros.node", f"autosave_file:={survey}") as ros:
        masks = heard(ros, OccupancyGrid, "radiation/mask", qos.LATCHED)
        robot = Robot(ros.node, tree, localisation, (1.0, 1.0, math.pi / 2))
        readings = ros.node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        publish_map(ros)

        def step():
            robot.step()
            reading = Reading(robot.time, 0.1, 40.0, frame="base_link", position=(0.5, 0, 0))
            readings.publish(reading_to_message(reading))

        repeat(ros, step, lambda: masks and max(masks[-1].data) > 0, "a cost")

    grid, mask = grid_from_message(masks[-1])
    assert mask[grid.cell_of((1.0, 1.5))] > 0
    assert read_table(survey, "xyz").points()[-1, :2] == pytest.approx((1.0, 1.5), abs=0.01)


@ROBOTS
def test_the_search_sends_goals_on_the_map(env, tree, localisation):
    settings = "strategy:=boustrophedon", "area:=[0, 0, 2, 0, 2, 2, 0, 2]"
    with running(env, "radiation_missions.ros.search", *settings) as ros:
        goals = heard(ros, PoseStamped, "goal_pose")
        robot = Robot(ros.node, tree, localisation, (2.0, 2.0, 0.0))
        readings = ros.node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        publish_map(ros)

        def step():
            robot.step()
            readings.publish(reading_to_message(Reading(robot.time, 0.1, 20.0, frame="/lidar")))

        repeat(ros, step, lambda: goals, "a goal")

    first = goals[0].pose.position
    assert math.dist((first.x, first.y), (2, 2)) < 1  # The sweep begins at the nearest corner.


@ROBOTS
def test_the_sensor_node_follows_a_robot_in_another_simulator(env, write, tree, localisation):
    rover = f'<model name="r"><link name="base_link">{detector(rate=1)}</link></model>'
    file = write(world(model("emitter", source(1000)), rover))
    settings = f"world_file:={file}", "world_frame:=map", "noise:=false"
    with running(env, "gazebo_radiation.ros.node", *settings) as ros:
        clouds = heard(ros, PointCloud2, "radiation/gamma", qos.READINGS)
        robot = Robot(ros.node, tree, localisation, (0.0, 2.0, 0.0))
        repeat(ros, robot.step, lambda: len(clouds) > 2, "three readings")

    reading = reading_from_message(clouds[-1])
    assert reading.value == pytest.approx(1000 * solid_angle(2), rel=1e-4)
