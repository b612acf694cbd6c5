"""What a recipe makes of a plan's marks."""

import json
import math
import re
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from built_worlds import assert_valid_sdf, contents, served_map
from gazebo_radiation import load_scene
from manual import text_of
from plans import WALLS, blank, build, recipe
from radiation_core.errors import InputError
from world_builder import build_site, write_world

BLUE, NAVY, RED = (0, 0, 255), (0, 0, 128), (255, 0, 0)
DRUMS = "drums: {drawn: blue, model: drum, filling: water}"
BOX = "drawn: red, model: box, size: [0.4, 0.6, 0.5], material: lead"


def marked(*marks):
    pixels = blank()
    for row, column, colour in marks:
        pixels[row : row + 2, column : column + 4] = colour
    return pixels


def shapes(built, folder):
    """Each collision's centre and size, as the sensors read them from the world file."""
    scene = load_scene(write_world(built.site, folder / "out").world)
    solids = [s for s in scene.solids if s.kind != "plane" and not s.name.endswith("filling")]
    return np.array([[*scene.pose_of(s)[:3, 3], *np.ptp(s.shape().bounds, axis=0)] for s in solids])


def test_colour_picks_the_model_and_shade_its_stack_or_size(tmp_path):
    pixels = marked((4, 8, BLUE), (10, 40, NAVY), (30, 20, RED), (30, 50, (255, 128, 0)))
    text = recipe(
        "drums: {drawn: blue, model: drum, filling: water, shades: [{drawn: navy, stack: 3}]}",
        f'boxes: {{{BOX}, shades: [{{drawn: "#ff8000", size: [1, 1, 1]}}]}}',
    )

    found = shapes(build(tmp_path, pixels, text), tmp_path)

    # The middle of the image, column 30 and row 20, is the origin, and up is +y.
    expected = [
        (-2, 1.5, 0.44, 0.58, 0.58, 0.88),
        *[(1.2, 0.9, 0.44 + 0.88 * level, 0.58, 0.58, 0.88) for level in range(3)],
        (-0.8, -1.1, 0.25, 0.4, 0.6, 0.5),
        (2.2, -1.1, 0.5, 1, 1, 1),
    ]
    assert found == pytest.approx(np.array(expected))


def test_a_turned_plan_with_a_model_on_each_pixel_has_x_down_the_rows(tmp_path):
    pixels = blank()
    pixels[7, 11:13] = BLUE
    posts = "posts: {drawn: blue, model: cylinder, radius: 20 cm, height: 1, material: none,"
    text = recipe(
        f"{posts} each: pixel, stack: 2, step: 1.5}}",
        more="centre: [3.5, 2.5]\nrotation: 90 deg",
        scale=0.5,
    )

    found = shapes(build(tmp_path, pixels, text), tmp_path)

    expected = [((7 - 2) / 2, (column - 3) / 2, z) for column in (11, 12) for z in (0.5, 2)]
    assert found[:, :3] == pytest.approx(np.array(expected))


def test_drums_stand_on_pallets_and_pallets_on_drums(tmp_path):
    text = recipe("drums: {drawn: blue, model: drum, filling: water, pallet: [2, 1], stack: 2}")

    built = build(tmp_path, marked((19, 28, BLUE)), text)

    level = np.array([(0, 0, 0.072), (-0.3, 0, 0.584), (0.3, 0, 0.584)])
    found = shapes(built, tmp_path)
    assert found[:, :3] == pytest.approx(np.vstack([level, level + np.array([0, 0, 1.024])]))
    assert found[0, 3:] == pytest.approx([1.2, 0.6, 0.144])
    assert [item.id for item in built.site.items if item.id] == [f"D000{n}" for n in (1, 2, 3, 4)]


def test_noise_fills_its_limits_and_follows_the_seed(tmp_path):
    pixels = blank()
    pixels[::2, ::4] = RED
    noise = "noise: {position: 3 cm, stacking: 0.01, angle: 10 deg}"

    def poses(more, seed):
        site = build(tmp_path, pixels, recipe(f"b: {{{BOX}, stack: 2, {more}}}"), seed).site
        return np.array([item.pose for item in site.items[1:]]).reshape(-1, 2, 6)

    shifts = poses(noise, 1) - poses("", 0)

    most = abs(shifts).max(axis=(0, 1))
    assert (most <= [0.04, 0.04, 0, 0, 0, math.radians(10)]).all() and (most[:2] > 0.035).all()
    assert 0.017 < abs(shifts[:, 0] - shifts[:, 1])[:, :2].max() <= 0.02
    # Uniform in ±a has a deviation of a / √3. 600 draws give that to 2%.
    assert shifts[..., 5].std() == pytest.approx(math.radians(10) / math.sqrt(3), rel=0.08)
    assert (poses(noise, 1) == poses(noise, 1)).all() and (poses(noise, 1) != poses(noise, 2)).any()


