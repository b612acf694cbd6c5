"""The sensor node against a real Gazebo server."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

import trimesh
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from gazebo_radiation import load_scene
from gazebo_radiation.description.sdf.robots import robot_xml
from gazebo_radiation.gazebo.streams import Streams
from radiation_core.reading import Flag
from radiation_core.resources import share_path
from radiation_core.ros.qos import LATCHED
from radiation_core.transforms import from_xyz_rpy
from sdf_text import (
    box,
    collision,
    detector,
    model,
    mu,
    nuclide,
    sdf,
    solid_angle,
    source,
    wall,
    world,
)

PAIR = model("emitter", source(1000)), model("probe", detector(), at=(2,))
OPEN = 1000 * solid_angle(2)


def started(live, *content, **parameters):
    live.start_node(**parameters)
    live.start_gazebo(world(*content))
    return live.listen("radiation/gamma")


def test_the_slabs_pass_what_the_paper_says(live):
    live.start_gazebo(share_path("worlds/slabs.sdf"))
    live.start_node()
    names = "water_5cm", "water_10cm", "concrete_5cm", "open"
    readings = [live.listen(f"radiation/{name}") for name in names]

    live.client.step(10)
    live.until(lambda: all(readings))

    assert [round(r[0].value / 1000, 2) for r in readings] == [0.64, 0.41, 0.39, 1.0]
    assert (readings[0][0].time, readings[0][0].duration) == (0.1, 0.1)
    assert readings[0][0].flags == Flag.NONE
    assert "detectors::stand::open on /radiation/open: 10 Hz" in live.node.output()


@pytest.mark.parametrize("playing", [False, True], ids=["in lock-step", "running"])
def test_a_static_wall_shows_within_one_window_when_spawned_moved_and_removed(live, playing):
    readings = started(live, *PAIR)
    if playing:
        live.client.play()
    changes = [
        (lambda: live.client.spawn(sdf(wall()), "wall"), OPEN * math.exp(-1)),
        (lambda: live.client.set_pose("wall", from_xyz_rpy(5)), OPEN),
        (
            lambda: live.client.set_pose("wall", from_xyz_rpy(1, yaw=1)),
            OPEN / math.exp(1 / math.cos(1)),
        ),
        (lambda: live.client.remove("wall"), OPEN),
    ]
    for change, expected in changes:
        change()
        if playing:
            live.until(lambda e=expected: readings and readings[-1].value == pytest.approx(e, 1e-4))
        else:
            assert live.step(readings, windows=2).value == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(np.diff([reading.time for reading in readings]), 0.1)


def test_a_source_on_a_falling_model_follows_the_fall(live):
    readings = started(
        live,
        model("ball", source(1000), at=(0, 0, 3), static=False),
        model("p", detector(), at=(4,)),
    )
    for _ in range(10):
        live.step(readings)

    for reading in readings:
        # Semi-implicit Euler steps of 0.01 s fall g t (t + 0.01) / 2.
        times = np.linspace(reading.time - 0.1, reading.time, 21)
        heights = 3 - 9.8 * times * (times + 0.01) / 2
        expected = np.mean([1000 * solid_angle(math.hypot(4, height)) for height in heights])
        assert reading.value == pytest.approx(expected, rel=5e-3)


def test_nested_sources_are_at_the_same_place_live_and_offline_100_km_out(live, write):
    write(sdf(model("inner", source(500, at=(0.1, 0.2, 0.3), name="in_include"))), "part/model.sdf")
    write('<model><sdf version="1.9">model.sdf</sdf></model>', "part/model.config")
    nested = f"""
      <frame name="anchor"><pose degrees="true">100000.125 7.0625 0 0 0 30</pose></frame>
      <model name="outer"><static>true</static><pose relative_to="anchor">0.3 0 0 0.1 0.2 0.3</pose>
        <link name="base"/><frame name="shelf"><pose>0 0 1 0 1.5707963267948966 0</pose></frame>
        <model name="tin"><static>true</static>
          <pose relative_to="shelf">0.5 0 0 0 0 1</pose>
          <link name="link"><pose>0 0.2 0 0 0 0</pose>{source(1000, at=(0.1,))}</link></model>
        <include><uri>model://part</uri><pose relative_to="tin::link">0 0 0.4 1 0 0</pose></include>
      </model>"""
    probe = model("probe", detector(), at=(100001.0625, 8.125, 0.5))
    readings = started(live, nested, probe, source(20, at=(100003, 7, 0), name="loose"))
    offline = load_scene(live.folder / "world.sdf")
    markers = []
    live.listener.create_subscription(MarkerArray, "radiation/sources", markers.append, LATCHED)

    reading = live.step(readings, windows=2)
    live.until(lambda: markers and len(markers[-1].markers) == 4)

    assert reading.value == pytest.approx(offline.field([100001.0625, 8.125, 0.5]), rel=1e-8)
    shown = {marker.ns: marker.pose.position for marker in markers[-1].markers[1:]}
    for item in offline.sources:
        at = shown[item.name]
        np.testing.assert_allclose(
            [at.x, at.y, at.z], offline.pose_of(item)[:3, 3], atol=1e-4, rtol=0
        )

    # Gazebo's state rounds this move to 100001 m, so the exact pose has to be fetched.
    live.client.set_pose("probe", from_xyz_rpy(100001.3125, 8.125, 0.5))
    live.spin(0.5)
    reading = live.step(readings, windows=2)
    assert reading.value == pytest.approx(offline.field([100001.3125, 8.125, 0.5]), rel=1e-8)
    assert reading.flags == Flag.NONE


def test_a_robot_spawned_from_urdf_reads_as_it_does_offline(live, write):
    urdf = share_path("worlds/robots/rover.urdf.xacro")
    live.start_node(frame_prefix="r1/")
    live.start_gazebo(world("<gravity>0 0 0</gravity>", model("emitter", nuclide())))
    live.logged("Found no detector")
    at = from_xyz_rpy(2, 1, 0, yaw=0.7)
    offline = load_scene(live.folder / "world.sdf")
    offline.spawn(urdf, "first", at)

    live.client.spawn(robot_xml(urdf), "first", at)
    readings, truths = live.listen("radiation/gamma"), live.listen("radiation/gamma/truth")
    live.client.spawn(robot_xml(urdf), "second", from_xyz_rpy(-3))
    others = live.listen("second/radiation/gamma")
    live.client.step(100)
    live.until(lambda: readings and truths and others)

    place = offline.pose_of(offline.detectors[0])[:3, 3]
    assert readings[0].frame == "r1/base_link"
    assert readings[0].position == pytest.approx(tuple(offline.detectors[0].pose[:3, 3]), abs=1e-6)
    assert truths[0].position == pytest.approx(tuple(place), abs=1e-5)
    assert truths[0].axis == pytest.approx((math.cos(0.7), math.sin(0.7), 0), abs=1e-5)
    assert others[0].value < readings[0].value
    assert f"detector {offline.detectors[0].name} on" in live.node.output()


def test_pause_reset_and_restart_are_survived(live):
    readings = started(live, *PAIR, wall(x=5))
    doses = []
    live.listener.create_subscription(Float64, "radiation/gamma/dose", doses.append, 10)
    live.client.spawn(sdf(wall()), "spawned")
    live.client.set_pose("wall", from_xyz_rpy(0.5))
    assert live.step(readings, windows=5).value == pytest.approx(OPEN * math.exp(-2))

    live.spin(1.5)
    assert len(readings) == 5  # paused

    live.client.reset()
    live.spin(1.5)
    after_reset = live.step(readings)
    assert (after_reset.time, after_reset.value) == (0.1, pytest.approx(OPEN))
    live.until(lambda: doses and doses[-1].data == pytest.approx(OPEN * 0.1), "the dose to restart")

    for name, x in (("test", 3), ("other", 4)):
        live.stop_gazebo()
        live.start_gazebo(world(PAIR[0], model(f"probe{x}", detector(), at=(x,)), name=name))
        live.logged(f"detector probe{x}::link::gamma")
        live.logged(f"following the world {name}")
        restarted = live.step(readings)
        assert (restarted.time, restarted.value) == (0.1, pytest.approx(1000 * solid_angle(x)))


def test_a_reset_at_time_zero_puts_things_back(live):
    readings = started(live, *PAIR, wall(x=5))
    live.client.spawn(sdf(wall()), "spawned")
    live.client.set_pose("wall", from_xyz_rpy(0.5))
    live.spin(0.5)

    live.client.reset()
    live.spin(1.0)

    assert live.step(readings).value == pytest.approx(OPEN)


def test_a_bad_model_is_reported_and_the_other_detectors_go_on_flagged(live):
    readings = started(live, *PAIR)

    live.client.spawn(sdf(model("bad", source(-5))), "bad")
    live.logged("is negative")
    flagged = live.step(readings)
    live.until(lambda: live.statuses and live.statuses[-1].level == DiagnosticStatus.ERROR)
    message = live.statuses[-1].message
    live.client.remove("bad")

    assert (flagged.value, flagged.flags) == (pytest.approx(OPEN), Flag.INCOMPLETE)
    assert "model bad in Gazebo:" in message
    assert live.step(readings, windows=2).flags == Flag.NONE


def test_readings_are_flagged_until_a_large_mesh_is_read(live, write):
    folder = write("", "ball/meshes/keep").parent
    trimesh.creation.icosphere(7, radius=0.25).export(folder / "ball.stl")
    visual = '<visual name="v"><geometry><mesh><uri>meshes/ball.stl</uri></mesh></geometry>'
    write(
        sdf(model("ball", f"{visual}{mu(2)}</visual>", collision(box(1, 1, 1)))), "ball/model.sdf"
    )
    write('<model><sdf version="1.9">model.sdf</sdf></model>', "ball/model.config")
    readings = started(live, *PAIR)
    live.client.play()

    include = '<include merge="true"><uri>model://ball</uri></include>'
    live.client.spawn(
        sdf(f'<model name="m"><static>true</static>{include}</model>'), "m", from_xyz_rpy(1)
    )
    live.until(lambda: readings and readings[-1].value < 0.5 * OPEN and not readings[-1].flags)

    first_flagged = next(i for i, reading in enumerate(readings) if reading.flags == Flag.STALE)
    shielded = pytest.approx(OPEN * math.exp(-1), rel=1e-3)  # the ball has facets
    assert all(r.value == shielded for r in readings[first_flagged:] if not r.flags)
    assert readings[-1].value == shielded


def test_the_yaml_file_equips_a_world_that_has_no_tags(live, write):
    config = write(
        """
