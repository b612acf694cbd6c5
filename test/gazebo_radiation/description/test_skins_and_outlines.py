import json
import math

import numpy as np
import pytest
import trimesh
from PIL import Image

from gazebo_radiation import load_scene
from radiation_core.errors import InputError
from sdf_text import box, collision, model, world

SKIN = '<rad:material mu="50 1/m" density="8 g/cm3" thickness="1 cm">{}</rad:material>'
WATER = '<filling mu="9 1/m" density="1 g/cm3"/>'
SOLID = '<rad:material mu="1 1/m"/>'
MESH = "<mesh><uri>part.stl</uri><scale>{}</scale></mesh>"


@pytest.fixture
def scene_of(write):
    return lambda shape, material: load_scene(write(world(model("m", collision(shape, material)))))


def crossed(scene, start, end):
    """Return the length in each solid along a segment, in order."""
    found = scene.placed_field().tracer.crossings([start], [end])
    return (found.leave - found.enter).tolist()


def round_shape(kind, radius, length):
    return f"<{kind}><radius>{radius}</radius><length>{length}</length></{kind}>"


def polyline(*points):
    corners = "".join(f"<point>{x} {y}</point>" for x, y in points)
    return f"<polyline>{corners}<height>2</height></polyline>"


def square(half):
    return polyline((-half, -half), (half, -half), (half, half), (-half, half))


BALL = 4 / 3 * math.pi
# A cone of radius 3 and length 4 holds a ball of radius 1.5, and shrinks towards its centre.
CONE = 12 * math.pi


@pytest.mark.parametrize(
    ("shape", "outer", "inner"),
    [
        (box(1, 2, 3), 6, 0.98 * 1.98 * 2.98),
        (MESH.format("-1 2 3"), 6, 0.98 * 1.98 * 2.98),
        (square(1), 8, 1.98**3),
        ("<sphere><radius>1</radius></sphere>", BALL, BALL * 0.99**3),
        (round_shape("cylinder", 1, 2), 2 * math.pi, math.pi * 0.99**2 * 1.98),
        (round_shape("capsule", 1, 2), 2 * math.pi + BALL, 2 * math.pi * 0.99**2 + BALL * 0.99**3),
        (round_shape("cone", 3, 4), CONE, CONE * (1.49 / 1.5) ** 3),
    ],
)
def test_check_lists_the_mass_of_a_wall_and_of_its_filling(
    write, gzrad, tmp_path, shape, outer, inner
):
    trimesh.creation.box().export(tmp_path / "part.stl")
    path = write(world(model("m", collision(shape, SKIN.format(WATER)))))

    solids = json.loads(gzrad("check", path, "--json")[1])["solids"]

    assert {solid["name"]: solid["mass"] for solid in solids} == pytest.approx(
        {"m::link::shape": 8000 * (outer - inner), "m::link::shape::filling": 1000 * inner}
    )


@pytest.mark.parametrize(
    ("shape", "point", "normal"),
    [
        (round_shape("cone", 3, 4), (1.5, 0, 0), (0.8, 0, 0.6)),
        (round_shape("cone", 3, 4), (1, 0, -2), (0, 0, -1)),
        ("<plane><normal>0 0 1</normal></plane>", (0, 0, 0), (0, 0, 1)),
        ("<ellipsoid><radii>3 1 1</radii></ellipsoid>", (1.8, 0.8, 0), (0.2, 0.8, 0)),
        (MESH.format("1 -2 3"), (0.1, 1, 0.2), (0, 1, 0)),
    ],
)
def test_a_wall_has_its_thickness_and_an_empty_inside(scene_of, tmp_path, shape, point, normal):
    trimesh.creation.box().export(tmp_path / "part.stl")
    scene, step = scene_of(shape, SKIN.format("")), 0.1 * np.array(normal) / math.hypot(*normal)
    field = scene.placed_field()

    found = field.tracer.crossings([point + step], [point - step])

    depth = found.weighted([solid.material.mu for solid in field.solids])
    assert depth == pytest.approx(50 * 0.01, rel=2e-3)  # The ellipsoid is faceted.


