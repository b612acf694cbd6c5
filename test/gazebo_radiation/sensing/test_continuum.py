"""Scattered photons make a smooth continuum, with no false peaks."""

import numpy as np
import pytest
import scipy.stats
from scipy.signal import find_peaks

from gazebo_radiation import load_scene
from gazebo_radiation.physics import continuum
from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.sensing.sampler import Sampler
from sdf_text import box, collision, detector, material, model, nuclide, world


def shielded_spectrum(
    write, settings, shield="concrete", thickness=0.15, name="Cs-137", transport=None
):
    wall = model("wall", collision(box(thickness, 4, 4), material(shield)), at=(1,))
    probe = model("probe", detector(settings=settings), at=(2,))
    scene = load_scene(write(world(nuclide(name), wall, probe)))
    sampler = Sampler(scene, noise=False, transport=transport)
    sampler.spectra_for = scene.detectors
    sampler.advance(0.0)
    return sampler.advance(0.1)[0].spectrum


def peaks(spectrum):
    """Return the energies of what stands 5% above its surroundings, within 45 keV to each side."""
    logs = np.log(np.maximum(spectrum.counts, 1e-6 * spectrum.counts.max()))
    return spectrum.energies[find_peaks(logs, prominence=0.05, wlen=31)[0]]


@pytest.mark.parametrize(("shield", "thickness"), [("concrete", 0.15), ("steel", 0.05)])
@pytest.mark.parametrize(
    ("resolution", "transport"), [("7%", None), ("4%", None), ("0.3%", None), ("4%", LIVE)]
)
def test_caesium_behind_a_wall_has_one_photopeak(write, shield, thickness, resolution, transport):
    settings = f"<preset>cebr3</preset><resolution>{resolution}</resolution>"

    found = peaks(shielded_spectrum(write, settings, shield, thickness, transport=transport))

    # Absorption cuts the continuum off at low energies, which leaves one broad hump. A sharp
    # detector also shows the Compton edge, at 662 / (1 + 511 / 1324) = 477 keV.
    assert len(found[(found > 40) & (found < 200)]) <= 1  # The threshold is at 30 keV.
    assert found[(found > 200) & (abs(found - 470) > 15)] == pytest.approx([662], abs=5)


def test_the_first_channel_gets_none_of_the_scatter(write):
    settings = "<preset>cebr3</preset><window>300 500 keV</window>"

    assert shielded_spectrum(write, settings, name="Co-60").counts[:100].sum() == 0


def test_photons_that_are_even_in_log_energy_stay_so_and_none_is_lost():
    # Between 15 keV and the line, each inner node gathers one step's photons, and each end half.
    line = continuum.EDGES[200]

    bands = continuum.from_nodes(np.array([line]), np.r_[0.5, np.ones(22), 0.5][None])

    expected = 23 * np.diff(np.log(continuum.EDGES[:201])) / np.log(line / 15)
    assert bands[:200] == pytest.approx(expected)
    assert not bands[200:].any()


def test_a_tally_in_coarse_groups_becomes_the_smooth_spectrum_that_it_came_from():
    edges = np.geomspace(15, 1500, 25)
    below = scipy.stats.lognorm(0.5, scale=120).cdf

    bands = continuum.from_groups(edges, np.diff(below(edges)))

    expected = np.diff(below(continuum.EDGES))
    assert bands.sum() == pytest.approx(below(1500) - below(15))
    # Each group spans a fifth of its energy, and the cubic has its slopes from the neighbours.
    assert bands == pytest.approx(expected, abs=0.03 * expected.max())