def test_a_source_in_a_drum_is_shielded_by_its_filling_and_skin(tmp_path):
    drum = "drums: {drawn: blue, model: drum, filling: {mu: 2 1/m},"
    text = recipe(
        f"{drum} material: {{mu: 100 1/m}}}}",
        more="sources: [{in: D0001, rate_at_1m: 400 cps}]",
    )

    scene = load_scene(
        write_world(build(tmp_path, marked((19, 28, BLUE)), text).site, tmp_path / "o").world
    )

    assert scene.field([2, 0, 0.44]) == pytest.approx(100 * math.exp(-0.2888 * 2 - 0.12), rel=1e-3)


SOURCE_PLAN = """source_plan:
  image: sources.png
  legend:
    hot: {drawn: red, level: 2, nuclide: Cs-137, activity: 1 GBq, volume: body}
    spill: {drawn: navy, height: 0.01, nuclide: Co-60, activity: 1 MBq, disc: 0.5}
"""


def test_a_second_image_puts_sources_in_containers_and_on_the_floor(tmp_path):
    Image.fromarray(marked((11, 41, RED), (30, 10, NAVY))).save(tmp_path / "sources.png")
    text = recipe(DRUMS.replace("}", ", stack: 3}"), more=SOURCE_PLAN)

    built = build(tmp_path, marked((4, 8, BLUE), (10, 40, BLUE)), text)

    scene = load_scene(write_world(built.site, tmp_path / "out").world)
    places = np.array([scene.pose_of(source)[:3, 3] for source in scene.sources])
    assert places == pytest.approx(np.array([(-1.8, -1.1, 0.01), (1.2, 0.9, 1.32)]))
    assert scene.sources[1].extent.label.endswith("D0005.body::filling")
    with pytest.raises(InputError, match="column 43, row 12 is on no container at level 2"):
        build(tmp_path, marked((4, 8, BLUE), (10, 36, BLUE)), text)


def test_a_users_model_and_mesh_are_copied_with_all_that_they_name(tmp_path, write):
    cube = trimesh.creation.box().export(file_type="obj", include_normals=True)
    write(f"mtllib look.mtl\n{cube}", "mine/desk/meshes/cube.obj")
    write("newmtl wood\nmap_Kd ../textures/oak grain.png\n", "mine/desk/meshes/look.mtl")
    write("grain", "mine/desk/textures/oak grain.png")
    write(
        '<sdf version="1.6"><model name="desk"><pose frame="">0 0 0.5 0 0 0</pose><link name="top">'
        '<collision name="shape"><geometry><mesh><uri>model://desk/meshes/cube.obj</uri></mesh>'
        "</geometry></collision></link></model></sdf>",
        "mine/desk/model.sdf",
    )
    text = recipe(
        "desks: {drawn: blue, model: mine/desk, stack: 2, material: {mu: 1 1/m}}",
        "rocks: {drawn: red, model: mine/desk/meshes/cube.obj, scale: 0.5, pose: [0, 0, 0.25],"
        " material: {mu: 2 1/m}}",
        more="sources: [{pose: [0, 0, 0.3], rate_at_1m: 9 cps}]",
    )
    built = build(tmp_path, marked((19, 13, BLUE), (19, 43, RED)), text)
    write_world(built.site, tmp_path / "out")

    shutil.rmtree(tmp_path / "mine")
    folder = (tmp_path / "out").rename(tmp_path / "moved")

    assert_valid_sdf(folder / "world.sdf")
    rates = load_scene(folder / "world.sdf").field([[3, 0, 0.3], [-3, 0, 0.3]])
    assert (rates, built.warnings) == (pytest.approx([math.exp(-1)] * 2, rel=1e-3), [])
    assert [item.pose[2] for item in built.site.items if item.kind == "desks"] == [0, 1]
    assert (folder / "models/cube/textures/oak grain.png").read_text() == "grain"
    assert (served_map(folder)[0] == 100).sum() * 0.05**2 == pytest.approx(1.25, rel=0.1)


def test_odd_names_stay_text(tmp_path):
    text = recipe(
        """'<a b="c">::': {drawn: blue, model: drum, filling: water, id_prefix: '=1+1/../<b>'}""",
        f"'__é &__': {{{BOX}}}",
        more="name: 'my <store>'\nseparate: ['=*']",
    )

    site = build(tmp_path, marked((4, 8, BLUE), (20, 8, RED)), text).site

    assert_valid_sdf(write_world(site, tmp_path / "out").world)
    assert "\n'=1+1/../<b>0001,drum," in (tmp_path / "out/inventory.csv").read_text()