def test_a_filling_may_be_a_wall_in_its_turn(scene_of):
    lining = f'<filling mu="120 1/m" thickness="5 cm">{WATER}</filling>'
    scene = scene_of(box(1, 1, 1), SKIN.format(lining))
    assert crossed(scene, (-1, 0, 0), (1, 0, 0)) == pytest.approx([0.01, 0.05, 0.88, 0.05, 0.01])


@pytest.fixture
def tank(tmp_path):
    """A unit cube with no top, and its normals mixed."""
    cube = trimesh.creation.box()
    faces = np.array(cube.faces[cube.face_normals[:, 2] < 0.5])
    faces[::3] = faces[::3, ::-1]
    trimesh.Trimesh(cube.vertices, faces, process=False).export(tmp_path / "part.stl")


def test_an_open_tank_gets_centred_walls_with_square_corners_after_its_scale(scene_of, tank):
    scene = scene_of(MESH.format("2 2 -4"), SKIN.format(""))

    assert crossed(scene, (0.1, 0, 0), (1, 0, 0)) == pytest.approx([0.005])
    assert crossed(scene, (0.1, 0, -9), (0.1, 0, 9)) == pytest.approx([0.01])
    assert crossed(scene, (0, 0, 0), (2, 2, 0.1)) == pytest.approx([0.01 * 2**0.5], rel=1e-3)
    assert scene.solids[0].mass == pytest.approx(8000 * (2.01**2 * 4.005 - 1.99**2 * 3.995))
    assert scene.warnings == []


def test_an_open_tank_holds_no_filling(scene_of, tank):
    with pytest.raises(InputError, match="open surface"):
        scene_of(MESH.format("1 1 1"), SKIN.format(WATER))


@pytest.mark.parametrize("scale", ["1 1 0.015", "1 0.015 0.015", "1 1 0.004", "0.01 0.01 0.01"])
@pytest.mark.parametrize("shape", [MESH, "<box><size>{}</size></box>"])
def test_a_wall_that_meets_itself_is_refused(scene_of, tmp_path, shape, scale):
    trimesh.creation.box().export(tmp_path / "part.stl")
    with pytest.raises(InputError, match="world.sdf.*none to make it solid"):
        scene_of(shape.format(scale), SKIN.format(""))


@pytest.mark.parametrize(
    ("material", "cause"),
    [
        ('<rad:material mu="1 1/m" thickness="2"/>', "unit"),
        (f'<rad:material mu="1 1/m">{WATER}</rad:material>', "needs a wall"),
        (SKIN.format('<filling mu="1 1/m" priority="-1"/>'), "priority"),
        (SKIN.format("<filling>watr</filling>"), "Did you mean .water."),
    ],
)
def test_a_slip_in_a_skin_is_refused(scene_of, material, cause):
    with pytest.raises(InputError, match=cause):
        scene_of(box(1, 1, 1), material)


def test_outlines_within_outlines_are_holes_and_islands_in_turn(scene_of):
    scene = scene_of(square(1) + square(4) + square(2), SOLID)
    assert crossed(scene, (-9, 0.1, 1), (9, 0.1, 1)) == pytest.approx([2, 2, 2])
    assert scene.solids[0].shape().volume == pytest.approx(2 * (64 - 16 + 4))


def test_an_outline_that_crosses_itself_is_refused(scene_of):
    with pytest.raises(InputError, match="crosses another"):
        scene_of(polyline((0, 0), (1, 1), (1, 0), (0, 1)), SOLID)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [("a.png", (1026, 1026), "1025"), ("a.png", (5, 9), "square"), ("a.tif", (5, 5), "PNG")],
)
def test_a_heightmap_that_cannot_be_used_is_refused(scene_of, tmp_path, name, pixels, cause):
    Image.new("L", pixels).save(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        scene_of(f"<heightmap><uri>{name}</uri><size>4 4 1</size></heightmap>", SOLID)
