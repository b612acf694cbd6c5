import math

import numpy as np
import pytest
import trimesh

from gazebo_radiation import load_scene
from gazebo_radiation.scene.checks import all_warnings
from gazebo_radiation.scene.floor_plan import floor_plan
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from sdf_text import (
    box,
    collision,
    detector,
    model,
    mu,
    pose,
    sdf,
    solid_angle,
    source,
    wall,
    world,
)

EMITTER = model("emitter", source())
MANIFEST = '<model><sdf version="1.9">model.sdf</sdf></model>'


def position(scene, part):
    return tuple(scene.pose_of(part)[:3, 3])


def depth(scene, point):
    return math.log(1000 * solid_angle(math.hypot(*point)) / scene.field(point))


def test_poses_compose_through_frames_nested_models_and_includes(write):
    write(sdf(model("can", source(at=(1,)))), "models/can/model.sdf")
    write(MANIFEST, "models/can/model.config")
    scene = load_scene(
        write(
            world("""
        <frame name="corner"><pose degrees="true">10 0 0 0 0 90</pose></frame>
        <model name="rack"><pose relative_to="corner">2 0 0 0 0 0</pose>
          <link name="base"><pose>0 0 1 0 0 0</pose></link>
          <frame name="shelf" attached_to="base"><pose>0 3 0 0 0 0</pose></frame>
          <include><uri>model://can</uri><name>left</name>
            <pose relative_to="shelf" rotation_format="quat_xyzw">0 0 0 0 0 1 1</pose></include>
        </model>""")
        )
    )

    # The rack faces +y at (10, 2); its shelf is 3 m to its left; the can faces -x.
    assert scene.sources[0].name == "rack::left::link::source"
    assert position(scene, scene.sources[0]) == pytest.approx((6, 2, 1))


@pytest.mark.parametrize(
    ("geometry", "chord"),
    [
        (box(0.3, 1, 1), 0.3),
        ("<sphere><radius>0.2</radius></sphere>", 0.4),
        ("<cylinder><radius>0.25</radius><length>1</length></cylinder>", 0.5),
        ("<plane><normal>-1 0 0</normal></plane>", 2.0),
        ("<mesh><uri>cube.stl</uri><scale>0.6 1 1</scale></mesh>", 0.6),
    ],
)
def test_each_shape_is_filled(write, tmp_path, geometry, chord):
    trimesh.creation.box().export(tmp_path / "cube.stl")

    scene = load_scene(write(world(EMITTER, model("shield", collision(geometry, mu(1)), at=(1,)))))

    assert depth(scene, [3, 0, 0]) == pytest.approx(chord)


def test_the_nearest_material_wins_and_none_is_transparent(write):
    shapes = [
        collision(box(0.1, 1, 1), at=(1,), name="inherits"),
        collision(box(0.1, 1, 1), mu(5), at=(2,), name="own"),
        collision(box(0.1, 1, 1), "<rad:material>none</rad:material>", at=(3,), name="opts_out"),
    ]

    scene = load_scene(write(world(EMITTER, model("m", mu(2), *shapes, extra=mu(100)))))

    assert depth(scene, [4, 0, 0]) == pytest.approx(0.1 * 2 + 0.1 * 5)


def test_a_cavity_is_the_smaller_solid_unless_a_priority_says_otherwise(write):
    def shell(priority):
        outer = collision(box(2, 2, 2), mu(3, f'priority="{priority}"'), name="outer")
        return load_scene(write(world(EMITTER, model("m", outer, collision(box(1, 1, 1), mu(0))))))

    assert depth(shell(0), [4, 0, 0]) == pytest.approx(0.5 * 3)
    assert depth(shell(1), [4, 0, 0]) == pytest.approx(1.0 * 3)


def test_a_material_fills_visuals_on_request(write):
    visual = f'<visual name="v"><geometry>{box(0.2, 1, 1)}</geometry></visual>'
    shield = model("m", mu(1, 'fill="visual"'), visual, collision(box(0.9, 1, 1)), at=(1,))

    assert depth(load_scene(write(world(EMITTER, shield))), [3, 0, 0]) == pytest.approx(0.2)


def test_the_yaml_file_wins_over_tags(write):
    config = write(
        """version: 1
sources:
  emitter: {rate_at_1m: 60 cpm}
  "wall*": {rate_at_1m: 7 cps, pose: {z: 1}}
  world: {name: loose, rate_at_1m: 3 cps, pose: 1 2 3 0 0 0}
materials:
  "wall::link::shape": {mu: 0.02 1/cm}
  "wall": {mu: 50 1/m}
  "door*": {mu: 1 1/m}
detectors:
  "*": {noise: none}
""",
        "radiation.yaml",
    )

    scene = load_scene(write(world(EMITTER, wall(), model("p", detector(), at=(2,)))), config)

    assert {s.name: (s.emission.strength, position(scene, s)) for s in scene.sources} == {
        "loose": (3, (1, 2, 3)),
        "emitter::link::source": (1, (0, 0, 0)),
        "wall::source": (7, (1, 0, 1)),
    }
    assert scene.solids[0].material.mu == pytest.approx(2)
    assert [d.noise for d in scene.detectors] == [False]
    assert scene.warnings == [f"{config}:9: the pattern 'door*' matches nothing"]


