"""`gzrad world age`: rearranging, the files that it writes, and bad input."""

import csv
import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy import ndimage

from aged_worlds import CAESIUM, age, of_kind, one_item, start
from built_worlds import assert_valid_sdf, contents, served_map
from gazebo_radiation import load_scene
from plans import WALLS, blank, build, recipe
from world_builder import build_cad, read_changes, read_site, write_world
from world_builder.recipe.labels import label_png
from world_builder.shipped import build_shipped

STACKS = "d: {drawn: blue, model: drum, filling: water, pallet: [2, 1], stack: 2}"
MANUAL = Path(__file__).parents[3] / "docs/howto/ageing.md"


def two_rooms(folder):
    """Twelve drums in the left of two rooms, whose wall stands from x = 1 to 1.2."""
    pixels = blank(70, 120)
    pixels[:2] = pixels[-2:] = pixels[:, :2] = pixels[:, -2:] = pixels[:, 70:72] = 0
    pixels[[12, 12, 58], [20, 55, 55]] = (0, 0, 255)
    return build(folder, pixels, recipe(WALLS, STACKS, more="start: [-5, 0]\ngoal: [0.3, 0]")).site


def test_containers_stand_clear_on_the_floor_and_the_map_and_inventory_follow(tmp_path):
    site = two_rooms(tmp_path)
    text = "move: {chance: 60%}\nadd: {chance: 20%}\nremove: {chance: 15%}"

    aged, world, changes = age(tmp_path, site, text, 4)

    poses = {item.id: item.pose for item in site.items if item.id}
    for change in changes:
        assert (change["id"] in poses) == (change["change"] != "added")
        poses[change["id"]] = None if change["change"] == "removed" else change["pose"]
    poses = {name: pose for name, pose in poses.items() if pose}
    with open(world.parent / "inventory.csv") as file:
        rows = {row["id"]: [float(row[k]) for k in "xyz"] for row in csv.DictReader(file)}
    assert rows == {name: pytest.approx(pose[:3], abs=1e-6) for name, pose in poses.items()}
    assert min(len(of_kind(changes, kind)) for kind in ("moved", "added", "removed")) > 1
    pallets = [item.pose for item in aged.items if item.kind == "pallet"]
    values, x, y = served_map(world.parent)
    for px, py, pz in rows.values():
        assert -5.8 + 0.29 < px < 1 - 0.29 and abs(py) < 3.3 - 0.29
        near = [p for p in pallets if abs(p[0] - px) < 0.6 + 0.29 and abs(p[1] - py) < 0.3 + 0.29]
        assert any(abs(p[2] + 0.144 - pz) < 1e-6 for p in near) if pz else not near
        assert (values[np.hypot(x - px, y - py) < 0.25] == 100).all()
    for a, b in itertools.combinations(rows.values(), 2):
        assert math.dist(a[:2], b[:2]) >= 0.58 or abs(a[2] - b[2]) >= 0.88
    for px, py, *_ in (pose for pose in pallets if pose[2]):
        assert sum(z == 0.144 and math.dist((px, py), xy) < 0.4 for *xy, z in rows.values()) == 2
    standing = np.array([*rows.values(), *(pose[:3] for pose in pallets)])
    apart = np.hypot(x[..., None] - standing[:, 0], y[..., None] - standing[:, 1]).min(axis=2)
    assert (values[(apart > 0.9) & (np.abs(x + 2.4) < 3.3) & (np.abs(y) < 3.2)] == 0).all()
    ways = ndimage.label(ndimage.distance_transform_edt(values == 0) >= 3)[0]
    assert ways[site.map.grid.cell_of((-5, 0))] == ways[site.map.grid.cell_of((0.3, 0))] != 0
    for item in (item for item in aged.items if item.id):
        assert aged.files[item.solids[1].texture] == label_png(item.id)


def test_a_subset_is_chosen_by_pattern_and_by_a_share_that_holds(tmp_path):
    text = 'only: ["D000*"]\nshare: 50%\ndiscolouring: {chance: 100%}'
    ageing = start(tmp_path, two_rooms(tmp_path), text)

    first, second = ({change["id"] for change in ageing.advance()} for _ in range(2))

    assert first == second < {f"D000{n}" for n in range(1, 10)} and first
    assert {item.id for item in ageing.site().items if item.solids[-1].name == "aged"} == first


def test_a_seed_gives_the_same_bytes_in_one_go_or_in_steps(gzrad, tmp_path, write):
    write_world(two_rooms(tmp_path), tmp_path / "0")
    names = ("move", "add", "remove", "dents", "bulges", "discolouring")
    text = "".join(f"{name}: {{chance: 15%}}\n" for name in names)
    text += "sources: [{chance: 30%, nuclide: Cs-137, activity: 1 MBq}]\n"
    rules = write(f"version: 1\ninterval: 7 years\ncorrosion: {{chance: 30%}}\n{text}", "age.yaml")

    def run(world, output, *options):
        status, out, _ = gzrad(
            "world", "age", tmp_path / world, rules, "-o", tmp_path / output, "--json", *options
        )
        assert status == 0
        return json.loads(out)

    whole = run("0", "whole", "--generations", 2)
    run("0/world.sdf", "1")
    run("1", "2")
    run("1", "other", "--seed", 1)

    assert contents(tmp_path / "whole") == contents(tmp_path / "2") != contents(tmp_path / "other")
    assert (whole["generation"], whole["date"], whole["models"]) == (2, "2014-01-01", 1)
    assert sum(whole["changes"].values()) == len(read_changes(tmp_path / "whole"))
    assert whole["changes"]["spill"] > 0
    assert_valid_sdf(whole["world"])


