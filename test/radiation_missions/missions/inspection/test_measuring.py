"""Strengths, swelling and rust, from made-up counts and points."""

import numpy as np
import pytest

from radiation_core.detector.dead_time import DeadTime
from radiation_core.readings import Readings
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.strengths import fit_strengths
from radiation_missions.missions.inspection.cloud import DepthCloud
from radiation_missions.missions.inspection.containers import Container
from radiation_missions.missions.inspection.settings import InspectionSettings, Kind
from radiation_missions.missions.inspection.surfaces import compare, surface

ROW = np.array([[0.0, 0.4 * n, 0.15] for n in range(6)])
FWHM = np.radians(38)


def counts(centres, strengths, rng):
    """Five seconds before each of the row, and half a second at stops further off."""
    made = []
    for x, y, seconds in [(0.9, y, 5) for y in ROW[:, 1]] + [
        (1.3, y / 4, 0.5) for y in range(-8, 17)
    ]:
        rays = centres - (x, y, 0.3)
        squares = (rays**2).sum(axis=1)
        angles = np.arccos(-rays[:, 0] / np.sqrt(squares))
        rate = 20 + strengths @ (0.5 ** (2 * angles / FWHM) ** 2 / squares)
        made.append(
            (x, y, 0.3, rng.poisson(rate * seconds * rng.normal(1, 0.02)) / seconds, seconds)
        )
    rows = np.array(made)
    return Readings(points=rows[:, :3], axes=(-1, 0, 0), values=rows[:, 3], durations=rows[:, 4])


def separate(readings, centres, fwhm):
    return fit_strengths(readings, centres, ForwardModel(), InspectionSettings(fwhm=fwhm).detector)


def test_an_empty_container_between_full_ones_is_seen_to_be_empty_and_intervals_hold():
    rng, scores = np.random.default_rng(0), []
    for _ in range(30):
        true = rng.uniform(500, 2000, 6) * [1, 1, 0, 1, 1, 1]
        fit = separate(counts(ROW, true, rng), ROW, FWHM)
        scores += list(np.abs(fit.values - true) / fit.deviations)
        assert fit.values[2] + 3 * fit.deviations[2] < 450 and fit.noise < 0.04

    assert 0.87 < np.mean(np.array(scores) < 1.645) < 0.99


def test_a_source_that_was_not_seen_makes_the_counts_stray():
    centres, true = np.vstack([ROW, [0, 3.2, 0.15]]), np.full(7, 1000.0)

    assert separate(counts(centres, true, np.random.default_rng(0)), ROW, FWHM).noise > 0.1


@pytest.mark.parametrize("paralysable", [True, False])
def test_dead_time_is_undone(paralysable):
    shown = 1e4 * np.exp(-0.2) if paralysable else 1e4 / 1.2

    assert DeadTime(20e-6, paralysable).true_rates(shown) == pytest.approx(1e4)


def drum(bump=lambda angle, z: 0 * z, shift=(0, 0, 0), rust_above=1.0, colour=(230, 200, 80)):
    angle, z = np.random.default_rng(0).uniform((-1.2, -0.44), (1.2, 0.44), (40_000, 2)).T
    radius = 0.29 + bump(angle, z) + np.random.default_rng(1).normal(0, 0.002, len(z))
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z]) + shift
    colours = np.where((z > rust_above)[:, None], (130, 66, 28), colour).astype(np.uint8)
    return surface(points, colours, Container(0, "D", 0, 0, 0, 0, kind=Kind(0.29, 0.88, "side")))


def hump(offset, radius):
    return np.cos(np.minimum(np.abs(offset) / radius, 1) * np.pi / 2) ** 2


def test_swelling_is_measured_and_neither_a_dent_nor_an_error_of_pose_is_taken_for_it():
    swollen = drum(lambda angle, z: 0.015 * hump(z - 0.15, 0.3))
    dented = drum(lambda angle, z: -0.03 * hump(np.hypot(0.29 * angle, z - 0.25), 0.12))

    assert compare(drum(), swollen)[0] == pytest.approx(0.015, abs=0.002)
    assert compare(drum(), dented)[0] < 0.003
    assert compare(drum(), drum(shift=(0.02, 0.02, 0)))[0] < 0.003


def test_rust_is_measured_and_shade_is_not_rust():
    face = 0.82 * 0.464 - 0.206 * 0.246  # without the plate

    assert compare(drum(), drum(rust_above=0.2))[1] == pytest.approx(0.21 * 0.464 / face, abs=0.04)
    assert compare(drum(), drum(colour=(92, 80, 32)))[1] == 0


def test_the_cloud_does_not_grow_when_the_same_is_seen_again(tmp_path):
    import trimesh

    cloud, rng = DepthCloud(), np.random.default_rng(0)
    for _ in range(3):
        cloud.add(rng.uniform((-1, -1, 0.01), (0, 0, 0.02), (9000, 3)), np.full((9000, 3), 7, "u1"))
    (tmp_path / "c.ply").write_bytes(DepthCloud(bytes(cloud)).ply())

    read = trimesh.load(tmp_path / "c.ply")
    assert len(read.vertices) == 400 and (read.colors[:, :3] == 7).all()
    assert read.bounds == pytest.approx(
        np.array([[-0.975, -0.975, 0.025], [-0.025, -0.025, 0.025]])
    )