URDF = """<robot name="bot" xmlns:xacro="http://www.ros.org/wiki/xacro" xmlns:gz="g" xmlns:rad="urn:gazebo-radiation:1">
  <xacro:property name="reach" value="0.5"/>
  <link name="base"/>
  <link name="mast"><collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.05"/></geometry></collision></link>
  <joint name="bolt" type="fixed"><parent link="base"/><child link="mast"/>
    <origin xyz="${reach} 0 1" rpy="0 0 ${pi/2}"/></joint>
  <gazebo reference="mast">
    CONTENT
  </gazebo>
</robot>"""  # noqa: E501


def test_a_sensor_on_a_fixed_link_rides_on_the_parent_as_in_gazebo(write):
    scene = load_scene(write(URDF.replace("CONTENT", detector(at=(0.2,))), "bot.urdf.xacro"))

    assert (scene.detectors[0].name, scene.detectors[0].frame_id) == ("bot::base::gamma", "base")
    assert position(scene, scene.detectors[0]) == pytest.approx((0.5, 0.2, 1))
    assert position(scene, scene.solids[0]) == pytest.approx((0.5, 0, 1.1))


def test_a_source_that_gazebo_would_move_gets_a_warning(write):
    scene = load_scene(write(URDF.replace("CONTENT", source()), "bot.urdf.xacro"))

    assert position(scene, scene.sources[0]) == pytest.approx((0.5, 0, 1))
    assert 'relative_to="mast"' in scene.warnings[0]


@pytest.mark.parametrize("joint", ["fixed", "continuous"])
@pytest.mark.parametrize("name", ["", ' name="plate"', ' name="mast_plate"'])
def test_a_material_that_gazebo_would_drop_gets_a_warning(write, joint, name):
    # As `gz sdf -p` shows, the tag reaches only shapes whose SDF name holds the link's.
    is_kept = not name or (joint == "continuous" and "mast" in name)
    text = URDF.replace("<collision>", f"<collision{name}>").replace("fixed", joint)
    lead = "<collision><rad:material>lead</rad:material></collision>"

    scene = load_scene(write(text.replace("CONTENT", lead), "bot.urdf.xacro"))

    assert any("drops the material" in warning for warning in scene.warnings) != is_kept


def test_yaml_patterns_reach_merged_links(write):
    config = write(
        "version: 1\nmaterials: {'*::mast': {mu: 4 1/m}}\ndetectors: {'*::mast': {name: d}}",
        "c.yaml",
    )

    scene = load_scene(write(URDF.replace("CONTENT", ""), "bot.urdf.xacro"), config)

    assert scene.solids[0].material.mu == 4
    assert position(scene, scene.detectors[0]) == pytest.approx((0.5, 0, 1))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (detector(settings="<range>3</range>"), 8, "has no unit"),
        ("${height}", 8, "height"),
        ("<xacro:missing/>", 8, "missing"),
    ],
)
def test_errors_in_xacro_name_the_line_before_expansion(write, content, line, cause):
    path = write(URDF.replace("CONTENT", content), "bot.urdf.xacro")

    with pytest.raises(InputError, match=cause) as caught:
        load_scene(path)

    assert str(caught.value).startswith(f"{path}:{line}: ")


def strength(text):
    return model("m", source(strength=f"<rate_at_1m>{text}</rate_at_1m>"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (strength("-5 cps"), "negative"),
        (strength("nan cps"), "not a finite number"),
        (strength("250"), "has no unit"),
        (strength("250 cqs"), "unknown unit 'cqs'"),
        (strength("1,000 cps"), "ambiguous"),
        (model("m", "<rad:sorce/>"), "Did you mean 'rad:source'"),
        (
            model("m", "<source><rate_at_1m>1 cps</rate_at_1m></source>"),
            "Did you mean 'rad:source'",
        ),
        (model("m", source(strength="<rate_at1m>1 cps</rate_at1m>")), "Did you mean 'rate_at_1m'"),
        (model("m", '<colision name="c"/>'), "Did you mean 'collision'"),
        (model("m", collision("<sphere><raduis>1</raduis></sphere>", mu(1))), "'radius'"),
        (model("m", collision(box(1, 1, 1), '<rad:material mu="0.09"/>')), "has no unit"),
        (model("m", collision(box(1, -1, 1), mu(1))), "more than 0"),
        (model("m", collision("<mesh><uri>gone.stl</uri></mesh>", mu(1))), "cannot find the mesh"),
        (model("m", collision("<image/>", mu(1))), "<image> cannot be traced"),
        (model("m", "<rad:detector/>"), "belongs in <sensor>"),
        (model("m", detector().replace('"radiation"', '"radiaton"')), "gz:type"),
        (model("m", detector(rate=-1)), "update_rate"),
        (model("m", detector(settings="<topic>a b</topic>")), "not a ROS topic"),
        (model("m", at=("nan",)), "6 finite numbers"),
        ('<model name="m"><pose relative_to="nowhere"/></model>', "unknown frame 'nowhere'"),
        ('<model name="m"><pose relative_to="m"/></model>', "relative to each other"),
        (model("m", collision('<box size="1 1 1"/>', mu(1))), "needs its <size>"),
        (model("m", f"<plugin>{source()}</plugin>"), "has no effect"),
        (f'<link name="l">{source()}</link>', "has no effect"),
        (model("m", source().replace("rad:", "rad_")), "Did you mean 'rad:source'"),
        (model("m", extra="<material>concrete</material>"), "Did you mean 'rad:material'"),
        (model("m", "<pose><x>1</x></pose>"), "six numbers in a row"),
        (EMITTER, "used twice"),
        ('<model name="m"><link name="l"></model>', "broken XML: mismatched tag"),
        ("<include><uri>model://absent</uri></include>", "cannot find the model"),
    ],
)
def test_a_mistake_gets_one_message_with_file_line_and_cause(write, gzrad, content, cause):
    path = write(world(EMITTER, content))

    status, out, err = gzrad("check", path)

    assert (status, out) == (2, "")
    assert err.startswith(f"error: {path}:4: ")
    assert cause in err
    assert err.count("\n") == 1


