import math

import numpy as np
import pytest

from gazebo_radiation.physics.crystals import Crystal
from gazebo_radiation.physics.efficiency import EfficiencyTable
from gazebo_radiation.physics.pulses import Pulses
from gazebo_radiation.physics.substances import composed

NAI = Crystal("NaI", composed("NaI", 3.67, None), 0.0508, 0.0508)
LINE = np.array([661.657])


def test_a_thin_crystal_counts_its_electrons_times_klein_and_nishinas_cross_section():
    crystal = Crystal("water", composed("H2O", 1.0, None), 0.001, 0.002)
    electrons = math.pi * 0.05**2 * 0.2 * 6.022e23 * 10 / 18.015

    # 0.2562 barn at 662 keV. The can and self-shielding take 1%.
    assert crystal(LINE)[0] == pytest.approx(electrons * 0.2562e-24, rel=0.02)


def test_the_efficiency_is_that_of_random_rays_through_the_cylinder():
    random, radius, count = np.random.default_rng(0), 2.54, 20_000
    along = random.normal(size=(count, 3))
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    aside = np.cross(along, random.normal(size=(count, 3)))
    aside *= (3.6 * np.sqrt(random.random(count)) / np.linalg.norm(aside, axis=1))[:, None]
    chords = np.zeros(count)
    for step in np.arange(-3.6, 3.6, 0.05):
        x, y, z = (aside + step * along).T
        chords += 0.05 * ((np.hypot(x, y) < radius) & (np.abs(z) < radius))
    mu = NAI.substance.mu(LINE)[0] / 100

    # That coefficient includes 3.5% of coherent scatter, which gives no pulse.
    expected = math.pi * 3.6**2 * np.mean(1 - np.exp(-mu * chords))
    assert 0.93 * expected < NAI(LINE)[0] < expected


def test_each_photon_that_interacts_gives_one_pulse():
    deposits = NAI.deposits(np.geomspace(15, 10_000, 40))

    assert deposits.share.sum(axis=1) == pytest.approx(1)
    assert deposits.share.min() >= 0


def test_the_peak_has_the_given_width_and_the_continuum_ends_at_comptons_edge():
    edges = np.arange(0.0, 1001.0)

    counts = Pulses(NAI, 0.04).spectrum(LINE, np.array([1e6]), 0.0, edges)

    peak = np.flatnonzero(counts[560:] > counts[560:].max() / 2) + 560.5
    assert counts.sum() == pytest.approx(1e6)
    assert (peak.mean(), len(peak)) == pytest.approx((661.7, 0.04 * 661.7), abs=1.5)
    edge = 661.657 / (1 + 511 / (2 * 661.657))
    assert counts[int(edge) - 30] > 100 * counts[int(edge) + 40]


def test_a_window_counts_what_the_whole_spectrum_has_between_its_ends():
    whole = Pulses(NAI, 0.07).spectrum(LINE, np.ones(1), 0.0, np.array([0, 300.0, 650.0, 3000.0]))

    assert Pulses(NAI, 0.07, (300.0, 650.0)).counted(LINE)[0] == pytest.approx(whole[1], rel=0.01)


def test_a_table_follows_a_power_law_between_its_points():
    assert EfficiencyTable((100.0, 400.0), (16.0, 1.0))(np.array([200.0])) == pytest.approx([4.0])
