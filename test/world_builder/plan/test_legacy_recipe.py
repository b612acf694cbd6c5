"""Their generator puts a pixel at x = (row - centre.x) × s, y = (column - centre.y) × s."""

import json
import math

import numpy as np
import pytest
import yaml
from PIL import Image

from gazebo_radiation import load_scene
from manchester import CUBE

SETTINGS = """\
yard:
  metres_per_pixel: 0.5
  map_centre: {x: 2, y: 3}
  barrel_pos_noise: 0.0
  barrel_stacking_noise: 0.0
  walls: {height: 2.0, colour: 0.7 0.7 0.7 1}
  box: {x: 1.0, y: 0.5, z: 0.8, colour: 0.3 0.3 0.3 1}
  cylinder: {r: 0.4, z: 0.6, colour: 0.5 0.6 0.5 1}
  heights: {'200': 2}
  sizing: {'0': 1.0, '100': 0.25}
  radiation_map: None
  custom_models:
    crate:
      name: crate
      value: 50 100 200
      z_offset: 0.5
      rotation: 0.3
      stacking: 2
      height: 1.5
      dae_location: /home/ann/ws/src/generator/meshes/crate.obj
    source: {name: source, value: 0 125 0, z_offset: 0.2, dae_location: ""}
"""
CRATE, SOURCE = (200, 100, 50), (0, 125, 0)


@pytest.fixture
def build(gzrad, write, tmp_path):
    def run(pixels, settings=SETTINGS, name="yard.yaml"):
        image = np.full((8, 10, 4), (254, 252, 250, 0), np.uint8)  # Alpha is ignored.
        for where, colour in pixels.items():
            image[where][:3] = colour
        Image.fromarray(image).save(tmp_path / "yard.tiff")
        write(CUBE, "meshes/crate.obj")
        recipe = write(settings, f"config/{name}")
        status, _, err = gzrad(
            "world", "build", tmp_path / "yard.tiff", recipe, "-o", tmp_path / "o"
        )
        return None if status else load_scene(tmp_path / "o/world.sdf"), err

    return run


def boxes(scene):
    """Return the centre and the extents along the world's axes of all but the floor."""
    found = []
    for solid in scene.solids[1:]:
        pose, (low, high) = scene.pose_of(solid), solid.shape().bounds
        found.append([*pose[:3, 3], *np.abs(pose[:3, :3]) @ (high - low)])
    return np.array(found)


@pytest.mark.parametrize(
    ("colour", "levels"),
    [
        ((0, 0, 0), [(1, 0.5, 0.5, 2)]),
        ((255, 0, 0), [(0.2, 0.5, 0.25, 0.4)]),
        ((200, 0, 0), [(0.2, 0.5, 0.25, 0.4), (0.6, 0.5, 0.25, 0.4)]),
        ((200, 100, 0), [(0.05, *[0.125] * 3), (0.15, *[0.125] * 3)]),
        ((0, 0, 200), [(0.15, 0.4, 0.4, 0.3), (0.45, 0.4, 0.4, 0.3)]),
        ((0, 100, 255), [(0.0375, 0.4, 0.4, 0.3)]),
    ],
)
def test_a_pixel_has_their_place_and_size(build, colour, levels):
    scene, _ = build({(6, 1): colour})

    assert boxes(scene) == pytest.approx(np.array([(2, -1, *level) for level in levels]))


def test_touching_pixels_are_items_of_their_own_and_json_serves_too(build):
    text = json.dumps(yaml.safe_load(SETTINGS), indent="\t")

    scene, _ = build({(2, 3): (255, 0, 0), (2, 4): (255, 0, 0)}, text, "yard.json")

    assert boxes(scene)[:, :2] == pytest.approx(np.array([[0, 0], [0, 0.5]]))


def test_a_custom_model_is_blue_green_red_and_is_stacked_and_turned(build):
    scene, err = build({(4, 3): CRATE, (5, 5): CRATE[::-1]})

    poses = np.array([scene.pose_of(solid) for solid in scene.solids[1:]])
    assert poses[:, :3, 3] == pytest.approx(np.array([[1, 0, 0.5], [1, 0, 2]]))
    assert poses[:, 1, 0] == pytest.approx([math.sin(0.3)] * 2)
    assert "stand for nothing, and are left empty: #3264c8" in err


def test_noise_stays_within_their_bound(build):
    noisy = SETTINGS.replace("barrel_pos_noise: 0.0", "barrel_pos_noise: 0.5")

    scene, _ = build({(2, column): (0, 0, 255) for column in range(10)}, noisy)

    assert 0.02 < np.abs(boxes(scene)[:, 0]).max() <= (0.5 - 0.4) * 0.5


def test_files_beside_the_settings_give_strengths_and_materials(build, write):
    write("sources: {source_2_0: {value: 900.0}}", "config/radiation.yaml")  # after two crates
    write("attenuation_factors: {wall: 3.0}", "config/attenuation.yaml")

    scene, _ = build({(0, 0): CRATE, (2, 3): SOURCE, (4, 3): (0, 0, 0)})

    assert scene.field([3, 0, 0.2]) == pytest.approx(100 * math.exp(-3 * 0.5), rel=2e-4)


def test_a_source_with_no_strength_and_solids_with_no_material_are_warned_of(build):
    _, err = build({(2, 3): SOURCE})

    assert "NO STRENGTH, and are given 1 cps at 1 m: source_0_0" in err
    assert "nothing shields" in err


@pytest.mark.parametrize(
    ("colour", "message"),
    [
        (CRATE, "yard.yaml:20: cannot find the mesh '/home/ann/ws/src/generator/meshes/lost.obj'"),
        ((255, 7, 0), "yard.yaml:10: a box is drawn with the green level 7"),
    ],
)
def test_what_a_drawn_colour_lacks_is_named(build, colour, message):
    scene, err = build({(1, 1): colour}, SETTINGS.replace("crate.obj", "lost.obj"))

    assert scene is None
    assert message in err
