"""The cross sections of Monte Carlo transport, and the photons that are drawn from them."""

import numpy as np
import pytest
from scipy import integrate, stats

from gazebo_radiation.physics import collisions
from gazebo_radiation.physics import interactions as tables
from gazebo_radiation.physics.substances import composed, named

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # The generator's sums wrap round.


def channels(medium, energy):
    found = tables.tabulate([medium]).channels[0]
    return [np.interp(energy, tables.ENERGIES, column) for column in found.T]


@pytest.mark.parametrize("energy", [662, 2000, 9000])
def test_hard_photons_scatter_by_klein_and_nishina_s_total(energy):
    k, electrons = energy / 510.999, 10 / 18.015 * 6.02214e23
    log = np.log(1 + 2 * k)
    terms = (1 + k) / k**2 * (2 * (1 + k) / (1 + 2 * k) - log / k) + log / (2 * k)
    per_metre = (
        100 * electrons * 2 * np.pi * 2.81794e-13**2 * (terms - (1 + 3 * k) / (1 + 2 * k) ** 2)
    )

    assert channels(named("water"), energy)[tables.INCOHERENT] == pytest.approx(per_metre, 0.003)


# The photoelectric share of the total, from the tables of Elam, Ravel and Sieber (2002).
@pytest.mark.parametrize(
    ("element", "shares"),
    [
        ("O", [0.434, 0.088, 0.020, 0.003, 0.000]),
        ("Si", [0.808, 0.402, 0.136, 0.021, 0.001]),
        ("Fe", [0.949, 0.811, 0.550, 0.167, 0.012]),
        ("Pb", [0.952, 0.883, 0.944, 0.848, 0.394]),
    ],
)
def test_what_scatter_leaves_is_the_photoelectric_effect(element, shares):
    total, incoherent, coherent, pair, _ = channels(
        composed(element, 1.0, None), [30, 60, 100, 200, 662]
    )

    assert 1 - (incoherent + coherent) / total == pytest.approx(shares, abs=0.015)
    assert not pair.any()


def test_lead_fluoresces_above_its_k_edge_of_88_kev_and_concrete_never():
    total, incoherent, coherent, _, glow = channels(named("lead"), [85, 100])

    # The K shell takes 79% of the absorptions, and 96% of its vacancies give an X-ray.
    assert glow / (total - incoherent - coherent) == pytest.approx([0, 0.79 * 0.96], abs=0.03)
    assert not channels(named("concrete"), tables.ENERGIES)[tables.FLUORESCENCE].any()


@pytest.mark.parametrize(("name", "energy"), [("water", 662.0), ("steel", 60.0), ("lead", 200.0)])
@pytest.mark.parametrize("kind", [0, 1], ids=["incoherent", "coherent"])
def test_angles_are_drawn_as_the_next_event_estimate_weighs_them(name, energy, kind):
    angular, random = tables.tabulate([named(name)]).angular, np.array([kind], np.uint64)
    parts, angles = tuple(np.eye(4)[kind]), np.geomspace(1e-5, np.pi, 2000)
    density = [collisions.scattering(angular, 0, energy, c)[kind] for c in np.cos(angles)]
    below = integrate.cumulative_trapezoid(2 * np.pi * np.sin(angles) * density, angles, initial=0)

    drawn = [collisions.draw_photon(angular, 0.0, 0, energy, parts, random) for _ in range(3000)]

    energies, cosines = np.transpose(drawn)
    assert below[-1] == pytest.approx(channels(named(name), energy)[1 + kind], rel=0.003)
    assert (
        stats.kstest(np.interp(np.arccos(cosines), angles, below / below[-1]), "uniform")[1] > 0.01
    )
    assert 1 / energies - 1 / energy == pytest.approx(
        (1 - kind) * (1 - cosines) / 510.999, abs=1e-12
    )


def test_a_turn_keeps_its_angle_and_has_no_favourite_side():
    rng, random = np.random.default_rng(0), np.array([1], np.uint64)
    for direction in [(0, 0, 1), (0, 0, -1), *stats.uniform_direction(3).rvs(5, rng)]:
        turned = np.array([collisions.turned(direction, 0.6, random) for _ in range(400)])

        assert np.linalg.norm(turned, axis=1) == pytest.approx(1)
        assert turned @ direction == pytest.approx(0.6)
        assert turned.mean(axis=0) == pytest.approx(0.6 * np.array(direction), abs=0.1)
