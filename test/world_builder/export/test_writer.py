"""From a site to a folder, and back."""

import csv
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from built_worlds import assert_valid_sdf, contents, live_readings, served_map
from gazebo_radiation import load_scene
from gazebo_radiation.gazebo.client import Client
from needs import needs_gazebo
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.processes import Child
from radiation_core.transforms import from_xyz_rpy
from world_builder import read_site, write_world
from world_builder.site.meshes import Triangles, from_obj, to_obj
from world_builder.site.poses import at, compose
from world_builder.site.records import (
    BoxGeometry,
    CylinderGeometry,
    GeographicOrigin,
    Item,
    MapLayout,
    MeshGeometry,
    PlaneGeometry,
    Site,
    SiteSolid,
    SiteSource,
    SphereGeometry,
)
from world_builder.site.sdf import group_sdf

LAYOUT = MapLayout(Grid((-4.0, -4.0), 0.05, (160, 160)))
CUBE = trimesh.creation.box()
ODD = 'a::b <&"é> __'
MODEL = b"""<sdf version="1.9"><model name="crate"><link name="link"><collision name="shape">
<geometry><mesh><uri>../../meshes/cube.obj</uri></mesh></geometry></collision></link></model></sdf>"""


def sample():
    skin = {"name": "steel", "thickness": "1 mm", "filling": {"name": "water"}}
    body = SiteSolid("body", CylinderGeometry(0.3, 0.8), at(z=0.4), skin)
    waste = SiteSource("waste", {"nuclide": "Cs-137", "activity": "1 GBq", "volume": "body"})
    true = SiteSolid(
        "true", MeshGeometry("meshes/cube.obj"), material={"name": "water"}, collides=False
    )
    light = SiteSolid("light", SphereGeometry(0.5), visible=False)
    items = (
        Item(
            "floor", "ground", solids=(SiteSolid("floor", PlaneGeometry((8.0, 8.0))),), mapped=False
        ),
        Item(ODD, "drum", at(2, 2), (body,), (waste,), id="=1+1", contents="<b>, é\n"),
        Item("second", "drum", at(-2, 2, yaw=1), (body,), (waste,), id="D2", separate=True),
        Item("tank", "tank", at(2, 0, 0.5), (true, light)),
        Item("crate", "crate", at(-2, 0, 0.5), model="models/crate/model.sdf", material=skin),
    )
    lost = SiteSource(
        "lost", {"nuclide": "Co-60", "activity": "2 GBq", "date": "2020-01-01"}, at(z=0.5)
    )
    files = {
        "meshes/cube.obj": to_obj(Triangles(CUBE.vertices, CUBE.faces)),
        "models/crate/model.sdf": MODEL,
    }
    origin = GeographicOrigin(54.42, -3.5, 20.0)
    return Site(ODD, LAYOUT, items, (lost,), files, "2030-01-01", origin, (0, -3, 1.5), (0, 3))


def simple(**changes):
    block = Item("block", "box", at(1, 1), (SiteSolid("body", BoxGeometry((1.0, 1.0, 1.0))),))
    return replace(Site("simple", LAYOUT, (block,), files={"textures/a.png": b"a"}), **changes)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, world_builder; print({'numpy', 'cv2', 'numba'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_site_is_read_back_as_it_was_and_written_again_to_the_same_bytes(tmp_path):
    write_world(sample(), tmp_path / "a")

    write_world(read_site(tmp_path / "a"), tmp_path / "b")

    assert read_site(tmp_path / "a") == sample()
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_version_1_file_is_still_read(tmp_path):
    write_world(sample(), tmp_path)
    (tmp_path / "site.json").write_bytes((Path(__file__).parent / "data/site_v1.json").read_bytes())

    assert read_site(tmp_path) == sample()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "this is version 2"),
        ('"textures/a.png"', '"../a.png"', "paths inside the folder"),
        ('"box", "size"', '"torus", "size"', "damaged"),
        ('"name"', "name", r"site.json:\d+: broken JSON"),
    ],
)
def test_a_damaged_site_file_is_refused(old, new, message, tmp_path):
    write_world(simple(), tmp_path)
    path = tmp_path / "site.json"
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(InputError, match=message):
        read_site(tmp_path)


@needs_gazebo
def test_a_moved_folder_is_valid_and_reads_the_same_live_and_offline(live, tmp_path):
    written = write_world(sample(), tmp_path / "first")
    world = (tmp_path / "first").rename(tmp_path / "moved é") / "world.sdf"
    points = [(3.5, 0.1, 0.5), (-3.5, 0.1, 0.5)]

    assert_valid_sdf(world)
    # As a user starts it: from another folder, and with the world's on no search path.
    server = live.enter_context(Child("gazebo", ["gz", "sim", "-s", world], live.env))
    live.client = live.enter_context(Client(live.env))
    live.client.wait_for_world(check=server.check)
    live.client.remove("second")
    live.until(lambda: "second" not in live.client.models(), "the removal")
    site = read_site(world.parent)
    live.client.spawn(group_sdf("second", [site.items[2]], site.files, str(world.parent)), "second")
    live.until(lambda: "second" in live.client.models(), "the drum, spawned again")

    assert len(live.client.models()) == written.models == 3
    scene = load_scene(world)
    assert live_readings(live, points) == pytest.approx(
        scene.field(points, transport=False), rel=1e-4
    )
    assert "[error]" not in server.output().lower()


