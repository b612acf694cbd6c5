"""Nuclides, materials and units, against published numbers."""

import json
import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from gazebo_radiation.physics import nuclides
from gazebo_radiation.physics.elements import mass_attenuation
from gazebo_radiation.physics.particles import alpha_range, beta_range, removal_coefficient
from gazebo_radiation.physics.substances import NAMED, composed, named
from radiation_core import units
from radiation_core.errors import InputError
from sdf_text import model, nuclide, world

YEAR = 365.2422 * 86400


# The tables and their cut-offs are named in docs/validation/dose.md.
@pytest.mark.parametrize(
    ("name", "quantity", "published", "tolerance"),
    [
        ("Cs-137", "kerma", 76.96, 0.03),  # NuSIFT's
        ("Co-60", "kerma", 309.0, 0.03),
        ("Ir-192", "kerma", 109.1, 0.03),
        ("I-131", "kerma", 52.2, 0.03),
        ("Na-24", "kerma", 436.7, 0.03),
        ("Am-241", "kerma", 3.97, 0.10),
        ("Cs-137", "h10", 93.0, 0.03),
        ("Co-60", "h10", 354.0, 0.03),
    ],
)
def test_one_gigabecquerel_at_one_metre(gzrad, write, name, quantity, published, tolerance):
    path = write(world(model("s", nuclide(name)), air=""))
    options = "--quantity", quantity, "--transport", "off", "--json"

    _, out, _ = gzrad("probe", path, "--at", 1, 0, 0, *options)

    assert json.loads(out)["values"] == [pytest.approx(published, rel=tolerance)]
    assert json.loads(out)["unit"] == {"kerma": "µGy/h", "h10": "µSv/h"}[quantity]


@pytest.mark.parametrize("text", ["Cs137", "cs-137", "137Cs", "CS 137", "137-cs"])
def test_a_nuclide_is_found_however_it_is_spelt(text):
    assert nuclides.find_nuclide(text, None) == "Cs-137"


def test_an_m_is_an_isomer_or_part_of_a_symbol():
    found = [nuclides.find_nuclide(text, None) for text in ("99mTc", "Tc99m", "99Mo", "54mn")]

    assert found == ["Tc-99m", "Tc-99m", "Mo-99", "Mn-54"]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("3,7 GBq", units.ACTIVITY, 3.7e9),
        ("100 mCi", units.ACTIVITY, 3.7e9),
        ("5 mBq", units.ACTIVITY, 5e-3),
        ("5 MBq", units.ACTIVITY, 5e6),
        ("2 µSv/h", units.DOSE_RATE, 2),
        ("2 μSv/h", units.DOSE_RATE, 2),
        ("2 uSv/h", units.DOSE_RATE, 2),
        ("1 mrem/h", units.DOSE_RATE, 10),
    ],
)
def test_activities_and_dose_rates_are_read(text, kind, expected):
    assert units.parse_quantity(text, kind, None) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"), [("1,000 Bq", "ambiguous"), ("5 mbq", "'mBq' or 'MBq'")]
)
def test_a_doubtful_activity_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        units.parse_quantity(text, units.ACTIVITY, None)


# Photons in 100 decays, from the Decay Data Evaluation Project. Evaluations differ by up to 3%.
@pytest.mark.parametrize(
    ("parent", "energy", "percent"),
    [
        ("Cs-137", 661.7, 85.0),
        ("Ra-226", 609.3, 45.5),
        ("U-238", 1001.0, 0.847),
        ("Na-22", 511, 180.7),
    ],
)
def test_short_lived_daughters_bring_their_lines(parent, energy, percent):
    energies, rates = nuclides.radiation({parent: 100.0}, "gamma")

    assert rates[np.abs(energies - energy) < 0.2].sum() == pytest.approx(percent, rel=0.04)


def test_a_longer_lived_daughter_grows_in_as_the_rate_equations_say():
    parent, daughter = (math.log(2) / years for years in (14.33, 432.6))

    def slopes(_, a):
        return [-parent * a[0], daughter * (a[0] - a[1])]

    expected = solve_ivp(slopes, (0, 30), [1, 0], rtol=1e-9, atol=1e-12).y[:, -1]

    after = nuclides.decayed({"Pu-241": 1.0}, 30 * YEAR)

    assert [after["Pu-241"], after["Am-241"]] == pytest.approx(expected, rel=0.01)


# μ/ρ in cm²/g from NIST's tables of compounds and mixtures, which the code does not read.
@pytest.mark.parametrize(
    ("name", "energy", "expected"),
    [
        ("water", 15, 1.673),
        ("water", 600, 0.08956),
        ("water", 10_000, 0.02219),
        ("air", 100, 0.1541),
        ("polyethylene", 1000, 0.07262),
        ("heavy_concrete", 100, 1.122),
        ("tissue", 1000, 0.07003),
    ],
)
def test_a_mixture_attenuates_as_nist_says(name, energy, expected):
    substance = named(name)

    assert substance.mu([energy])[0] / (100 * substance.density) == pytest.approx(expected, 2e-3)


def test_between_nist_s_energies_lead_agrees_with_xraylib_and_keeps_its_edge():
    assert mass_attenuation(82, [661.657])[0] == pytest.approx(0.11016, rel=2e-3)
    assert mass_attenuation(82, [87.9, 88.1]) == pytest.approx([1.91, 7.68], rel=0.01)


@pytest.mark.parametrize("name", NAMED)
def test_every_named_material_is_whole_from_15_kev_to_10_mev(name):
    mu = named(name).mu(np.geomspace(15, 10_000, 300))

    assert sum(share for _, share in named(name).shares) == pytest.approx(1)
    assert (mu > 0).all()
    assert mu[0] > mu[150] > mu[200]


def test_a_composition_may_mix_formulas_and_names():
    shares = {e.symbol: w for e, w in composed("CaCO3 50%; water 50,0 %", 1.5, None).shares}

    assert shares["Ca"] == pytest.approx(0.5 * 40.078 / 100.087, rel=1e-3)
    assert shares["H"] == pytest.approx(0.5 * 2.016 / 18.015, rel=1e-3)


def test_the_simple_models_give_the_textbook_figures():
    assert alpha_range(np.array(5486.0)) == pytest.approx(0.041, rel=0.05)  # Am-241 in air, m
    assert beta_range(np.array(2280.0)) == pytest.approx(1.1, rel=0.05)  # Y-90, g/cm²
    removal = [removal_coefficient(named(name)) for name in ("water", "iron", "lead")]
    assert removal == pytest.approx([10.3, 15.8, 11.8], rel=0.05)  # measured, 1/m
