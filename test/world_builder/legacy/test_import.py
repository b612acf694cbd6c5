"""Their reading is the sum of value / d² × sensitivity × collimator × exp(-Σ mu × length)."""

import json
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from gazebo_radiation import load_scene
from manchester import (
    ATTENUATION,
    CUBE,
    DETECTOR,
    DRUM,
    SENSORS,
    SLAB,
    SOURCES,
    model,
    source,
    urdf,
    world,
)
from radiation_core.transforms import from_xyz_rpy

BARE = model("spot", inside=source())  # 400 cps at 1 m from (0, 0, 1)
HOT_DRUM = model("drum_0", shape=DRUM, inside=source())


def close(value):
    return pytest.approx(value, rel=2e-4)  # Our detector's disc takes 0.0075% from 1 / d².


@pytest.fixture
def attempt(gzrad, write, tmp_path):
    def run(*members, options=(), sources=SOURCES, sensors=SENSORS, attenuation=ATTENUATION):
        files = {"radiation": sources, "sensors": sensors, "attentuation": attenuation}
        for name, text in files.items():
            if text is not None:
                write(text, f"old/store/configs/{name}.yaml")
        path = write(world(*members), "old/store/store.world")
        return gzrad("import-legacy", path, "-o", tmp_path / "new", "--json", *options)

    return run


@pytest.fixture
def imported(attempt):
    def run(*members, **settings):
        status, out, err = attempt(*members, **settings)
        assert status == 0, err
        report = json.loads(out)
        said, text = "\n".join(report["warnings"]), Path(report["world"]).read_text()
        return SimpleNamespace(**report, scene=load_scene(report["world"]), said=said, text=text)

    return run


def reading(result, x, y=0.0, yaw=0.0):
    """What the first robot's detector reads at the sources' height."""
    scene = load_scene(result.world)
    scene.spawn(result.robots[0], pose=from_xyz_rpy(yaw=yaw))
    return scene.field([x, y, 1], "sensor_0")


def test_a_source_stands_at_the_composed_poses_and_a_wall_attenuates_it(imported):
    host = model("spot", f"1 0 1 0 0 {math.pi / 2}", inside=source(pose="0 1 0 0 0 0"))

    result = imported(host, model("wall_0", "2 0 1 0 0 0", SLAB))

    assert result.scene.field([[-2, 0, 1], [4, 0, 1]]) == close([100, 25 * math.exp(-2 * 0.5)])
    assert result.shielded == []
    assert "do not emit: source_1" in result.said
    assert "match no solid: drum" in result.said


def test_a_container_shields_its_source_and_is_listed_with_its_transmission(imported):
    result = imported(model("drum_0", shape=DRUM, inside=source(pose="0.1 0 0 0 0 0")))

    lengths = {"+x": 0.2, "-x": 0.4, "+y": math.sqrt(0.08), "-y": math.sqrt(0.08)}
    (entry,) = result.shielded
    assert (entry["source"], entry["container"]) == ("source_0", ["drum_0::link::c"])
    assert entry["transmission"] == close({k: math.exp(-5 * d) for k, d in lengths.items()})
    assert result.scene.field([2.1, 0, 1]) == close(100 * math.exp(-1))
    assert "source_0 is now shielded by drum_0::link::c. Transmission: +x 0.368" in result.said


def test_the_option_leaves_out_the_container_and_no_other_solid(imported):
    cold, round_it = model("drum_1", "2 0 1 0 0 0", DRUM), "<box><size>1 1 2</size></box>"

    result = imported(
        HOT_DRUM, cold, model("wall", shape=round_it), options=["--no-self-shielding"]
    )

    assert result.scene.field([4, 0, 1]) == close(25 * math.exp(-2 * 0.2 - 5 * 0.6))
    assert result.shielded == []
    assert "source_0 is not shielded by drum_0::link::c" in result.said


MARKER = '<collision name="source_1_c"><geometry><sphere><radius>0.1</radius></sphere></geometry>'


@pytest.mark.parametrize("marker", ["", f"{MARKER}</collision>"], ids=["bare", "marked"])
def test_with_the_option_a_container_still_shields_the_other_sources(imported, marker):
    inside = source("source_1/gamma").replace("<sensor", f"{marker}<sensor")
    drum = model("drum_1", "2 0 1 0 0 0", DRUM, inside=inside)

    result = imported(HOT_DRUM, drum, options=["--no-self-shielding"])

    assert result.scene.field([4, 0, 1]) == close(25 * math.exp(-5 * 0.6) + 90 / 4)


