"""The `radiation_tracker` node, as a process of its own."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from needs import needs_gazebo
from nodes import node_command
from radiation_core.processes import Child
from radiation_core.ros.node import from_stamp, to_stamp
from radiation_missions.robot.ros.messages import path_to_message
from radiation_missions.simulation.ros.lockstep import join_ros
from radiation_missions.simulation.ros.processes import start_processes
from radiation_missions.trials.track.scenarios import staged
from radiation_missions.trials.track.trial import TrackTrial


def tracker(env, *parameters):
    return Child("tracker", node_command("radiation_missions.ros.tracker", *parameters), env)


@needs_gazebo
def test_in_gazebo_it_drives_to_a_latitude_and_longitude(env):
    # On the equator, a degree is 111,319 m eastwards and 110,574 m northwards.
    degrees = np.array([(-5, 0), (-4, 0.5)]) / (111_319, 110_574)
    origin = "origin_latitude:=0.0", "origin_longitude:=0.0"
    with (
        staged(TrackTrial(), 0) as (scenario, _),
        tracker(env, "use_sim_time:=true", *origin) as child,
        start_processes(scenario, None, 0, env) as stack,
        join_ros(env, lambda: (stack.check(), child.check())) as lockstep,
    ):
        node, odometry, applied = lockstep.node, [], []
        node.create_subscription(Odometry, "odom", odometry.append, 100)
        node.create_subscription(JointState, "cmd_torque_out", applied.append, 100)
        paths = node.create_publisher(Path, "path", 1)
        lockstep.wait(
            "the nodes", lambda: paths.get_subscription_count() and node.count_publishers("odom")
        )

        times = [0.0]

        def advance():
            stack.client.step(5)
            times.append(times[-1] + 0.05)

        def step():
            heard = len(applied)
            advance()
            lockstep.wait(
                "odometry", lambda: from_stamp(odometry[-1].header.stamp) > times[-1] - 0.01
            )
            if heard:
                lockstep.wait("torques", lambda: len(applied) > heard)

        def offer():
            paths.publish(path_to_message(degrees, Header(frame_id="wgs84")))
            step()

        lockstep.wait("the robot", lambda: "robot" in stack.client.models())
        # The first odometry may be lost, and counts the jump to the start as motion.
        lockstep.wait("odometry", lambda: len(odometry) > 10 or advance())
        step()
        # The tracker and the bridge may take any number of steps to find each other.
        lockstep.wait("the first torques", lambda: applied or offer())
        for _ in range(170):  # The path takes 5.5 s, which leaves 3 s for coming to rest.
            step()

        at = odometry[-1].pose.pose.position
        assert "the path has ended" in child.output()
    assert math.dist((at.x, at.y), (-4, 0.5)) < 0.1
    assert odometry[-1].twist.twist.linear.x == pytest.approx(0, abs=0.02)


def test_it_refuses_a_path_in_another_frame_and_lets_go_when_odometry_ends(env):
    with tracker(env) as child, join_ros(env, child.check) as lockstep:
        node, torques = lockstep.node, []
        node.create_subscription(JointState, "cmd_torque", torques.append, 100)
        paths, odometry = (
            node.create_publisher(Path, "path", 1),
            node.create_publisher(Odometry, "odom", 1),
        )

        def offer(frame):
            paths.publish(path_to_message(np.array([(0.0, 2.0)]), Header(frame_id=frame)))
            odometry.publish(Odometry(header=Header(frame_id="map", stamp=to_stamp(1.0))))

        lockstep.wait("a refusal", lambda: offer("odom") or "it is in 'odom'" in child.output())
        assert torques == []

        lockstep.wait("torques", lambda: offer("map") or torques)
        efforts = dict(zip(torques[0].name, torques[0].effort, strict=True))
        assert efforts["front_left_wheel_joint"] < 0 < efforts["rear_right_wheel_joint"]

        lockstep.wait(
            "a stop", lambda: "no odometry" in child.output() and not any(torques[-1].effort)
        )