def test_the_true_shape_shields_and_the_light_one_collides(tmp_path):
    true = SiteSolid("true", BoxGeometry((0.2, 1.0, 1.0)), material={"mu": "5 1/m"}, collides=False)
    tank = Item(
        "tank", "tank", at(2), (true, SiteSolid("light", SphereGeometry(0.5), visible=False))
    )
    source = SiteSource("source", {"rate_at_1m": "900 cps"})

    scene = load_scene(write_world(Site("s", LAYOUT, (tank,), (source,)), tmp_path).world)

    assert scene.field([3, 0, 0]) == pytest.approx(100 * math.exp(-1), rel=1e-3)
    assert [solid.kind for solid in scene.solids if solid.collides] == ["sphere"]


def test_many_items_are_few_models_of_one_link(tmp_path):
    block = simple().items[0]
    items = tuple(replace(block, name=f"b{i}", separate=i == 7) for i in range(1001))

    scene = load_scene(write_world(simple(items=items), tmp_path).world)

    shapes = {name: len(model.solids) for name, model in scene.models.items() if name}
    assert shapes == {"scenery.1": 500, "b7": 1, "scenery.2": 500}
    assert all(len(scene.models[name].bodies) == 2 for name in shapes)


def test_the_inventory_keeps_odd_text_as_text(tmp_path):
    write_world(sample(), tmp_path)

    with open(tmp_path / "inventory.csv", newline="", encoding="utf-8") as file:
        first, second = csv.DictReader(file)

    assert (first["id"], first["contents"]) == ("'=1+1", "<b>, é\n")
    assert [second[key] for key in ("id", "x", "y", "yaw")] == ["D2", "-2", "2", "1"]
    assert second["sources"] == "1 GBq of Cs-137"


@pytest.mark.parametrize("seed", range(6))
def test_the_map_holds_every_cell_that_a_solid_reaches_into(seed, tmp_path):
    random = np.random.default_rng(seed)
    pose, size = (
        at(*random.uniform(-2, 2, 2), 0.2, random.uniform(-3, 3)),
        random.uniform(0.1, 2, 3),
    )
    shape = [
        BoxGeometry(tuple(size)),
        CylinderGeometry(size[0] / 2, 1),
        MeshGeometry("cube.obj", tuple(size)),
    ][seed % 3]
    lintel = Item("lintel", "box", at(z=2), (SiteSolid("body", BoxGeometry((8, 8, 1))),))
    items = (Item("thing", "thing", pose, (SiteSolid("body", shape),)), lintel)
    write_world(
        simple(items=items, files={"cube.obj": sample().files["meshes/cube.obj"]}), tmp_path
    )

    values, x, y = served_map(tmp_path)

    local = (x - pose[0] + 1j * (y - pose[1])) * np.exp(-1j * pose[5])
    outside = np.maximum(abs(local.real) - size[0] / 2, abs(local.imag) - size[1] / 2)
    outside = abs(local) - size[0] / 2 if seed % 3 == 1 else outside
    assert (values[outside < 0] == 100).all()
    assert (values[outside > 0.05 / math.sqrt(2)] == 0).all()


def test_building_again_keeps_a_users_files_and_drops_its_own_stale_ones(tmp_path, write):
    folder = tmp_path / "out"
    write_world(simple(files={"textures/a.png": b"a", "meshes/b.obj": b"b"}), folder)
    mine = [write("mine", f"out/{name}") for name in ("notes.txt", "textures/my.png", "x/y/z")]
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("x")

    write_world(simple(files={}), folder, inputs=mine)

    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert (folder / "empty").is_dir() and (folder / "link").is_symlink()
    assert not (folder / "textures/a.png").exists() and not (folder / "meshes").exists()
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("site", "inputs", "message"),
    [
        (simple(items=simple().items * 2), [], "2 items are named 'block'"),
        (simple(files={"notes.txt": b"ours"}), [], "notes.txt: this is yours"),
        (simple(files={"../escape": b""}), [], "cannot have this name"),
        (simple(name="other"), ["map.pgm"], "map.pgm: this is an input"),
        (simple(map=replace(LAYOUT, base="textures/a.png")), [], "no image of 160 × 160"),
    ],
)
def test_a_failed_build_leaves_the_earlier_output_whole(site, inputs, message, tmp_path, write):
    write_world(simple(), tmp_path / "out")
    write("mine", "out/notes.txt")
    before = contents(tmp_path)

    with pytest.raises(InputError, match=message):
        write_world(site, tmp_path / "out", [tmp_path / "out" / name for name in inputs])

    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["world.sdf", "site.json"])
def test_a_folder_that_we_did_not_make_is_refused(name, tmp_path, write):
    path = write("{}", f"theirs/{name}")

    with pytest.raises(InputError, match=r"did not .* Choose a new or empty folder"):
        write_world(simple(), path.parent)

    assert contents(path.parent) == {name: b"{}"}


@pytest.mark.parametrize("pitch", [0.0, 0.7, math.pi / 2, -math.pi / 2])
def test_poses_compose_as_their_matrices_do(pitch):
    for a, b in np.random.default_rng(0).uniform(-3, 3, (20, 2, 6)):
        a[3:5], b[3:5] = (a[3] * bool(pitch), pitch), b[3:5] * (b[0] > 0)
        b[5] *= b[0] > 0

        assert from_xyz_rpy(*compose(tuple(a), tuple(b))) == pytest.approx(
            from_xyz_rpy(*a) @ from_xyz_rpy(*b), abs=1e-12
        )


@pytest.mark.parametrize("smooth", [False, True])
def test_an_obj_file_is_read_back_by_us_and_by_trimesh(smooth, write):
    mesh = Triangles(CUBE.vertices * [1, 2, 3], CUBE.faces, CUBE.vertices[:, :2] + 0.5)

    content = to_obj(mesh, smooth)

    assert all(map(np.array_equal, from_obj(content), mesh))
    assert trimesh.load(write(content.decode(), "box.obj")).volume == pytest.approx(6)