def test_an_include_cycle_is_named(write):
    for name, other in ("ab", "ba"):
        text = sdf(f'<model name="{name}">', f"<include><uri>{other}.sdf</uri></include></model>")
        path = write(text, f"{name}.sdf")

    with pytest.raises(InputError, match=r"a\.sdf:3: include cycle: b\.sdf -> a\.sdf -> b\.sdf"):
        load_scene(path)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("version: 1\nsorces: {}", 2, "Did you mean 'sources'"),
        ("version: 1\nsources:\n  emitter:\n    rate: 3 cps", 4, "unknown source setting 'rate'"),
        ("version: 1\nsources:\n  emitter:\n    rate_at_1m: 3", 4, "has no unit"),
        ("version: 1\nmaterials:\n  wall: {mu: .nan}", 3, "not a number"),
        ("version: 1\nmaterials:\n  *all: {mu: 1 1/m}", 3, "Quote a pattern"),
        ("version: 1\nmaterials:\n  a: none\n  a: none", 4, "also on line 3"),
        ("version: 1\nmaterials:\n  - wall: none", 3, "without the dash"),
        ("version: 2", 1, "reads version 1"),
        ("sources: {}", 1, "version: 1"),
    ],
)
def test_a_mistake_in_the_yaml_file_names_its_line(write, text, line, cause):
    config = write(text, "radiation.yaml")

    with pytest.raises(InputError, match=cause) as caught:
        load_scene(write(world(EMITTER, wall())), config)

    assert str(caught.value).startswith(f"{config}:{line}: ")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_gives_the_same_field(tmp_path, encoding):
    text = "\n<!-- süd -- a & b --><?xml version='1.0'?>\n" + world(EMITTER, wall("Wänd"))
    (tmp_path / "w.sdf").write_bytes(text.replace("\n", "\r\n").encode(encoding))

    assert depth(load_scene(tmp_path / "w.sdf"), [2, 0, 0]) == pytest.approx(1)


def test_what_is_probably_not_meant_gets_a_warning(write):
    write(sdf(model("can")), "can.sdf")
    scene = load_scene(
        write(
            world(
                wall(),
                model("far", source(), at=(740, -663)),
                model("buried", detector(), at=(1,)),
                model("odd", collision("<image/>")),
                model("hollow", mu(1)),
                f"<include><uri>can.sdf</uri>{pose()}{mu(1)}</include>",
            )
        )
    )

    warnings = "\n".join(all_warnings(scene))

    for part in ("far outside", "is inside wall", "<image>", "fills nothing", "from an <include>"):
        assert part in warnings
    assert warnings.count("transparent") == 1


def test_models_can_come_move_and_go(write):
    scene = load_scene(write(world(EMITTER)))
    path = write(sdf(wall()), "wall.sdf")
    for index in range(20):
        scene.spawn(path, f"wall{index}")
        scene.set_pose(f"wall{index}", np.eye(4) + np.eye(4, k=3) * (index + 1))
    for index in range(0, 20, 2):
        scene.remove(f"wall{index}")

    assert depth(scene, [10.5, 0, 0]) == pytest.approx(5)


def test_an_open_surface_with_no_material_still_marks_the_floor_plan(write):
    write("v 1.02 -1 0\nv 1.02 1 0\nv 1.02 1 2\nv 1.02 -1 2\nf 1 2 3 4\n", "sheet.obj")
    scene = load_scene(write(world(model("m", collision("<mesh><uri>sheet.obj</uri></mesh>")))))

    plan = floor_plan(scene, Grid((0, -2), 0.1, (40, 20)), 0.1, 0.5)

    assert np.argwhere(plan).tolist() == [[row, 10] for row in range(10, 30)]
