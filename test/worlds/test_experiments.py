"""The published experiments: Wright et al. 2021, section 3, and Cihlář's thesis, section 4.1.1."""

import json
import math

import numpy as np
import pytest
from scipy.signal import find_peaks

from gazebo_radiation import load_scene
from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.server import Server
from gazebo_radiation.sensing.sampler import Sampler
from needs import needs_gazebo
from radiation_core.reading import Flag
from radiation_core.resources import share_path
from radiation_missions.robot.records import Pose2D

EXPERIMENTS = ["slabs", "corridor", "collimator", "walls"]


def path(name):
    return share_path(f"worlds/{name}.sdf")


def samples(scene, seconds=1, noise=False):
    sampler = Sampler(scene, noise=noise)
    return sampler.advance(0) + sampler.advance(seconds)


def shown(scene):
    return {s.detector.name.rpartition("::")[2]: s.reading.value for s in samples(scene)}


def place(scene, model, x, z, yaw=0.0):
    pose = Pose2D(x, 0, yaw).matrix()
    pose[2, 3] = z
    scene.set_pose(model, pose)


@pytest.mark.parametrize("name", [*EXPERIMENTS, "demo"])
def test_a_world_needs_no_warning(gzrad, name):
    status, out, _ = gzrad("check", path(name), "--json")

    assert (status, json.loads(out)["warnings"]) == (0, [])


@needs_gazebo
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_gazebo_loads_the_models_that_we_read(env, name):
    with Server(path(name), env) as server, Client(env) as client:
        client.wait_for_world(check=server.check)

        assert set(client.models()) == set(filter(None, load_scene(path(name)).models))


def test_the_slabs_pass_what_the_paper_says():
    rates = shown(load_scene(path("slabs")))

    passed = [rates[name] / rates["open"] for name in ("water_5cm", "water_10cm", "concrete_5cm")]
    assert passed == pytest.approx([0.64, 0.41, 0.39], abs=0.005)


@pytest.fixture(scope="module")
def corridor():
    """Places along the detector's way, and the rate there from each of the six sources."""
    scene, x = load_scene(path("corridor")), np.linspace(0, 28, 281)
    return x, np.array([[part.value for part in scene.explain([at, -1, 0.5])] for at in x]).T


def test_the_corridor_s_field_is_that_of_the_chords_through_its_drums(corridor):
    x, rates = corridor
    columns = [middle + step for middle in (9, 19, 25) for step in (-0.9, 0, 0.9)]
    drums = np.array([(column, row) for column in columns for row in (-4, -3, 3, 4)])
    sources = [(9, 3, 0), (9, -3, 0), (19, -3, 1), (19, -4, 0), (24.1, 3, 0), (24.1, -3, 0)]

    for (*source, above), found in zip(sources, rates, strict=True):
        rays = np.column_stack([x, np.full_like(x, -1)]) - source
        flat = np.linalg.norm(rays, axis=1, keepdims=True)
        along = rays / flat @ (drums - source).T
        half = np.sqrt(np.maximum(0.3**2 - ((drums - source) ** 2).sum(axis=1) + along**2, 0))
        chords = np.clip(along + half, 0, flat) - np.clip(along - half, 0, flat)
        distance = np.hypot(flat[:, 0], above)
        water = chords.sum(axis=1) * distance / flat[:, 0]
        assert found == pytest.approx(56_000 * np.exp(-8.956 * water) / distance**2, rel=2e-3)


def test_the_source_in_the_back_row_shines_through_four_gaps(corridor):
    x, rates = corridor

    peaks, _ = find_peaks(rates[3], prominence=0.1 * rates[3].max())

    assert x[peaks] == pytest.approx([15, 18, 20, 23], abs=0.5)


@pytest.mark.parametrize(
    ("yaw", "expected"), [(90, 100), (90 - 19, 50), (90 + 19, 50), (180, 50), (199, 25), (315, 0)]
)
def test_the_collimator_finds_both_drums_and_halves_at_19_degrees(yaw, expected):
    scene = load_scene(path("collimator"))

    place(scene, "scanner", 0, 0.5, math.radians(yaw))

    assert shown(scene) == pytest.approx({"collimated": expected, "uncollimated": 150}, abs=0.05)


def thesis(distance):
    """Equation 4.2, for 10,000 cps at 1 m and a detector of 1 cm radius."""
    return 10_000 * (1 - distance / math.hypot(0.01, distance)) / (1 - 1 / math.hypot(0.01, 1))


@pytest.mark.parametrize("centimetres", [1, 10, 20, 40])
def test_the_walls_follow_the_thesis_s_equation(centimetres):
    distance = math.hypot(3, 0.19)
    expected = thesis(distance) * math.exp(-13.937 * centimetres / 100 * distance / 3)

    rate = shown(load_scene(path("walls")))[f"behind_{centimetres}cm"]

    assert rate == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("x", "saturated"), [(0, True), (0.4, True), (1.5, False)])
def test_the_probe_follows_the_thesis_s_dead_time_curve_and_flags_its_losses(x, saturated):
    scene, true = load_scene(path("walls")), thesis(math.hypot(x, 0.19))
    place(scene, "probe", x, 0.19)

    (sample,) = (s for s in samples(scene) if s.detector.name.endswith("nai"))

    assert sample.truth.value == pytest.approx(true, rel=1e-4)
    assert sample.reading.value == pytest.approx(true * math.exp(-1.97e-5 * true), rel=1e-3)
    assert bool(sample.reading.flags & Flag.SATURATED) == saturated


def test_the_probe_s_readings_scatter_by_a_tenth():
    found = samples(load_scene(path("walls")), 300, noise=True)

    values = [s.reading.value for s in found if s.detector.name.endswith("nai")]

    assert np.std(values) / np.mean(values) == pytest.approx(0.1, abs=0.015)
