"""The camera's topics, as drivers publish them."""

import array

import pytest

pytest.importorskip("rclpy")

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from radiation_core.ros.node import to_stamp
from radiation_missions.robot.ros.camera import TOPICS, FrameListener
from radiation_missions.simulation.ros.lockstep import join_ros


@pytest.mark.parametrize("name", ["RELIABLE", "BEST_EFFORT"])
def test_a_camera_is_heard_as_reliably_as_it_publishes(env, name):
    size = {"width": 2, "height": 1}
    messages = [
        Image(**size, encoding="bgr8", data=array.array("B", [1, 2, 3, 4, 5, 6])),
        Image(**size, encoding="16UC1", data=array.array("B", np.uint16([500, 1500]).tobytes())),
        CameraInfo(**size, k=[9.0, 0.0, 1.0, 0.0, 9.0, 0.5, 0.0, 0.0, 1.0]),
    ]
    with join_ros(env, lambda: None) as ros:
        listener = FrameListener(ros.node)
        profile = QoSProfile(depth=2, reliability=ReliabilityPolicy[name])
        publishers = [
            ros.node.create_publisher(type(message), topic, profile)
            for message, topic in zip(messages, TOPICS, strict=True)
        ]

        def publish():
            for publisher, message in zip(publishers, messages, strict=True):
                message.header.stamp = to_stamp(7.0)
                publisher.publish(message)

        ros.node.create_timer(0.1, publish)
        ros.wait("a frame", lambda: listener.time == 7)
        asked = {each.qos_profile.reliability.name for each in ros.node.subscriptions}

    frame = listener.take(np.eye(4))()
    assert asked == {name}
    assert frame.colour.tolist() == [[[3, 2, 1], [6, 5, 4]]]
    assert frame.depth[0] == pytest.approx([0.5, 1.5])
