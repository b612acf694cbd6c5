"""Roofs, storeys, doors, windows, ducts and pipes, judged by the lengths that rays cross."""

import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gazebo_radiation import load_scene
from plans import WALLS, blank, build, recipe
from radiation_core.errors import InputError
from world_builder import write_world

CASE = Path(__file__).parents[4] / "shared/cases/labyrinth-store"
ROOF = "roof: {thickness: 0.2, material: {mu: 5 1/m}}"
RED, BLUE = (255, 0, 0), (0, 0, 255)


def room():
    """Return walls of 0.3 m round x from -2 to 2 and y from -1 to 1, on a plan of 6 × 4 m."""
    pixels = blank()
    pixels[7:33, 7:53], pixels[10:30, 10:50] = 0, 255
    return pixels


@pytest.fixture
def depth(tmp_path):
    """Build a plan. Return a function that gives the mean free paths between two points."""

    def make(pixels, text):
        scene = load_scene(write_world(build(tmp_path, pixels, text).site, tmp_path / "out").world)
        field = scene.placed_field()
        mus = [solid.material.mu or 0.0 for solid in field.solids]
        return lambda a, b: float(field.tracer.crossings([a], [b]).weighted(mus)[0])

    return make


def shade_at(tmp_path, column, row):
    return np.array(Image.open(tmp_path / "out/map.pgm"))[2 * row, 2 * column]


def test_a_door_is_open_under_its_lintel_unless_it_has_a_leaf(depth, tmp_path):
    pixels = room()
    pixels[30:33, 20:30], pixels[15:25, 50:53] = RED, BLUE
    leaf = "b: {drawn: blue, model: door, height: 1.5, thickness: 5 cm, material: {mu: 100 1/m}}"

    through = depth(pixels, recipe(WALLS, "a: {drawn: red, model: door, height: 1.8}", leaf))

    assert [through((-0.5, 0, z), (-0.5, -2, z)) for z in (1.7, 1.9)] == pytest.approx([0, 3])
    assert [through((0, 0, z), (3, 0, z)) for z in (1.4, 1.6)] == pytest.approx([5, 3])
    assert (shade_at(tmp_path, 25, 31), shade_at(tmp_path, 51, 20)) == (254, 0)


def test_a_window_and_ducts_lie_between_their_heights(depth):
    pixels = room()
    pixels[7:10, 20:30], pixels[18:22, 7:10], pixels[30:33, 28:32] = RED, BLUE, BLUE
    window = "a: {drawn: red, model: window, sill: 1, height: 0.5, material: {mu: 2 1/m}}"

    through = depth(
        pixels, recipe(WALLS, window, "b: {drawn: blue, model: duct, sill: 1.4, radius: 0.1}")
    )

    assert [through((-0.5, 0, z), (-0.5, 2, z)) for z in (0.9, 1.2, 1.6)] == pytest.approx(
        [3, 0.6, 3]
    )
    assert [through((0, y, 1.5), (-3, y, 1.5)) for y in (0, 0.09, 0.11)] == pytest.approx([0, 0, 3])
    assert [through((0, 0, z), (0, -2, z)) for z in (1.59, 1.61)] == pytest.approx([0, 3])


def test_a_roof_covers_what_the_walls_enclose_and_hides_nothing_in_the_preview(depth, tmp_path):
    pixels = room()
    pixels[30:33, 20:30], pixels[20, 30] = 255, RED
    block = "b: {drawn: red, model: box, size: [1, 1, 1], material: none, colour: red}"

    through = depth(pixels, recipe(WALLS, block, more=ROOF))

    places = (0, 0), (-0.5, -1.15), (2.5, 0)
    assert [through((*at, 1.9), (*at, 3)) for at in places] == pytest.approx([1, 1, 0])
    assert Image.open(tmp_path / "out/preview.png").getpixel((508, 341)) == RED


def test_a_storey_stands_on_the_roof_below(depth, tmp_path):
    upper, slab = room(), blank()
    upper[20, 30], slab[7:33, 7:40] = BLUE, 0
    for name, pixels in {"upper": upper, "slab": slab}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    drums = "d: {drawn: blue, model: box, size: [1, 1, 1], material: {mu: 7 1/m}}"
    more = f"{ROOF}\nstoreys:\n- plan: upper.png\n  {ROOF.replace('0.2,', '0.4, plan: slab.png,')}"

    through = depth(room(), recipe(WALLS, drums, more=more))

    assert [through((x, 0, 1), (x, 0, 9)) for x in (0, 1.5)] == pytest.approx([1 + 7 + 2, 1])
    assert through((1, 0, 3), (3, 0, 3)) == pytest.approx(3)
    assert through((0, 0, 3.1), (0, 0, 3.3)) == pytest.approx(0.7)
    assert shade_at(tmp_path, 30, 20) == 254
    assert Image.open(tmp_path / "out/preview.png").size == (1000, 2 * 667)


