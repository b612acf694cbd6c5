"""All that nav2_demo.launch.xml starts: Gazebo, the sensors, the layer and Nav2."""

import contextlib
import math

import numpy as np
import pytest

from launch_files import SHARE, processes, without_transport
from nav2_install import BEHAVIOUR, CONTROL, PLANNING, require
from needs import needs_gazebo
from radiation_core.processes import Child
from radiation_missions.simulation.worlds import demo_room

require(*PLANNING, *CONTROL, *BEHAVIOUR, "nav2_smac_planner")


@needs_gazebo
@pytest.mark.parametrize(("planner", "lane"), [("smac_2d", False), ("navfn", True)])
def test_nav2_drives_the_rover_round_the_source_to_its_goal(env, write, planner, lane):
    from action_msgs.msg import GoalStatus, GoalStatusArray
    from nav_msgs.msg import Odometry

    from radiation_core.ros import qos
    from radiation_missions.robot.ros.messages import pose_from_message
    from radiation_missions.simulation.ros.lockstep import join_ros

    launch = SHARE / "launch/nav2_demo.launch.xml"
    layer = write(
        (SHARE / "config/demo_layer.yaml").read_text() + f"    lane: {lane}\n", "layer.yaml"
    )
    arguments = {"rviz": "false", "domain": env["ROS_DOMAIN_ID"], "layer_params": str(layer)}
    arguments["planner"] = planner
    with contextlib.ExitStack() as running:
        children = [
            running.enter_context(Child(name, command, env))
            for name, command in without_transport(processes(launch, env, **arguments))
        ]
        ros = running.enter_context(join_ros(env, lambda: [child.check() for child in children]))
        odometry, states = [], set()
        ros.node.create_subscription(Odometry, "odom", odometry.append, 100)
        ros.node.create_subscription(
            GoalStatusArray,
            "navigate_to_pose/_action/status",
            lambda message: states.update(goal.status for goal in message.status_list),
            qos.LATCHED,
        )
        ros.wait("Nav2 to arrive", lambda: GoalStatus.STATUS_SUCCEEDED in states, patience=400)

    track = np.array([pose_from_message(message.pose.pose)[:2] for message in odometry])
    assert math.dist(track[-1], demo_room().goal) < 0.3
    assert np.linalg.norm(track, axis=1).min() > 0.6  # A straight run passes over the source.
