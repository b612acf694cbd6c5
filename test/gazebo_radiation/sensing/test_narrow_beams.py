"""A beam that is crossed in less than a slice of time still gives its dose."""

import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, model, mu, nuclide, source, world

WIDTH, SPEED, SECONDS = 0.02, 2.0, 0.4
PHASES = np.arange(12) * 0.00871  # m: over one slice's path, and out of step with every spacing
# Where each model stands along x. The slit is just in front of the detector.
PLACES = {"emitter": 0.0, "wall": 1.9, "probe": 2.0}


@pytest.fixture
def slit(write):
    def make(thickness=0.05, per_metre=200, rate=10, settings="", emitter=None):
        jaws = [
            collision(
                box(thickness, 2, 2), mu(per_metre), (0, side * (1 + WIDTH / 2)), f"jaw{side}"
            )
            for side in (-1, 1)
        ]
        parts = emitter or source(1000), "".join(jaws), detector(rate=rate, settings=settings)
        models = [model(n, p, at=(x,)) for (n, x), p in zip(PLACES.items(), parts, strict=True)]
        return load_scene(write(world(*models)))

    return make


def passing(scene, mover, phase=0.0, tick=SECONDS, speed=SPEED, spectra=False):
    sampler, samples = Sampler(scene, noise=False), []
    sampler.spectra_for = scene.detectors if spectra else ()
    for time in np.linspace(0, SECONDS, round(SECONDS / tick) + 1):
        scene.set_pose(mover, from_xyz_rpy(PLACES[mover], phase + speed * (time - SECONDS / 2)))
        samples += sampler.advance(time)
    return samples


def true_rates(mover, phase, thickness=0.05, per_metre=200):
    """The inverse square and the chord through the jaws, at every 0.1 mm of the way."""
    y = dict.fromkeys(PLACES, 0.0)
    y[mover] = phase + SPEED * SECONDS * ((np.arange(8000) + 0.5) / 8000 - 0.5)
    slope = (y["probe"] - y["emitter"]) / 2 + np.full(8000, 1e-12)
    edges = np.sort([(y["wall"] + s * WIDTH / 2 - y["emitter"]) / slope for s in (-1, 1)], axis=0)
    gap = np.diff(np.clip(edges, 1.9 - thickness / 2, 1.9 + thickness / 2), axis=0)[0]
    secant = np.hypot(1, slope)
    return 1000 / (2 * secant) ** 2 * np.exp(-per_metre * (thickness - gap) * secant)


@pytest.mark.parametrize(("rate", "tick"), [(10, 0.2), (2.5, 1 / 60), (100, 0.01)])
@pytest.mark.parametrize(("thickness", "per_metre"), [(0.001, 10_000), (0.1, 100), (0.05, 20)])
def test_a_detector_that_passes_a_slit_gets_its_dose(slit, rate, tick, thickness, per_metre):
    scene = slit(thickness, per_metre, rate)

    for phase in PHASES:
        samples = passing(scene, "probe", phase, tick)

        expected = true_rates("probe", phase, thickness, per_metre).mean() * SECONDS
        # Each of the two edges is placed within 0.31 mm.
        assert sum(s.reading.counts for s in samples) == pytest.approx(expected, rel=0.035)
        assert {s.reading.flags for s in samples} == {Flag.NONE}


@pytest.mark.parametrize("mover", ["emitter", "wall"])
def test_a_beam_that_sweeps_over_a_standing_detector_gives_its_dose(slit, mover):
    scene = slit()

    for phase in PHASES:
        counts = sum(s.reading.counts for s in passing(scene, mover, phase, 0.04))

        assert counts == pytest.approx(true_rates(mover, phase).mean() * SECONDS, rel=0.035)


def test_the_rim_of_a_turning_shield_counts_as_motion(write):
    vane = collision(box(0.001, WIDTH, 1), mu(1e5), at=(1,))
    parts = model("vane", vane), model("s", source(1000)), model("p", detector(rate=20), at=(2,))
    scene = load_scene(write(world(*parts)))
    sampler = Sampler(scene, noise=False)
    scene.set_pose("vane", from_xyz_rpy(0, 0, yaw=-0.033))
    sampler.advance(0.0)
    scene.set_pose("vane", from_xyz_rpy(0, 0, yaw=0.067))

    (sample,) = sampler.advance(0.05)

    assert 1 - sample.truth.value / 250 == pytest.approx(WIDTH / 0.1, rel=0.035)


def test_a_turning_pinhole_sees_a_source_for_as_long_as_its_angle_says(slit):
    scene = slit(settings='<collimator type="pinhole" half_angle="1 deg"/>', rate=2.5)
    sampler = Sampler(scene, noise=False)
    scene.set_pose("probe", from_xyz_rpy(2, 0, yaw=2.5))
    sampler.advance(0.0)
    scene.set_pose("probe", from_xyz_rpy(2, 0, yaw=3.7))

    (sample,) = sampler.advance(SECONDS)

    assert sample.truth.value == pytest.approx(250 * math.radians(2) / 1.2, rel=0.035)


def test_dead_time_acts_on_the_rate_in_the_beam(slit):
    scene = slit(rate=2.5, settings='<dead_time model="non-paralysable">4 ms</dead_time>')

    (sample,) = passing(scene, "probe", 0.013)

    true = true_rates("probe", 0.013)
    assert sample.reading.value == pytest.approx(np.mean(true / (1 + 0.004 * true)), rel=0.035)
    assert sample.reading.flags == Flag.SATURATED


def test_the_spectrum_is_that_of_the_beam(slit):
    settings = "<preset>cebr3</preset><dead_time>0 s</dead_time>"
    scene = slit(rate=2.5, settings=settings, emitter=nuclide())
    (standing,) = passing(scene, "probe", speed=0, spectra=True)

    (sample,) = passing(scene, "probe", 0.013, spectra=True)

    peak = slice(200, 240)  # 600 to 720 keV
    share = true_rates("probe", 0.013).mean() / 250
    expected = share * standing.spectrum.counts[peak].sum()
    assert sample.spectrum.counts[peak].sum() == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(("mover", "limit"), [("probe", 40), ("emitter", 20)])
@pytest.mark.parametrize(("share", "flag"), [(0.9, Flag.NONE), (1.1, Flag.OUT_OF_DATA)])
def test_motion_that_is_too_fast_to_follow_is_flagged(slit, mover, limit, share, flag):
    assert {s.reading.flags for s in passing(slit(), mover, speed=share * limit)} == {flag}


def test_a_teleported_detector_gets_nothing_from_the_way_or_from_its_old_place(slit):
    scene = slit(rate=100)
    sampler = Sampler(scene, noise=False)
    sampler.advance(0.0)
    sampler.advance(0.01)
    scene.set_pose("probe", from_xyz_rpy(-4, 0))

    (sample,) = sampler.advance(0.02)

    assert sample.reading.value == pytest.approx(1000 / 4**2, rel=1e-3)
    assert sample.reading.flags == Flag.NONE