@pytest.mark.parametrize(
    ("table", "depth"),
    [
        ("{concrete: 1.0, Concrete: 3.0, thick: 4.0}", 4 * 0.5),  # the last in ASCII order
        ("{concrete: 1.0, Concrete: 3.0}", 3 * 0.5),  # by letter case
        ("{'link::c': 2.0}", 2 * 0.5),
        ("{Concrete: -1.0, thick: 4.0}", math.inf),
        ("{free_space: 0.1, thick: 4.0}", 4 * 0.5 + 0.1 * 3.5),
        ("{free_space: 0.1}", 0.1 * 4),
    ],
)
def test_a_key_is_a_part_of_the_collisions_full_name(imported, table, depth):
    slab = model("thickConcrete", "2 0 1 0 0 0", SLAB)

    result = imported(BARE, slab, attenuation=f"attenuation_factors: {table}")

    assert result.scene.field([4, 0, 1]) == close(25 * math.exp(-depth))


@pytest.mark.parametrize(
    ("settings", "yaw", "expected"),
    [
        ("type: gamma", 0, 100),
        ("type: beta", 0, 10),
        ("type: ''", 0, 110),
        ("range: 2.5", 0, 100),
        ("type: gamma, sensitivity_function: gaussian", 1, 100 * math.exp(-0.5)),
        ("type: gamma, sensitivity_function: gaussian, mu: 0.2, sigma: 0.4", 1, 100 / math.e**2),
        ("type: gamma, collimated: pinhole, angle_limit: 0.3", 0.2, 100),
        ("type: gamma, collimated: pinhole, angle_limit: 0.3, collimation_attenuation: .1", 1, 10),
        ("type: gamma, collimated: pinhole, angle_limit: 3.2", 3, 100),
        ("type: gamma, collimated: slot, azimuth_limit: 0.5, elevation_limit: 0.1", 0.4, 100),
        ("type: gamma, collimated: slot, azimuth_limit: 0.1, elevation_limit: 0.5", 0.4, 0),
        ("type: gamma, collimated: true, angle_limit: 0.3", 1, 100),
    ],
)
def test_a_detector_reads_what_their_formula_gives(imported, settings, yaw, expected):
    beta = model("other", "1 0 1 0 0 0", inside=source("source_1/beta"))

    result = imported(BARE, beta, sensors=f"sensors: {{sensor_0: {{{settings}}}}}")

    assert reading(result, -2, yaw=yaw) == close(expected)
    assert ("NO collimator" in result.said) == ("true" in settings)


@pytest.mark.parametrize(
    ("members", "settings", "remark"),
    [
        ([model("a", inside=source("source_7/gamma"))], {}, "source_7 has no entry"),
        ([BARE, HOT_DRUM], {}, "source_0 is in the world again"),
        ([model("a", inside=source("source_1/gamma"))], {}, "'Sv/h' never changed"),
        ([model("a", inside=source("source_0/xray"))], {}, "'xray' is taken as 'gamma'"),
        ([BARE, model("crate", shape=SLAB)], {}, "match no key, and do not shield: crate"),
        ([BARE], {"attenuation": None}, "nothing shields"),
        ([BARE], {"sensors": "sensors: {s: {rnage: 2}}"}, "Did you mean 'range'?"),
        ([BARE], {"sensors": "sensors: {s: {poisson: true}}"}, "noise is 3.16 times theirs"),
        ([BARE, BARE], {}, "a second <model> named 'spot' is LEFT OUT"),
        ([], {}, "the world has no source"),
    ],
)
def test_what_may_change_a_reading_is_said(imported, members, settings, remark):
    assert remark in imported(*members, **settings).said


def test_values_can_be_taken_as_dose_rates(imported):
    result = imported(BARE, options=["--unit", "mSv/h"])

    assert reading(result, 2) == close(100_000)  # µSv/h


def test_loose_sources_stand_a_tenth_of_a_metre_above_their_entries(imported):
    result = imported(options=["--loose-sources"])

    assert result.scene.field([3, 0, 0.5]) == close(400 / (9 + 0.4**2) + 90 / 16)


def test_a_saved_state_is_where_models_and_their_sources_are(imported):
    state = """<state world_name="default"><model name="drum_0"><pose frame="">5 0 1 0 0 0</pose>
      <link name="link"><pose frame="">5 0 1 0 0 0</pose></link></model>
      <deletions><name>wall_0</name></deletions></state>"""

    result = imported(HOT_DRUM, model("wall_0", "6 0 1 0 0 0", SLAB), state)

    assert result.scene.field([7, 0, 1]) == close(100 * math.exp(-5 * 0.3))
    assert "<state" not in result.text


