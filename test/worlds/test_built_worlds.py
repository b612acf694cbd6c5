"""The worlds that are built from recipes, offline and in a real Gazebo."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from built_worlds import assert_valid_sdf, contents, live_readings, served_map
from gazebo_radiation import load_scene
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.streams import MOVING_POSES, Streams
from gazebo_radiation.scene.checks import all_warnings
from needs import needs_gazebo
from photographs import Shot, photograph
from plans import blank, build, recipe
from radiation_core.errors import RunError
from radiation_core.resources import share_path
from radiation_core.transforms import from_xyz_rpy
from world_builder import build_terrain, write_world
from world_builder.shipped import build_shipped

BLOCK = """<sdf version="1.9"><model name="block"><link name="body"><collision name="shape">
<geometry><box><size>0.2 0.2 0.2</size></box></geometry></collision></link></model></sdf>"""


def shipped(name, folder):
    site, _, warnings = build_shipped(name)
    assert warnings == []
    return site, write_world(site, folder).world


@pytest.mark.parametrize(
    ("name", "size", "drums", "ways"), [("arena", (5, 5), 4, 2), ("drum_store", (36, 12), 532, 3)]
)
def test_a_world_is_valid_and_offers_the_rover_a_choice_of_ways(name, size, drums, ways, tmp_path):
    site, world = shipped(name, tmp_path)

    values, x, y = served_map(tmp_path)

    assert_valid_sdf(world)
    assert all_warnings(load_scene(world)) == []
    assert len({item.id for item in site.items if item.kind == "drum"}) == drums
    assert (np.ptp(x[values == 0]) + 0.05, np.ptp(y[values == 0]) + 0.05) == pytest.approx(size)
    rooms = ndimage.label(ndimage.distance_transform_edt(values == 0) * 0.05 > 0.3)[0]
    start, goal = (rooms[site.map.grid.cell_of(place[:2])] for place in (site.start, site.goal))
    assert start == goal != 0
    assert ndimage.label(rooms[:, site.map.grid.cell_of((0.3, 0))[1]] == start)[1] >= ways


@pytest.mark.parametrize("name", ["drum_store", "plant_room", "outdoor"])
def test_a_world_is_valid_and_reads_the_same_live_and_offline_after_a_move(name, live, tmp_path):
    shipped(name, tmp_path / "first")
    shipped(name, tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    world = (tmp_path / "first").rename(tmp_path / "moved") / "world.sdf"
    points = [(0, 0, 0.3), (8, -3.5, 2.0)]
    assert_valid_sdf(world)

    live.start_gazebo(world)

    readings = live_readings(live, points, "cps" if name == "plant_room" else "uSv/h")
    assert readings == pytest.approx(load_scene(world).field(points, transport=False), rel=1e-4)
    assert "[error]" not in live.server.output().lower()


def assert_blocks_rest(live, tops):
    for name, (x, y, z) in tops.items():
        live.client.spawn(BLOCK, name, from_xyz_rpy(x, y, z + 0.15))
    live.until(lambda: set(tops) <= set(live.client.models()), "the blocks")
    streams, poses = Streams(live.client.world), message("pose_v.Pose_V")()

    def has_run_a_second():
        while event := streams.next(0):
            if event.topic == MOVING_POSES:
                poses.ParseFromString(event.data)
        return poses.header.stamp.sec >= 1

    live.client.play()
    live.until(has_run_a_second)
    streams.close()

    moving = {p.name: (p.position.x, p.position.y, p.position.z - 0.1) for p in poses.pose}
    assert set(moving) == {*tops, "body"}
    assert np.array([moving[name] for name in tops]) == pytest.approx(
        np.array(list(tops.values())), abs=0.01
    )


def test_blocks_rest_on_the_floor_a_curved_wall_and_a_stack(live, tmp_path):
    pixels = blank(80, 80)
    cv2.circle(pixels, (40, 40), 30, (0, 0, 0), 5)
    pixels[39:41, 39:41] = (0, 0, 255)
    text = recipe(
        "walls: {drawn: black, model: wall, height: 2, material: concrete}",
        "drums: {drawn: blue, model: drum, filling: water, pallet: [1, 1], stack: 3}",
    )
    live.start_gazebo(write_world(build(tmp_path, pixels, text).site, tmp_path / "out").world)
    tops = {"floor": (1.5, 0, 0), "wall": (2.15, 2.1, 2), "stack": (0, 0, 3 * (0.144 + 0.88))}

    assert_blocks_rest(live, tops)


def test_blocks_rest_on_the_plant_rooms_floor_mezzanine_and_pump(live, tmp_path):
    live.start_gazebo(shipped("plant_room", tmp_path / "out")[1])

    assert_blocks_rest(live, {"floor": (-8, -5, 0), "deck": (5, 7, 3), "pump": (-6.8, -1, 0.7)})


def test_blocks_rest_on_terraces(live, tmp_path):
    Image.fromarray(np.uint8([[255] * 4 + [51] * 9] * 9)).save(tmp_path / "steps.png")
    (tmp_path / "steps.yaml").write_text("{version: 1, scale: 1, height: 5}")
    site = build_terrain(tmp_path / "steps.png", tmp_path / "steps.yaml").site
    live.start_gazebo(write_world(site, tmp_path / "out").world)

    assert_blocks_rest(live, {"low": (2.3, 1.6, 0), "high": (-4.6, -2.3, 4)})


@needs_gazebo
def test_gazebos_camera_sees_a_drums_own_id_the_right_way_round(env, tmp_path):
    pixels = blank()
    pixels[19:21, 29:31] = (0, 0, 255)
    site = build(
        tmp_path, pixels, recipe("d: {drawn: blue, model: drum, filling: air, stack: 2}")
    ).site
    world = write_world(site, tmp_path / "out").world
    # From afar, the label's 0.28 m of arc fill a view of 0.27 m.
    shots = [Shot((x, 0, z), (0, 0, z), (160, 60), 0.1) for x, z in ((2.96, 0.44), (-2.96, 1.32))]

    pictures = photograph(world, shots)

    labels = [Image.open(io.BytesIO(site.files[item.solids[1].texture])) for item in site.items[1:]]
    printed = [np.asarray(label.convert("L").resize((160, 60))).ravel() for label in labels]
    likeness = np.corrcoef([picture.mean(axis=2).ravel() for picture in pictures], printed)[:2, 2:]
    assert likeness.argmax(axis=1).tolist() == [0, 1] and likeness.diagonal().min() > 0.7


@needs_gazebo
def test_a_camera_that_gazebo_refuses_comes_with_gazebos_reason(env):
    too_wide = Shot((5, 0, 1), (0, 0, 0), angle=7.0)

    with pytest.raises(RunError, match=r"(?s)rendered no picture.*horizontal_fov"):
        photograph(share_path("worlds/slabs.sdf"), [too_wide], timeout=3)