def test_marks_that_run_together_and_unused_entries_are_reported(tmp_path):
    pixels = blank()
    pixels[10:16, 10:28] = BLUE

    large, unused = build(tmp_path, pixels, recipe(DRUMS, WALLS)).warnings

    assert "mark at column 19, row 13 is much larger than the one 'drums'" in large
    assert unused.endswith("plan.yaml:5: nothing is drawn as 'walls'")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", ":1: 'version' must be 1"),
        ("scale: 0.1", "scael: 0.1", ":2: unknown .* Did you mean 'scale'"),
        ("scale: 0.1", "scale: -1", ":2: 'scale' must be from 0.1 mm"),
        ("scale: 0.1", "rotation: 90\nscale: 1", ":2: '90' has no unit"),
        ("drawn: blue", "drawn: #0000ff", ":5: .* in quotes"),
        ("drawn: blue", "drawn: bleu", ":5: .* Did you mean 'blue'"),
        ("drawn: blue", "drawn: [0, 0, 1.0]", ":5: .* whole numbers up to 255"),
        ("drawn: blue", "drawn: white", ":4: the colour #ffffff is also empty"),
        ("model: drum", "model: drun", ":6: .* Did you mean 'drum'"),
        ("model: drum", "model: my/drum.dae", ":6: cannot find the model"),
        ("filling: water", "stack: 2", ":4: the drum 'drums' needs 'filling'"),
        ("filling: water", "filling: watr", ":7: unknown material 'watr'"),
        ("filling: water", "filling: {mu: 8}", ":7: '8' has no unit"),
        ("filling: water", "filling: water\n    height: 2", ":8: unknown setting of the drum"),
        ("filling: water", "filling: water\n    stack: 1.5", ":8: 'stack' needs a whole number"),
        ("filling: water", "filling: water\n    stack: 1e9", ":4: .* limit of 50,000"),
        ("in: D0001", "in: D0002", ":9: unknown container 'D0002'"),
        ("in: D0001", "name: lost", ":9: a source needs a 'pose'"),
        ("in: D0001", "in: D0001, volume: lid", ":9: unknown shape"),
        ("1 GBq", "1e9", ":9: '1e9' has no unit"),
        ("sources:", "separate: [X*]\nsources:", ":8: unknown item 'X"),
    ],
)
def test_a_mistake_is_reported_at_its_line(old, new, message, tmp_path):
    text = recipe(
        "drums:\n    drawn: blue\n    model: drum\n    filling: water",
        more="sources:\n  - {in: D0001, nuclide: Cs-137, activity: 1 GBq}",
    )

    with pytest.raises(InputError, match=f"plan.yaml{message}"):
        build(tmp_path, marked((4, 8, BLUE)), text.replace(old, new))


def test_the_command_writes_the_same_bytes_for_a_seed_and_nothing_on_failure(gzrad, tmp_path):
    build(tmp_path, marked((4, 8, BLUE)), recipe(DRUMS.replace("}", ", noise: {position: 0.1}}")))
    command = "world", "build", tmp_path / "plan.png", tmp_path / "plan.yaml", "--json", "-o"

    results = [gzrad(*command, tmp_path / name, "--seed", len(name)) for name in ("a", "b", "cc")]
    Image.fromarray(marked((4, 8, RED))).save(tmp_path / "plan.png")
    status, out, error = gzrad(*command, tmp_path / "a")

    result = json.loads(results[0][1])
    assert (result["world"], result["models"]) == (str(tmp_path / "a/world.sdf"), 1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "cc")
    assert (status, out, error.count("\n")) == (2, "", 1) and "#ff0000" in error


def test_the_manuals_recipe_builds(tmp_path, write):
    page = text_of("worlds.md")
    pixels = marked((4, 8, BLUE), (10, 40, NAVY), (30, 20, RED), (0, 0, (0, 0, 0)))
    Image.fromarray(pixels).save(tmp_path / "plan.png")
    Image.fromarray(marked((8, 37, RED), (30, 10, (255, 165, 0)))).save(tmp_path / "sources.png")
    text = "".join(re.findall(r"```yaml\n(.*?)```", page, re.S)[::2])  # The second is a building.

    site, _, warnings = build_site(tmp_path / "plan.png", write(text, "plan.yaml"))

    scene = load_scene(write_world(site, tmp_path / "out").world)
    assert (len(scene.sources), warnings, scene.warnings) == (4, [], [])
