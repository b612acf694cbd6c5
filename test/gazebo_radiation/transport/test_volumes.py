"""Volume sources, against formulas and a brute-force sum."""

import math
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy import integrate

from gazebo_radiation import load_scene
from gazebo_radiation.physics import sobol
from gazebo_radiation.physics.quantities import h10_per_fluence
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import OutOfDataWarning
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, mu, source, world
from volume_worlds import Body, brute_force, places_in, sdf_of, yard

pytestmark = pytest.mark.filterwarnings("error::radiation_core.errors.OutOfDataWarning")

HELD = "<rad:source><rate_at_1m>1000 cps</rate_at_1m><volume>shape</volume></rad:source>"
CAESIUM = HELD.replace("1000 cps</rate_at_1m>", "1 mSv/h</rate_at_1m><nuclide>Cs-137</nuclide>")
DRUM = "<cylinder><radius>0.29</radius><length>0.88</length></cylinder>"


@pytest.fixture
def scene_of(write):
    return lambda *content, **options: load_scene(write(world(*content, **options)))


def plain(kind, half, centre=(0, 0, 0), per_metre=9, rate=1000):
    return Body(kind, np.array(half, float), np.array(centre, float), np.zeros(3), per_metre, rate)


def test_the_first_points_of_a_sequence_fill_every_stratum_once():
    points = sobol.sequences()[:64].astype(np.int64)

    for x, y, z in points.transpose(1, 2, 0):
        assert sorted(x >> 26) == sorted(y >> 26) == sorted(z >> 26) == list(range(64))
        assert sorted(8 * (x >> 29) + (y >> 29)) == list(range(64))


def test_yards_of_sources_are_summed_to_the_tolerance_with_no_bias(write):
    errors, biases = [], []
    for seed, side, active, count in [(1, 3, 0.3, 16), (2, 3, 0.3, 16), (3, 5, 0.66, 4)]:
        bodies = yard(seed, side, active)
        scene, places = load_scene(write(sdf_of(bodies))), places_in(bodies, count, seed)
        expected, (view, pose) = brute_force(bodies, places, 15), scene.view()
        errors += list(scene.field(places) / expected - 1)
        # Those errors are alike from place to place. An averaged view draws anew every 10 µm.
        around = places + 1e-5 * np.arange(-15, 15)[:, None, None]
        draws = scene.estimate(around, replace(view, averaged=2), pose).values
        biases += list(draws.mean(axis=0) / expected - 1)

    # Two standard errors are within 2%, so 2 of 36 values may miss.
    assert np.count_nonzero(np.abs(errors) > 0.02) <= 2
    assert np.abs(errors).max() < 0.035
    # The mean of 1,080 draws has a standard error of 0.04%, and so has the reference.
    assert abs(np.mean(biases)) < 0.002


@pytest.mark.parametrize(
    ("kind", "half", "place"),
    [
        ("cylinder", (0.3, 0.3, 0.4), (0, 0, 0.6)),
        ("cylinder", (0.3, 0.3, 0.4), (0.3, 0, -0.7)),
        ("cylinder", (0.03, 0.03, 3), (0.2, 0, 1)),
        ("box", (3, 2, 0.05), (1, 0, 0.5)),
        ("box", (0.3, 0.2, 0.4), (0.3, 0.5, 0.4)),
    ],
)
def test_a_shape_is_summed_from_its_axis_its_edges_and_close_by(write, kind, half, place):
    bodies = [plain(kind, half)]

    found = load_scene(write(sdf_of(bodies))).field([place])

    assert found == pytest.approx(brute_force(bodies, np.array([place]), 17), rel=0.02)


def test_a_detector_within_a_source_gets_the_integral_over_the_radius(write):
    def shell(r):  # with the solid angle of a disc of 1 cm
        return (
            r * r * math.exp(-9 * r) * (1 - r / math.hypot(r, 0.01)) / (1 - 1 / math.hypot(1, 0.01))
        )

    scene = load_scene(write(sdf_of([plain("box", (2, 2, 2))])))

    expected = 1000 / 4**3 * 4 * math.pi * integrate.quad(shell, 0, 2, points=[0.01, 0.1])[0]
    assert scene.field([0.1, 0, 0]) == pytest.approx(expected, rel=0.02)


def test_an_opaque_cube_shines_by_the_solid_angle_of_its_face(scene_of):
    scene = scene_of(model("s", collision(box(1, 1, 1), mu(3000)), HELD))

    angle = 4 * math.asin(0.5**2 / (0.5**2 + 1.5**2))
    assert scene.field([2, 0, 0]) == pytest.approx(1000 / 3000 * angle, rel=0.02)