def test_a_pipe_has_its_activity_along_its_length(tmp_path):
    pipe = (
        "pipes:\n- {name: p, along: [[-1, 0, 1], [1, 0, 1], [1, 0, 2]], radius: 1 cm,"
        " material: none, source: {nuclide: Cs-137, activity: 3 GBq}}"
    )
    site = build(tmp_path, blank(), recipe(WALLS, more=pipe)).site

    scene = load_scene(write_world(site, tmp_path / "out").world)

    # Each leg gives 92.7 µSv/h for 1 GBq/m, times its angle over its distance.
    legs = 2 * math.atan(1) / 1, math.atan(1 / 2**0.5) / 2**0.5
    assert scene.field([0, 1, 1], transport=False) == pytest.approx(92.7 * sum(legs), rel=0.03)


@pytest.mark.parametrize(
    ("mark", "entry", "more", "message"),
    [
        (np.s_[15:18, 20:30], "model: door, height: 1", "", "column 20, row 15 must be drawn over"),
        (np.s_[[30, 31], [20, 21]], "model: door, height: 1", "", "is no rectangle"),
        (np.s_[30:33, 20:30], "model: door, height: 2.1", "", "plan.yaml:5: 'a' reaches above"),
        (np.s_[30:33, 20:30], "model: window, sill: 1, height: 1", "", "needs 'material'"),
        (np.s_[30:33, 20:22], "model: duct, sill: 1, radius: 0.2", "", "is wider than its mark"),
        (
            np.s_[:0],
            "model: door, height: 1",
            "storeys: [{plan: plan.png}]",
            "stands on the 'roof'",
        ),
        (
            np.s_[:0],
            "model: door, height: 1",
            "pipes: [{name: p, along: [[0, 0, 0]]}]",
            "two or more",
        ),
    ],
    ids=range(7),
)
def test_what_cannot_be_built_is_refused(tmp_path, mark, entry, more, message):
    pixels = room()
    pixels[mark] = RED

    with pytest.raises(InputError, match=message):
        build(tmp_path, pixels, recipe(WALLS, f"a: {{drawn: red, {entry}}}", more=more))


@pytest.mark.skipif(not CASE.is_dir(), reason="needs the labyrinth store's case")
@pytest.mark.filterwarnings("ignore::radiation_core.errors.OutOfDataWarning")
def test_the_labyrinth_store_gives_the_same_doses_in_these_words(tmp_path):
    pixels, text = (
        np.array(Image.open(CASE / "plan.png").convert("RGB")),
        (CASE / "store.yaml").read_text(),
    )
    old = load_scene(write_world(build(tmp_path, pixels, text).site, tmp_path / "old").world)
    pixels[(pixels != BLUE).any(axis=2) & pixels.any(axis=2)] = 255
    pixels[190:200, 260:280] = (0, 255, 255)
    lines = [
        line for line in text.splitlines() if not line.startswith(("  window", "  pipe", "  roof"))
    ]
    window = "  window: {drawn: cyan, model: window, sill: 1.1, height: 0.6, material: lead_glass}"
    text = "\n".join(lines).replace("legend:", f"legend:\n{window}") + (
        "\nroof: {thickness: 0.3, material: concrete}\npipes:\n"
        "- {name: pipe, along: [[3.5, 1, 1.2], [7.5, 1, 1.2]], radius: 0.08, filling: water,"
        " material: {name: steel, thickness: 6 mm}, source: {nuclide: Co-60, activity: 5 GBq}}"
    )

    new = load_scene(write_world(build(tmp_path, pixels, text).site, tmp_path / "new").world)

    points = [
        (1.5, 3, 1),
        (5, 2, 1),
        (11.5, -1, 1.4),
        (10, -1, 1),
        (13, 4, 4),
        (10, 7, 2),
        (1.5, 1, 4),
    ]
    direct = {"transport": False, "buildup": False}
    assert new.field(points, **direct) == pytest.approx(old.field(points, **direct), rel=0.03)
