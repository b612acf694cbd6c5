import contextlib
import math

import yaml

from launch_files import SHARE, processes, without_transport
from needs import needs_gazebo
from radiation_core.processes import Child


@needs_gazebo
def test_what_the_demo_launches_drives_the_robot_to_a_goal_and_feeds_every_rviz_display(env):
    from geometry_msgs.msg import PoseStamped, Twist
    from nav_msgs.msg import OccupancyGrid, Odometry
    from rosgraph_msgs.msg import Clock
    from std_msgs.msg import Header

    from radiation_core.ros import qos
    from radiation_missions.robot.ros.messages import point_to_message, pose_from_message
    from radiation_missions.simulation.ros.lockstep import join_ros

    rviz = yaml.safe_load((SHARE / "config/demo.rviz").read_text())["Visualization Manager"]
    shown = [display["Topic"] for display in rviz["Displays"] if "Topic" in display]
    with contextlib.ExitStack() as running:
        children = [
            running.enter_context(Child(name, command, env))
            for name, command in without_transport(
                processes(
                    SHARE / "launch/demo.launch.xml", env, rviz="false", domain=env["ROS_DOMAIN_ID"]
                )
            )
        ]
        ros = running.enter_context(join_ros(env, lambda: [child.check() for child in children]))
        node, odometry, commands, masks, ticks = ros.node, [], [], [], []
        node.create_subscription(Odometry, "odom", odometry.append, 10)
        node.create_subscription(Twist, "cmd_vel", commands.append, 10)
        node.create_subscription(Clock, "/clock", ticks.append, 10)
        node.create_subscription(OccupancyGrid, "radiation/mask", masks.append, qos.LATCHED)
        goals = node.create_publisher(PoseStamped, "goal_pose", 1)

        def place():
            return pose_from_message(odometry[-1].pose.pose)[:2]

        ros.wait("the robot to set off", lambda: odometry and place()[0] > -5.7)
        goals.publish(point_to_message(-5.0, 0.7, Header(frame_id="map")))
        ros.wait("the robot to stop", lambda: place()[1] > 0.4 and commands[-1] == Twist())
        ros.wait("a mask with a reading", lambda: masks and masks[-1].header.stamp.sec)
        offers = [node.get_publishers_info_by_topic(topic["Value"]) for topic in shown]

    assert math.dist(place(), (-5.0, 0.7)) < 0.2
    assert ticks[-1].clock.sec >= masks[-1].header.stamp.sec - 1 >= 0
    for topic, (offer,) in zip(shown, offers, strict=True):
        durability = topic["Durability Policy"].upper().replace(" ", "_")
        assert offer.qos_profile.durability.name == durability, topic