def test_a_gap_that_shows_a_fiftieth_of_a_source_is_found(write):
    jaws = [plain("box", (0.005, 2, 2), (1, 0.1 + s * 2.003, 0), 2e4, 0) for s in (-1, 1)]
    bodies, place = [plain("cylinder", (0.3, 0.3, 0.4)), *jaws], np.array([[2.0, 0.2, 0.1]])

    found = load_scene(write(sdf_of(bodies))).field(place)

    assert found == pytest.approx(brute_force(bodies, place, 18), rel=0.02)


@pytest.mark.parametrize("apart", [0.15, 0.4, 2.0])
def test_a_mesh_of_two_cubes_is_summed_if_they_overlap_fill_its_box_or_are_sparse(
    scene_of, tmp_path, apart
):
    shifts = [(-apart, 0, 0), (apart, 0, 0)] if apart < 1 else [(-0.4, -1, 0), (0.4, 1, 0)]
    cubes = [trimesh.creation.box((0.4, 0.4, 0.4)).apply_translation(each) for each in shifts]
    trimesh.util.concatenate(cubes).export(tmp_path / "two.stl")
    shape = collision(f"<mesh><uri>{tmp_path / 'two.stl'}</uri></mesh>", mu(5))
    bodies = [plain("box", (0.2, 0.2, 0.2), each, 5, 500) for each in shifts]
    bodies = [plain("box", (0.35, 0.2, 0.2), per_metre=5)] if apart < 0.2 else bodies
    places = np.array([[2, 0.1, 0.1], [0, 0.1, 0.6]])

    found = scene_of(model("s", shape, HELD)).field(places)

    assert found == pytest.approx(brute_force(bodies, places), rel=0.02)


def test_a_drum_with_buildup_and_its_spectrum_give_the_dose_of_points_throughout_it(scene_of):
    drum, wall = (
        collision(DRUM, material("water")),
        collision(box(0.1, 1, 2), material("steel"), (1, 0.5), "wall"),
    )
    strength = "<nuclide>Cs-137</nuclide><rate_at_1m>1 mSv/h</rate_at_1m>"
    scene = scene_of(model("s", drum, wall, CAESIUM))
    points = plain("cylinder", (0.29, 0.29, 0.44)).points(11)
    many = [source(at=at, name=f"s{i}", strength=strength) for i, at in enumerate(points)]
    expected = scene_of(model("s", drum, wall, *many)).field([2, 0, 0], transport=False)

    dose = scene.field([2, 0, 0], transport=False)
    view, _ = scene.view(transport=False)
    energies, fluences = scene.placed_field().spectrum(from_xyz_rpy(2, 0), view)

    assert dose == pytest.approx(expected / len(points), rel=0.025)  # The points are good to 1%.
    assert fluences @ h10_per_fluence(energies) == pytest.approx(dose, rel=0.05)


def test_a_value_does_not_depend_on_what_else_is_asked_for(write):
    bodies = yard(1)
    scene, places = load_scene(write(sdf_of(bodies))), places_in(bodies, 200, 0)

    assert scene.field(places)[[0, 199]] == pytest.approx(scene.field(places[[0, 199]]), rel=1e-12)


def test_a_sum_that_runs_out_of_rays_says_so(write):
    # Only a hole of 6 mm lets anything through, and 80,000 rays cannot measure it to 2%.
    jaws = [
        plain("box", (0.002, 2, 2), (1 + 0.01 * up, (1 - up) * side, up * side), 2e4, 0)
        for side in (-2.003, 2.003)
        for up in (0, 1)
    ]
    scene = load_scene(write(sdf_of([plain("cylinder", (0.3, 0.3, 0.4)), *jaws])))

    with pytest.warns(OutOfDataWarning, match="could not be summed"):
        scene.field([2, 0, 0])


def test_a_moving_detector_meets_the_tolerance_in_each_window_and_again_at_rest(write):
    bodies = yard(2, 3, 0.4)
    scene = load_scene(write(sdf_of(bodies, model("probe", detector()))))
    sampler, samples = Sampler(scene, noise=False), []
    for tick in range(21):
        scene.set_pose("probe", from_xyz_rpy(0.04 * min(tick, 16), 0.7, 0.1))
        samples += sampler.advance(tick / 20)

    # Each window covers 8 cm, over which Gauss's rule with two points is good to 0.1%.
    middles = 0.04 + 0.08 * np.arange(8)
    places = [(x + side * 0.04 / math.sqrt(3), 0.7, 0.1) for x in middles for side in (-1, 1)]
    expected = brute_force(bodies, np.array(places), 15).reshape(-1, 2).mean(axis=1)
    assert [sample.truth.value for sample in samples[:8]] == pytest.approx(expected, rel=0.02)
    assert samples[-1].truth.value == pytest.approx(scene.field([0.64, 0.7, 0.1]), rel=1e-9)
    assert {sample.truth.flags for sample in samples} == {Flag.NONE}