@pytest.mark.parametrize(
    "uri",
    [
        "/home/ann/ws/src/plugin/custom_models/store/models/cube.obj",
        "file://C:\\Users\\ann\\cube.obj",
        "model://renamed/models/cube.obj",
        "model://store/models/cube.obj",
    ],
)
def test_a_mesh_is_found_and_the_folder_stands_alone(imported, write, tmp_path, uri):
    write(f"mtllib /home/ann/cube.mtl\n{CUBE}", "old/store/models/cube.obj")
    write("newmtl plain\n", "old/store/models/cube.mtl")
    imported(BARE, model("wall_0", "2 0 1 0 0 0", f"<mesh><uri>{uri}</uri></mesh>"))

    shutil.rmtree(tmp_path / "old")
    moved = (tmp_path / "new").rename(tmp_path / "moved")

    assert load_scene(moved / "world.sdf").field([4, 0, 1]) == close(25 * math.exp(-2))
    assert (moved / "models/cube/cube.obj").read_text().startswith("mtllib cube.mtl\n")
    assert (moved / "models/cube/cube.mtl").exists()


def test_a_mesh_with_no_inside_is_said_not_to_shield(imported, write):
    write("v 0 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n", "old/store/sheet.obj")

    result = imported(BARE, model("wall_0", shape="<mesh><uri>sheet.obj</uri></mesh>"))

    assert "wall_0::link::c DOES NOT SHIELD" in result.said
    assert "sheet.obj has no normals" in result.said
    assert result.scene.field([2, 0, 1]) == close(100)


def classic_world(write):
    """Return members that lean on all that Classic had."""
    script = "material rust\n{ technique { pass {\n diffuse 1 0.5 0\n texture_unit {\n"
    write(script + " texture rust.png\n} } } }", "old/store/materials/scripts/a.material")
    write("picture", "old/store/materials/textures/rust.png")
    write(f'<sdf version="1.4">{model("wall", shape=SLAB)}</sdf>', "old/screen/model.sdf")
    look = "<material><script><uri>{}</uri><name>{}</name></script></material>".format
    stock = look("file://media/materials/scripts/gazebo.material", "Gazebo/Blue")
    return [
        *(f"<include><uri>model://{name}</uri></include>" for name in ("sun", "ground_plane") * 2),
        '<model name="ground_plane"><link name="ground_plane"/></model>',
        "<include><uri>model://screen</uri><pose>2 0 1 0 0 0</pose></include>",
        model("drum_0", shape=DRUM, inside=source(), look=stock),
        model("bin", "0 9 1 0 0 0", DRUM, look=look("model://store/materials/scripts", "rust")),
        '<plugin name="map" filename="libgazebo_2Dmap_plugin.so"/><gui><camera name="c"/></gui>',
    ]


def test_what_classic_supplied_is_replaced_and_listed(imported, write):
    result = imported(*classic_world(write))

    for gone in ("<include", "<plugin", "<script", "<gui", "sim_world"):
        assert gone not in result.text
    for kept in ("<diffuse>0 0 1 1<", "<diffuse>1 0.5 0 1<", "models/rust/rust.png", "<light "):
        assert result.text.count(kept) == 1
    for listed in ("model://sun", "libgazebo_2Dmap_plugin.so", "Gazebo/Blue", 'frame="sim_world"'):
        assert listed in result.said
    assert [solid.kind for solid in result.scene.solids].count("plane") == 1


def test_the_world_and_the_robot_run_in_gazebo_on_their_topic(imported, write, live):
    # The robot carries a source 0.2 m above its detector, and a cube round that detector.
    sensor = source("source_1/gamma").split('<link name="link">')[1].split("</link>")[0]
    sensor = sensor.replace("<topic>", "<pose>0 0 0.2 0 0 0</pose><topic>")
    cube = '<mesh filename="package://gone/cube.obj" scale="0.1 0.1 0.1"/>'
    head = f'<link name="head"><collision name="wall"><geometry>{cube}</geometry></collision>'
    write(CUBE, "old/store/meshes/cube.obj")
    write(urdf(DETECTOR + sensor).replace('<link name="head">', head), "old/store/urdf/cart.urdf")
    result = imported(*classic_world(write), sources=SOURCES.replace("90.0", "0.09"))

    live.start_node()
    live.start_gazebo(Path(result.world))
    live.client.spawn(Path(result.robots[0]).read_text(), "cart", from_xyz_rpy(4, 0, 0))
    readings = live.listen("/radiation_sensor_plugin/sensor_0")

    bare = 25 * math.exp(-5 * 0.3 - 2 * 0.5) + 0.09 / 0.2**2
    # At 0.2 m our detector's disc takes 0.2% from 1 / d².
    assert live.step(readings, 2, 100).value == pytest.approx(bare * math.exp(-0.1), rel=2.5e-3)
    assert "error" not in live.server.output().lower()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cart.urdf", urdf()),
        ("cart.urdf.xacro", urdf(f'<xacro:if value="${{1 + 1}}">{DETECTOR}</xacro:if>')),
        ("cart.sdf", f'<sdf version="1.4">{model("m")}</sdf>'.replace("</l", DETECTOR + "</l")),
    ],
    ids=["urdf", "xacro", "sdf"],
)
def test_a_robot_keeps_its_detectors_place_and_rate(imported, write, name, text):
    result = imported(BARE, options=["--robot", write(text, name)])

    (robot,) = map(load_scene, result.robots)
    (detector,) = robot.detectors
    assert (detector.topic, detector.update_rate) == ("radiation_sensor_plugin/sensor_0", 10)
    assert robot.pose_of(detector)[:3, 3] == pytest.approx([0, 0, 1])
    assert (detector.noise, detector.view.range, robot.warnings) == (False, 50, [])