@pytest.mark.parametrize("kind", ["part", "rock"])
def test_worlds_from_cad_and_terrain_age_and_dents_leave_the_dose_alone(kind, tmp_path, write):
    trimesh.creation.cylinder(0.5, 2, sections=24).export(tmp_path / "tank.stl")
    parts = 'parts: {"*": {material: {name: steel, thickness: 5 mm}}}'
    tank = write(f"version: 1\nunit: m\n{parts}\n{CAESIUM.replace('D0001', 'tank')}", "tank.yaml")
    built = build_cad(tmp_path / "tank.stl", tank) if kind == "part" else build_shipped("outdoor")
    chosen = next(item.name for item in built.site.items if item.kind == kind)
    text = f"only: {chosen}\ninterval: 0 d\ndents: {{chance: 100%}}\ndiscolouring: {{chance: 100%}}"
    points = [(1, 1, 8), (-4, 3, 9)]

    _, world, changes = age(tmp_path, built.site, text)

    assert_valid_sdf(world)
    assert [c["change"] for c in changes] == ["dent", "discolouring"][kind == "rock" :]
    new = load_scene(write_world(built.site, tmp_path / "new").world).field(points, transport=False)
    assert (
        load_scene(world).field(points, transport=False) == pytest.approx(new, rel=1e-9)
        and new.all()
    )


def test_the_manuals_recipe_works(tmp_path):
    text = re.search(r"```yaml\nversion: 1\n(.*?)```", MANUAL.read_text(), re.S)[1]

    assert age(tmp_path, two_rooms(tmp_path), text)[2]


def test_version_1_of_the_list_of_changes_is_read_and_still_written(tmp_path):
    sample = read_changes(Path(__file__).parent / "changes_v1.json")
    names = ("move", "add", "dents", "bulges", "discolouring")
    text = "".join(f"{name}: {{chance: 100%}}\n" for name in names)
    text += "sources: [{chance: 100%, nuclide: Co-60, activity: 1 MBq}]\n"
    text += "corrosion: {chance: 100%, rate: 2 mm/year}"
    aged, _, _ = age(tmp_path, one_item(tmp_path, more=CAESIUM), text)

    _, world, _ = age(tmp_path, aged, "remove: {chance: 100%}")

    keys = [{c["change"]: set(c) for c in each} for each in (sample, read_changes(world.parent))]
    assert keys[0] == keys[1] and len(keys[0]) == 11


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dent: {}", "age.yaml:2: unknown setting of the recipe: 'dent'. Did you mean 'dents'?"),
        ("dents: {chance: 0.5}", "age.yaml:2: '0.5' has no unit"),
        ("dents: {chance: 120%}", "'chance' cannot be more than 100%"),
        ("dents: {depth: 3}", "dents of 3 m need a 'radius' of 6 m or more"),
        ("bulges: {height: [2 cm, 1 cm]}", "'height' needs the smaller value first"),
        ("corrosion: {rate: 0.1 mm}", "unknown unit 'mm' for the corrosion rate"),
        ("corrosion: {colours: [red]}", "'colours' needs two colours"),
        ("interval: 1", "'1' has no unit"),
        ("only: [D001]", "age.yaml:2: unknown item 'D001'. Did you mean 'D0001'?"),
        ("sources: [{chance: 1%, nuclide: Cs-173, activity: 1 Bq}]", "age.yaml:2: unknown or"),
        ("sources: [{chance: 1%, rate_at_1m: [1 cps, 2 uSv/h]}]", "the same kind of unit"),
    ],
)
def test_a_bad_recipe_gets_one_message(text, message, gzrad, write, tmp_path):
    world = write_world(one_item(tmp_path), tmp_path / "new").world
    rules = write(f"version: 1\n{text}", "age.yaml")

    status, out, err = gzrad("world", "age", world, rules, "-o", tmp_path / "out")

    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert not (tmp_path / "out").exists()


def test_other_worlds_edits_and_the_input_are_not_lost_in_silence(gzrad, write, tmp_path):
    world = write_world(one_item(tmp_path), tmp_path / "new").world
    world.write_text(world.read_text().replace("water", "lead"))

    foreign = gzrad("world", "age", write("<sdf/>", "own/world.sdf"), "-o", tmp_path / "out")
    in_place = gzrad("world", "age", world, "-o", world.parent)
    edited = gzrad("world", "age", world, "-o", tmp_path / "out")

    assert foreign[0] == 2 and "Build one first" in foreign[2]
    assert in_place[0] == 2 and "this is an input" in in_place[2]
    assert edited[0] == 0 and "Any edits to it are left out" in edited[2]
    assert read_site(world.parent).date is None