version: 1
sources: {"can*": {rate_at_1m: 1000 cps}}
materials: {"*screen*": {mu: 0.1 1/cm}}
detectors: {post: {name: gamma, update_rate: 10}}
""",
        "radiation.yaml",
    )
    screen = model("screen", collision(box(0.1, 2, 2)), at=(1,))
    readings = started(live, model("can"), model("post", at=(2,)), screen, config=config)

    assert live.step(readings).value == pytest.approx(OPEN * math.exp(-1))


def test_a_door_and_a_detector_on_an_arm_are_followed_on_their_joints(live):
    def hinged(name, at, content, speed):
        return f"""<model name="{name}"><pose>{at} 0 0 0</pose><link name="leaf">{content}</link>
          <joint name="hinge" type="revolute"><parent>world</parent><child>leaf</child>
            <axis><xyz>0 0 1</xyz></axis></joint>
          <plugin filename="gz-sim-joint-controller-system"
                  name="gz::sim::systems::JointController">
            <joint_name>hinge</joint_name><initial_velocity>{speed}</initial_velocity></plugin>
        </model>"""

    door = hinged("door", "1 0 0", collision(box(0.1, 0.8, 1), mu(10)), 0.5)
    arm = hinged("arm", "0 0 5", detector("arm", at=(1,)), 1.0)
    readings = started(live, *PAIR, door, arm)
    truths = live.listen("radiation/arm/truth")

    reading = live.step(readings, windows=20)
    live.until(lambda: len(truths) == 20)

    # The window's middle is at 1.95 s. The joints start within one step of 0.01 s.
    assert reading.value == pytest.approx(OPEN * math.exp(-1 / math.cos(0.5 * 1.95)), rel=0.02)
    assert truths[-1].position == pytest.approx((math.cos(1.95), math.sin(1.95), 5), abs=0.015)


def test_an_imported_field_beside_the_world_is_found(live, write):
    write("x,y,z,cps\n0,0,0,10\n4,0,0,50\n", "fields/line.csv")

    readings = started(live, source(strength="<field>fields/line.csv</field>"), PAIR[1])

    assert live.step(readings).value == pytest.approx(30)


def test_a_thousand_requests_are_answered_while_poses_stream_and_rays_are_traced(live):
    falling = model("ball", source(), detector("ball", rate=100), at=(0, 9), static=False)
    readings = started(live, *PAIR, wall(), falling)
    live.client.play()
    # This process subscribes too, which is what makes plain gz-transport requests time out.
    streams = Streams("test")
    live.callback(streams.close)
    assert streams.next(10) is not None

    for index in range(500):  # a request that times out raises
        live.client.set_pose("wall", from_xyz_rpy(1 + index % 2 * 4))
        assert "wall" in live.client.models()
        live.spin(0.001)

    live.until(lambda: readings and readings[-1].value == pytest.approx(OPEN, rel=0.2))
    np.testing.assert_allclose(np.diff([reading.time for reading in readings]), 0.1)


NO_DEFAULT_SYSTEMS = (
    "<gz:policies><include_server_config_plugins>false</include_server_config_plugins>"
    '</gz:policies><plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>'
)
COMMANDS = '<plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>'


@pytest.mark.parametrize("commands", [COMMANDS, ""], ids=["as Nav2's", "physics alone"])
def test_a_world_with_no_scene_broadcaster_is_given_one(live, commands):
    live.start_node()
    live.start_gazebo(world(NO_DEFAULT_SYSTEMS, commands, *PAIR, wall()))
    readings = live.listen("radiation/gamma")

    live.step(readings, 2)
    assert readings[-1].value == pytest.approx(OPEN * math.exp(-1))
    assert "had no SceneBroadcaster, so one was added" in live.node.output()
    assert sorted(live.client.models()) == ["emitter", "probe", "wall"]

    live.client.remove("wall")  # This model is older than the broadcaster.
    live.logged("shields: 0")
    assert live.step(readings, 2).value == pytest.approx(OPEN)


def test_a_reading_is_in_the_frame_of_a_link_that_gazebo_has_merged(live):
    urdf = f"""<robot name="r" xmlns:gz="g" xmlns:rad="urn:gazebo-radiation:1">
      <link name="base"><inertial><mass value="1"/>
        <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
      <link name="mast"/>
      <joint name="j" type="fixed"><parent link="base"/><child link="mast"/>
        <origin xyz="0.4 0.1 0.2" rpy="0 0 1"/></joint>
      <gazebo reference="mast">{detector(at=(0, 0, 0.05))}</gazebo>
    </robot>""".replace("<update_rate>", "<gz_frame_id>mast</gz_frame_id><update_rate>")
    live.start_node()
    live.start_gazebo(world(PAIR[0]))
    live.client.spawn(urdf, "robot")

    reading = live.step(live.listen("radiation/gamma"))

    assert reading.frame == "mast"
    assert (*reading.position, *reading.axis) == pytest.approx((0, 0, 0.05, 1, 0, 0), abs=1e-5)


def test_a_wildcard_never_costs_a_spawned_model(live, write):
    settings = 'version: 1\nsources:\n  "*": {tolerance: 10%}\ndetectors:\n  "odd*": {range: far}'
    readings = started(live, *PAIR, config=write(settings, "all.yaml"))

    live.client.spawn(sdf(wall()), "wall")
    live.logged("sources: 1, shields: 1")
    reading = live.step(readings, 2)
    assert (reading.value, reading.flags) == (pytest.approx(OPEN * math.exp(-1)), Flag.NONE)

    # A wildcard's value that is wrong is an error, and the model is mirrored all the same.
    live.client.spawn(sdf(model("odd", detector("other"), at=(0, 1))), "odd")
    other = live.step(live.listen("radiation/other"))
    assert (other.value, other.flags) == (pytest.approx(1000), Flag.INCOMPLETE)
    assert "odd is read without the YAML's wildcards" in live.node.output()


def test_a_module_called_gz_in_the_working_folder_is_not_imported(live, write, monkeypatch):
    monkeypatch.chdir(write("raise SystemExit('not Gazebo')", "gz.py").parent)

    live.start_gazebo(world(*PAIR))

    assert sorted(live.client.models()) == ["emitter", "probe"]


def test_a_source_follows_its_schedule_and_then_the_parameter(live):
    schedule = '<rate_at_1m>1000 cps</rate_at_1m><schedule times="0 125 ms" factors="1 0.2"/>'
    readings = started(live, model("emitter", source(strength=schedule)), PAIR[1])
    client = live.listener.create_client(SetParameters, "radiation_sensors/set_parameters")
    live.until(client.service_is_ready)

    def set_strengths(*entries):
        value = Parameter("strengths", value=list(entries)).to_parameter_msg()
        future = client.call_async(SetParameters.Request(parameters=[value]))
        live.until(future.done)
        return future.result().results[0]

    live.step(readings, 3)
    assert set_strengths("emitter=3", "emiter=1").successful
    live.step(readings)
    live.until(lambda: any("unknown source 'emiter'" in s.message for s in live.statuses))
    assert "NAME=FACTOR" in set_strengths("emitter=-1").reason
    live.step(readings)
    assert set_strengths("").successful
    live.step(readings)

    factors = [1, 0.25 + 0.75 * 0.2, 0.2, 3, 3, 0.2]
    assert [reading.value / OPEN for reading in readings] == pytest.approx(factors, rel=1e-3)
