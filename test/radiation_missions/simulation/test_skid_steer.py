"""The skid-steer's description, offline and in a real Gazebo."""

import dataclasses
import math

import numpy as np
import pyproj
import pytest

from gazebo_radiation import Scene
from gazebo_radiation.gazebo.drive import Motion
from needs import needs_gazebo
from radiation_core.transforms import from_xyz_rpy
from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.robot.records import Command
from radiation_missions.simulation.backends import simulate
from radiation_missions.simulation.robots import write_skid_steer
from radiation_missions.simulation.worlds import demo_scenario, layer_settings


def test_it_carries_the_detector_of_the_thesis(tmp_path):
    scene = Scene()

    scene.spawn(write_skid_steer(tmp_path, lidar=True, gnss=True))

    (detector,) = scene.detectors
    assert scene.pose_of(detector)[:3, 3] == pytest.approx([0, 0, 0.19])
    assert (detector.update_rate, detector.topic) == (1, "radiation/gamma")


def test_the_odom_frame_lies_at_the_start_between_map_and_robot():
    pytest.importorskip("rclpy")
    from radiation_missions.ros.bridge import frames

    north = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))
    motion = Motion(1.0, "map", "base_link", (1.0, 5.0, 0.0), north, 0.0, 0.0)

    outer, inner = frames(motion, "odom", from_xyz_rpy(1, 2, yaw=math.pi / 2))

    assert (outer.header.frame_id, outer.child_frame_id) == ("map", "odom")
    assert (inner.header.frame_id, inner.child_frame_id) == ("odom", "base_link")
    assert outer.transform.translation.y == 2
    assert (inner.transform.translation.x, inner.transform.rotation.w) == pytest.approx((3, 1))


@needs_gazebo
def test_it_drives_and_turns_outdoors_and_its_imu_and_gnss_reach_ros(tmp_path):
    from sensor_msgs.msg import Imu, NavSatFix

    samples, fixes = [], []
    with demo_scenario("outdoor") as crossing:
        scenario = dataclasses.replace(
            crossing, robot=write_skid_steer(tmp_path, gnss=True), transport=False
        )
        layer = dataclasses.replace(
            layer_settings("outdoor"),
            lower_threshold="300 cps",
            upper_threshold="900 cps",
            ceiling="auto",
        )
        with simulate("gazebo", scenario, layer, 0) as (simulator, _):
            node = simulator._lockstep.node
            node.create_subscription(Imu, "imu/data", samples.append, 100)
            node.create_subscription(NavSatFix, "gps/fix", fixes.append, 100)
            start = [simulator.step(Command()) for _ in range(5)][-1].pose
            ahead = [simulator.step(Command(0.5, 0)) for _ in range(20)][-1].pose
            turned = [simulator.step(Command(0, 0.5)) for _ in range(15)][-1].pose
            last = [simulator.step(Command()) for _ in range(5)][-1]
    # Slopes shorten the way on the map by up to 2%, and the wheels slip a little.
    assert math.dist(start[:2], ahead[:2]) == pytest.approx(2.0, rel=0.05)
    rate = 0.5 * 0.27 / 0.19  # of the wheels. The model was fitted on level ground.
    expected = 3 * SkidSteer.fitted().velocity(-rate, rate).turn
    assert turned.yaw - ahead.yaw == pytest.approx(expected, rel=0.08)
    assert last.readings[0].value > 100
    force = samples[-1].linear_acceleration
    assert np.linalg.norm([force.x, force.y, force.z]) == pytest.approx(9.8, abs=0.15)
    assert max(sample.angular_velocity.z for sample in samples) > 0.4
    assert (samples[-1].header.frame_id, fixes[-1].header.frame_id) == ("imu_link", "gnss_link")
    # The origin is that of the world's recipe. On a slope, the antenna leans by up to 0.1 m.
    azimuth, _, far = pyproj.Geod(ellps="WGS84").inv(
        16.57, 49.23, fixes[-1].longitude, fixes[-1].latitude
    )
    place = far * np.sin(np.radians(azimuth)), far * np.cos(np.radians(azimuth))
    assert place == pytest.approx(last.pose[:2], abs=0.2)
