import math

import numpy as np
import pytest
from scipy import integrate, stats

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.reading import Flag
from radiation_core.resources import share_path
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, model, mu, solid_angle, source, wall, world

EMITTER = model("emitter", source(1000))


@pytest.fixture
def scene_of(write):
    return lambda *content, **options: load_scene(write(world(*content, **options)))


def test_the_slabs_pass_what_the_paper_says():
    scene = load_scene(share_path("worlds/slabs.sdf"))

    rates = scene.field([[1, 0, 0.5], [0, 1, 0.5], [-1, 0, 0.5], [0, -1, 0.5]])

    assert (rates / 1000).round(2).tolist() == [0.64, 0.41, 0.39, 1.0]


@pytest.mark.parametrize("distance", [0, 1e-3, 0.02, 0.5, 1, 30])
def test_the_rate_follows_the_solid_angle(scene_of, distance):
    rate = scene_of(EMITTER).field([0, distance, 0])

    assert rate == pytest.approx(1000 * solid_angle(distance), rel=1e-7)


def test_far_away_the_inverse_square_keeps_its_digits(scene_of):
    assert scene_of(EMITTER).field([1e6, 0, 0]) == pytest.approx(1000 / 1e12, rel=1e-4, abs=0)


def test_each_source_has_its_own_shield_and_air_fills_the_rest(scene_of):
    second = model("second", source(300), at=(5,))
    scene = scene_of(EMITTER, wall(), second, air='<rad:air mu="0.01 1/m"/>')

    expected = 1000 * solid_angle(2) * math.exp(-1 - 0.019) + 300 * solid_angle(3) * math.exp(-0.03)
    assert scene.field([2, 0, 0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "yaw", "factor"),
    [
        ('<sensitivity type="gaussian" fwhm="38 deg"/>', 180 - 19, 0.5),
        ('<sensitivity type="gaussian" sigma="90 deg"/>', 90, math.exp(-0.5)),
        ('<sensitivity type="table" angles="0 90 180 deg" factors="1 0.5 0.1"/>', 45, 0.3),
        ("<sensitivity>uniform</sensitivity>", 0, 1),
        ("<range>190 cm</range>", 0, 0),
        ("<range>210 cm</range>", 0, 1),
    ],
)
def test_a_detector_looks_along_its_x_axis(scene_of, settings, yaw, factor):
    probe = model("probe", detector(settings=settings), at=(9, 9, 0, 0, 0, math.radians(yaw)))

    rate = scene_of(EMITTER, probe).field([2, 0, 0], "gamma")

    assert rate == pytest.approx(1000 * solid_angle(2) * factor)


def test_a_reading_is_finite_with_no_source_on_a_source_and_along_a_wall(scene_of):
    probe = model("probe", detector(settings='<sensitivity type="gaussian" sigma="1 rad"/>'))
    alongside = model("wall", collision(box(10, 1, 1), mu(20)), at=(0, 0.5))
    assert scene_of(probe).field([0, 0, 0], "gamma") == 0
    assert scene_of(probe, EMITTER).field([0, 0, 0], "gamma") == pytest.approx(
        1000 * solid_angle(0)
    )

    xs = np.linspace(0.5, 8, 40)
    rates = scene_of(EMITTER, alongside).field([[x, 0, 0] for x in xs])

    np.testing.assert_allclose(rates, [1000 * solid_angle(x) for x in xs], rtol=1e-6)


def run(scene, seconds, seed=0):
    sampler = Sampler(scene, seed)
    sampler.advance(0.0)
    return sampler.advance(seconds)


@pytest.mark.parametrize("mean", [0.3, 6, 400])
def test_counts_are_poisson(scene_of, mean):
    scene = scene_of(model("s", source(mean * 20)), model("probe", detector(rate=20), at=(1,)))

    counts = np.array([sample.reading.counts for sample in run(scene, 250.0)])

    edges = np.unique(stats.poisson.ppf(np.linspace(0.02, 0.98, 20), mean)) + 0.5
    edges = np.array([-np.inf, *edges, np.inf])
    expected = len(counts) * np.diff([0, *stats.poisson.cdf(edges[1:-1], mean), 1])
    assert len(counts) == 5000
    assert (counts % 1 == 0).all()
    assert stats.chisquare(np.histogram(counts, edges)[0], expected).pvalue > 0.001
    assert abs(np.corrcoef(counts[1:], counts[:-1])[0, 1]) < 4 / math.sqrt(len(counts))


def test_a_seed_repeats_and_another_detector_changes_nothing(scene_of):
    def counts(seed, *others):
        samples = run(scene_of(EMITTER, *others, model("p", detector(), at=(1,))), 2.0, seed)
        return [s.reading.counts for s in samples if s.detector.name == "p::link::gamma"]

    assert counts(1) == counts(1, model("q", detector(), at=(2,))) != counts(2)


def test_each_detector_keeps_its_own_rate_however_time_is_cut(scene_of):
    probes = model("p", detector("slow", 0.7), detector("fast", 30), at=(1,))
    sampler = Sampler(scene_of(EMITTER, probes), noise=False)
    times = [0, *np.sort(np.random.default_rng(0).uniform(0, 10, 57)), 10]

    samples = [sample for time in times for sample in sampler.advance(time)]

    for name, rate in (("slow", 0.7), ("fast", 30)):
        own = [s.reading for s in samples if s.detector.name.endswith(name)]
        np.testing.assert_allclose([r.time for r in own], np.arange(1, 10 * rate + 1) / rate)
        np.testing.assert_allclose([r.counts for r in own], 1000 / rate)


@pytest.mark.parametrize("mover", ["probe", "emitter"])
def test_counts_are_gathered_along_the_path(scene_of, mover):
    scene = scene_of(EMITTER, model("probe", detector(rate=0.5)))
    sampler = Sampler(scene, noise=False)
    scene.set_pose(mover, from_xyz_rpy(-1, 0.2))
    sampler.advance(0.0)
    scene.set_pose(mover, from_xyz_rpy(1, 0.2, yaw=1))

    (sample,) = sampler.advance(2.0)

    expected = integrate.quad(lambda x: 1000 * solid_angle(math.hypot(x, 0.2)), -1, 1)[0]
    assert sample.reading.counts == pytest.approx(expected, rel=1e-4)
    if mover == "probe":
        assert sample.truth.position == pytest.approx((0, 0.2, 0))
        assert sample.truth.axis == pytest.approx((math.cos(0.5), math.sin(0.5), 0))


def test_a_flag_marks_the_windows_that_it_touches(scene_of):
    sampler = Sampler(scene_of(EMITTER, model("p", detector(rate=1), at=(1,))))
    steps = [(0, Flag.NONE), (1.2, Flag.NONE), (2.1, Flag.STALE), (4, Flag.NONE)]

    samples = [sample for time, flag in steps for sample in sampler.advance(time, flag)]

    assert [s.reading.flags for s in samples] == [0, Flag.STALE, Flag.STALE, 0]
