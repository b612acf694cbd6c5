"""The sensor node with a world file and odometry, and no Gazebo."""

import math

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TransformStamped, Vector3
from nav_msgs.msg import Odometry
from scipy.integrate import quad
from tf2_msgs.msg import TFMessage

from radiation_core.resources import share_path
from radiation_core.ros.node import to_stamp
from radiation_core.ros.qos import LATCHED
from sdf_text import detector, model, solid_angle, source, wall, world

EMITTER = model("emitter", source(1000))
TODAY = 1_800_000_000  # a real robot's stamps


def odometry(live, topic="odom", child="base_link", parent="odom"):
    publisher = live.listener.create_publisher(Odometry, topic, 100)
    live.until(publisher.get_subscription_count, "the node to subscribe")
    live.logged("[radiation_sensors]: waiting for odometry")

    def send(time, x, y=0.0, yaw=0.0):
        message = Odometry(child_frame_id=child)
        message.header.frame_id, message.header.stamp = parent, to_stamp(time)
        message.pose.pose.position.x, message.pose.pose.position.y = float(x), float(y)
        turn = message.pose.pose.orientation
        turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
        publisher.publish(message)
        live.spin(0.01)

    return send


def until_listed(live, topic, send):
    live.until(lambda: send() or live.listener.count_publishers(topic))
    return live.listen(topic)


def test_a_real_robot_reads_imaginary_sources_along_its_odometry(live, write):
    entry = "{name: gamma, frame_id: base_link, pose: [0, 0, 1]}"
    config = write(f"version: 1\ndetectors: {{world: {entry}}}", "radiation.yaml")
    live.start_node(world_file=write(world(EMITTER, wall())), config=config, world_frame="odom")
    send = odometry(live)
    readings = until_listed(live, "radiation/gamma", lambda: send(TODAY, 2))

    for step in range(1, 21):
        send(TODAY + step / 10, 2 + step / 10)
    live.until(lambda: len(readings) == 2)

    def rate(x):
        slant = math.hypot(x, 1)
        return 1000 * solid_angle(slant) * math.exp(-10 * 0.1 * slant / x)

    assert [r.time - TODAY for r in readings] == [1, 2]
    assert [r.counts for r in readings] == pytest.approx(
        [quad(rate, x, x + 1)[0] for x in (2, 3)], 1e-3
    )
    assert (readings[0].frame, readings[0].position) == ("base_link", (0, 0, 1))


def test_rounding_does_not_build_up_in_the_pose_of_a_robot_that_turns(live, write):
    rover = f'<model name="r"><link name="base_link">{detector(rate=1)}</link></model>'
    live.start_node(world_file=write(world(EMITTER, rover)), world_frame="odom")
    send = odometry(live)
    readings = until_listed(live, "radiation/gamma", lambda: send(0, 2))

    for step in range(1, 101):
        send(step / 10, 2, yaw=step / 7)
    live.until(lambda: len(readings) == 10)

    assert readings[-1].value == pytest.approx(1000 * solid_angle(2))


def test_a_robot_that_falls_silent_stops_reading_and_the_other_goes_on(live, write):
    urdf = share_path("worlds/robots/rover.urdf.xacro")
    caesium = "<nuclide>Cs-137</nuclide><rate_at_1m>1000 uSv/h</rate_at_1m>"
    live.start_node(
        world_file=write(world(model("emitter", source(strength=caesium)))),
        robots=f"['a={urdf}', 'b={urdf}']",
        odometry="[a/odom, b/odom]",
    )
    a, b = (odometry(live, f"{name}/odom", f"{name}/base_link", "world") for name in "ab")
    first = until_listed(live, "radiation/gamma", lambda: a(0, 1.8, -0.1))
    for step in range(1, 11):
        a(step / 10, 1.8, -0.1)
        b(step / 10, 3.8, -0.1)
    second = live.listen("b/radiation/gamma")

    for step in range(11, 51):
        a(step / 10, 1.8, -0.1)
        if step <= 25:
            b(step / 10, 3.8, -0.1)
    live.until(lambda: len(first) >= 4 and "b is left out" in live.statuses[-1].message)

    assert first[-1].value == pytest.approx(1000 * solid_angle(math.hypot(2, 0.3)))
    assert [r.time for r in second] == [2]
    assert second[0].value == pytest.approx(1000 * solid_angle(math.hypot(4, 0.3)))


def test_a_frame_of_the_wrong_name_gives_a_message_and_no_reading(live, write):
    robot = model("robot", detector(), static=False, at=(1,))
    live.start_node(world_file=write(world(EMITTER, robot)))
    send = odometry(live, child="base_footprint")

    for step in range(20):
        send(step / 10, 2)

    live.logged("no frame is called link or robot or robot/link")
    assert live.listener.count_publishers("radiation/gamma") == 0


def test_a_fixed_monitor_reads_by_the_node_s_clock(live):
    live.start_node(world_file=share_path("worlds/slabs.sdf"))
    readings = live.listen("radiation/water_5cm")

    live.until(lambda: readings)

    assert readings[0].value == pytest.approx(1000 * math.exp(-0.08956 * 5))


def test_a_detector_follows_its_link_through_a_chain_of_transforms(live, write):
    links = f'<link name="base"/><link name="hand">{detector(rate=1)}</link>'
    live.start_node(
        world_file=write(world(EMITTER, f'<model name="robot">{links}</model>')), world_frame="map"
    )
    fixed = live.listener.create_publisher(TFMessage, "/tf_static", LATCHED)
    moving = live.listener.create_publisher(TFMessage, "/tf", 100)

    def joint(parent, child, time, **offset):
        message = TransformStamped(child_frame_id=child)
        message.header.frame_id, message.header.stamp = parent, to_stamp(time)
        message.transform.translation = Vector3(**offset)
        return message

    def send(time):
        joints = [joint("odom", "base", time, x=1.0), joint("base", "hand", time, y=time)]
        moving.publish(TFMessage(transforms=joints))
        live.spin(0.01)

    fixed.publish(TFMessage(transforms=[joint("map", "odom", 0, x=2.0)]))
    live.until(lambda: fixed.get_subscription_count() and moving.get_subscription_count())
    live.logged("waiting for odometry")
    readings = until_listed(live, "radiation/gamma", lambda: send(0.0))
    for step in range(1, 21):
        send(step / 10)
    live.until(lambda: readings and readings[-1].time == 2)

    expected = quad(lambda y: 1000 * solid_angle(math.hypot(3, y)), 1, 2)[0]
    assert readings[-1].counts == pytest.approx(expected, rel=1e-3)
