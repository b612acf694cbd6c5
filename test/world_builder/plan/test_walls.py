"""Walls against their pixels, by tracing rays through the written world."""

import cv2
import numpy as np
import pytest
import trimesh
from scipy import ndimage

from built_worlds import served_map
from gazebo_radiation import load_scene
from gazebo_radiation.scene.floor_plan import obstacles
from plans import WALLS, blank, build, recipe
from radiation_core.errors import InputError, Place
from world_builder import write_world
from world_builder.plan import walls

SOURCE = "sources: [{pose: [0, 0, 1], rate_at_1m: 1 cps}]"
OUTLINES = {
    "square": [(10, 10), (90, 10), (90, 90), (10, 90)],
    "diamond": [(50, 5), (95, 50), (50, 95), (5, 50)],
    "small diamond": [(50, 44), (56, 50), (50, 56), (44, 50)],
    "skewed": [(8, 20), (85, 4), (96, 77), (30, 93)],
    "circle": cv2.ellipse2Poly((50, 50), (42, 42), 0, 0, 360, 2),
}


def world_of(built, folder):
    return load_scene(write_world(built.site, folder / "out").world)


@pytest.mark.parametrize("rotation", [0, 30])
@pytest.mark.parametrize("name", OUTLINES)
def test_no_ray_leaks_through_a_wall_one_pixel_thick(name, rotation, tmp_path):
    pixels = blank(100, 100)
    cv2.polylines(pixels, [np.array(OUTLINES[name])], True, (0, 0, 0))
    text = recipe(WALLS, more=f"rotation: {rotation} deg\n{SOURCE}")
    scene = world_of(build(tmp_path, pixels, text), tmp_path)
    # A gap would be at a pixel's corner or along a seam, so aim exactly at every corner too.
    rows, columns = np.nonzero(pixels[..., 0] == 0)
    corners = [columns + i - 50 + 1j * (50 - rows - j) for i in (0, 1) for j in (0, 1)]
    angles = np.concatenate([*np.angle(corners), np.linspace(0, 2 * np.pi, 2000)])
    ends = 9 * np.exp(1j * (angles + np.radians(rotation)))

    rates = scene.field(np.column_stack([ends.real, ends.imag, np.ones(len(ends))]))

    # A staircase of pixels is thinnest across its inner corners: 1/√2 of a pixel.
    assert (-np.log(rates * 81) / 10).min() > 0.07
    assert len(scene.solids) - 1 <= (32 if name == "small diamond" else 4)
    assert scene.warnings == []


def test_walls_of_two_colours_that_meet_at_a_corner_leave_no_gap(tmp_path):
    pixels = blank(20, 20)
    pixels[:8, 11], pixels[8, 12:] = 0, 128  # They touch at (0.2, 0.2).
    low = "low: {drawn: gray, model: wall, height: 1.5, material: {mu: 10 1/m}}"

    scene = world_of(build(tmp_path, pixels, recipe(WALLS, low, more=SOURCE)), tmp_path)
    through = scene.field([[0.7, 0.7, 1], [0.7001, 0.7, 1], [0.7, 0.7001, 1]]) * 0.98

    assert (through < np.exp(-10 * 0.07)).all()


@pytest.mark.parametrize("seed", range(8))
def test_solids_fill_the_drawn_pixels_to_their_height_and_add_only_at_corners(seed, tmp_path):
    random = np.random.default_rng(seed)
    drawn = random.random((24, 30)) < [0.05, 0.3, 0.5, 0.8][seed % 4]
    pixels = np.repeat(np.where(drawn, 0, 255).astype(np.uint8)[..., None], 3, axis=2)
    scene = world_of(build(tmp_path, pixels, recipe(WALLS)), tmp_path)
    rows, columns = np.indices(drawn.shape) + random.uniform(0.01, 0.99, (2, *drawn.shape))
    places = np.stack([columns * 0.1 - 1.5, 1.2 - rows * 0.1], axis=-1).reshape(-1, 2)

    ends = [np.column_stack([places, np.full(len(places), z)]) for z in (-1, 5)]
    found = obstacles(scene).crossings(*ends)

    filled = (np.diff(found.offsets) > 0).reshape(drawn.shape)
    assert filled[drawn].all() and scene.warnings == []
    assert (found.enter, found.leave) == (pytest.approx(1), pytest.approx(3))
    assert (ndimage.label(filled)[0] == ndimage.label(filled, np.ones((3, 3)))[0]).all()
    neighbours = ndimage.convolve(filled * 1, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")
    assert (neighbours[filled & ~drawn] >= 2).all() and (filled & ~drawn).mean() < 0.25
    assert ((served_map(tmp_path / "out")[0][::-2, ::2] == 100) == filled).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_walls_mesh_is_closed_and_has_its_pixels_volume(seed):
    mask = np.random.default_rng(seed).random((30, 30)) < 0.3 + seed / 40
    walls.close_corners(mask.view(np.uint8))

    vertices, faces, _ = walls.prism(np.vstack(walls.split(mask, Place(""))), mask, 0.5, 3)

    mesh = trimesh.Trimesh(vertices, faces, process=False)
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.area_faces.min() > 0
    assert mesh.volume == pytest.approx(mask.sum() * 0.25 * 3)


def test_a_turned_plans_map_has_its_walls_where_the_world_has(tmp_path):
    pixels = blank()
    pixels[5, 10:50] = 0  # from x = -2 to 2, and y = 1.4 to 1.5
    write_world(
        build(tmp_path, pixels, recipe(WALLS, more="rotation: -35 deg")).site, tmp_path / "o"
    )

    values, x, y = served_map(tmp_path / "o")

    local = (x + 1j * y) * np.exp(1j * np.radians(35))
    outside = np.maximum(abs(local.real) - 2, abs(local.imag - 1.45) - 0.05)
    assert (values[outside < 0] == 100).all() and (values[outside > 0.03] == 0).all()


def test_a_plan_of_noise_is_refused(tmp_path):
    pixels = blank(1000, 1000)
    pixels[::2, ::2] = 0

    with pytest.raises(InputError, match="250,000 rectangles, over the limit of 200,000"):
        build(tmp_path, pixels, recipe(WALLS))


def test_no_gap_opens_between_a_curved_wall_and_a_straight_one_of_another_colour(tmp_path):
    # One is a mesh and the other is boxes, 200 m from the corner, where rounding could part them.
    pixels, scale = blank(60, 3000), 0.07123457
    pixels[30, 2700:2900] = 0
    cv2.circle(pixels, (2900, 30), 25, (0, 0, 0), 1)
    for column in (seams := np.arange(2710, 2860, 7)):
        pixels[30, column : column + 3] = 128
        pixels[27:30, column - 1], pixels[27:30, column + 3] = 0, 0
    pixels[27, 2700:2900] = 0
    other = "other: {drawn: gray, model: wall, height: 2, material: {mu: 10 1/m}}"
    scene = world_of(build(tmp_path, pixels, recipe(WALLS, other, scale=scale)), tmp_path)

    ends = [[[(column - 1500) * scale, -scale / 2, 1]] for column in (2700, 2870)]
    found = obstacles(scene).crossings(*map(np.array, ends))

    assert len(found.enter) == 2 * len(seams) + 1
    assert (found.enter[1:] - found.leave[:-1]).max() < 1e-8