def test_a_part_of_a_robot_is_converted_for_including(imported, write):
    part = write(f'<robot><gazebo reference="head">{DETECTOR}</gazebo></robot>', "extra.urdf")

    result = imported(BARE, options=["--robot", part])

    whole = urdf("").replace("</robot>", f'<xacro:include filename="{result.robots[0]}"/></robot>')
    (detector,) = load_scene(write(whole, "cart.xacro")).detectors
    assert detector.topic == "radiation_sensor_plugin/sensor_0"


def test_several_files_of_a_kind_need_a_choice(attempt, imported, write):
    weak = write(SOURCES.replace("400", "4"), "old/store/weak.yaml")

    status, _, err = attempt(BARE)

    assert status == 2
    assert all(word in err for word in ("--sources", "weak.yaml", "radiation.yaml"))
    assert imported(BARE, options=["--sources", weak]).scene.field([2, 0, 1]) == close(1)


@pytest.mark.parametrize(
    ("members", "settings", "message"),
    [
        ([BARE], {"sources": None}, "store.world:4: source_0 needs a YAML file"),
        ([BARE], {"sources": "sources:\n source_0: {value: x}"}, "radiation.yaml:2: 'x' is not"),
        ([BARE], {"sources": "sources: ["}, "radiation.yaml:1: broken YAML"),
        ([BARE], {"attenuation": "attenuation_factors:\n a: [1]"}, "attentuation.yaml:2: 'a'"),
        ([BARE], {"sensors": "sensors:\n s: {collimated: pinhole}"}, "needs 'angle_limit'"),
        ([BARE], {"options": ["--unit", "Bq"]}, "--unit: unknown unit 'Bq'"),
        ([BARE], {"options": ["--robot", "lost.urdf"]}, "lost.urdf: cannot read the file"),
        ([model("a", inside=source("source_0"))], {}, "store.world:4: a source's topic is"),
        ([model("a", shape="<mesh><uri>/x/y.dae</uri></mesh>")], {}, ":3: cannot find the mesh"),
        ([model("wall", shape="<box><size>1 1</size></box>")], {}, "store.world:3: <size> needs"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(attempt, tmp_path, members, settings, message):
    status, out, err = attempt(*members, **settings)

    assert (status, out, (tmp_path / "new").exists()) == (2, "", False)
    assert message in err


def test_only_an_earlier_import_is_replaced_and_a_users_file_stays(attempt, imported, write):
    notes = write("mine", "new/notes.txt")
    assert "no earlier import" in attempt(BARE)[2]
    notes.unlink()
    imported(HOT_DRUM)
    write("mine", "new/notes.txt")

    assert imported(BARE).scene.field([2, 0, 1]) == close(100)
    assert notes.read_text() == "mine"


def test_markup_in_a_name_stays_text(imported):
    slab = model("a&lt;b&gt;&amp;&quot;", "2 0 1 0 0 0", SLAB)

    result = imported(BARE, slab, attenuation="""attenuation_factors: {'<b>&"': 2.0}""")

    assert result.scene.field([4, 0, 1]) == close(25 * math.exp(-1))


def test_links_that_share_a_name_are_renamed_in_a_world_with_a_saved_state(imported):
    slab = f'<collision name="c"><geometry>{SLAB}</geometry></collision>'
    links = [f'<link name="pane"><pose>{x} 0 1 0 0 0</pose>{slab}</link>' for x in (1, 2)]
    wall = '<model name="wall_0">{}</model>'.format
    state = f'<state world_name="default">{wall(links[0])}</state>'

    result = imported(BARE, wall("".join(links)), state)

    assert result.scene.field([4, 0, 1]) == close(400 / 16 * math.exp(-2 * 2 * 0.5))
    assert result.text.count('<link name="pane">') == 1 and "shared its name" in result.said
