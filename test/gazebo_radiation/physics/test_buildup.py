"""Scatter, against Geant4's full transport."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.description.records import View
from gazebo_radiation.physics import photons
from gazebo_radiation.physics.quantities import Response, h10_per_fluence
from radiation_core.errors import OutOfDataWarning
from sdf_text import box, collision, material, model, nuclide, source, world

GEANT4 = Path(__file__).parents[3] / "benchmarks/geant4"
LINE = model("s", source(strength="<energy>661.657 keV</energy><activity>1 Bq</activity>"))
AT = [2, 0, 0]


@pytest.fixture
def scene_of(write):
    return lambda *content: load_scene(write(world(*content)))


def slab(name, thickness, x=1.0):
    return model(f"slab{x}", collision(box(thickness, 4, 4), material(name)), at=(x,))


def buildup(scene):
    return scene.field(AT, quantity="h10", transport=False) / scene.field(
        AT, quantity="h10", buildup=False
    )


@pytest.fixture(scope="module")
def validation():
    sys.path.insert(0, str(GEANT4))
    try:
        from cases import validation_cases
        from compare import ratios, stored
    finally:
        sys.path.pop(0)
    table = stored(GEANT4 / "validation.csv")
    return {case.label: ratios(case, table[case.label]) for case in validation_cases()}


def test_the_coefficient_is_within_two_percent_of_geant4_s(validation):
    # At 60 keV, NIST's iron is itself nearly 2% above Geant4's, and two cases come to 2.03%.
    limits = {
        label: 0.021 if "Am-241" in label and "steel" in label else 0.02 for label in validation
    }

    assert {label: c for label, (c, _, _) in validation.items() if abs(c - 1) > limits[label]} == {}


def test_the_dose_is_near_geant4_s_and_never_far_under_it(validation):
    doses = np.array([dose for _, dose, _ in validation.values()])

    assert doses.min() >= 0.8
    assert np.mean(np.abs(doses - 1) <= 0.2) >= 0.9


# From a separate Geant4 11.4.2 program, with Livermore physics.
@pytest.mark.parametrize(
    ("shield", "expected"),
    [
        (
            model("m", collision("<sphere><radius>0.1</radius></sphere>", material("concrete"))),
            2.64,
        ),
        (slab("concrete", 0.05), 1.70),
        (slab("water", 0.1), 1.69),
        (slab("iron", 0.05), 3.35),
    ],
    ids=["concrete sphere", "concrete wall", "water wall", "iron wall"],
)
def test_the_reference_shields_build_up_as_published(scene_of, shield, expected):
    assert buildup(scene_of(LINE, shield)) == pytest.approx(expected, rel=0.1)


def test_cutting_a_wall_in_two_changes_nothing(scene_of):
    halves = scene_of(LINE, slab("concrete", 0.15, 0.5), slab("concrete", 0.15, 1.5))

    assert halves.field(AT, transport=False) == pytest.approx(
        scene_of(LINE, slab("concrete", 0.3)).field(AT, transport=False), 1e-9, 0
    )


def test_lead_behind_water_shields_better_than_lead_before_it(scene_of):
    lead_last = scene_of(LINE, slab("water", 0.4, 0.5), slab("lead", 0.01))
    lead_first = scene_of(LINE, slab("lead", 0.01, 0.2), slab("water", 0.4))

    assert buildup(lead_last) < 0.7 * buildup(lead_first)


@pytest.mark.parametrize("name", ["water", "soil", "steel", "lead_glass", "lead"])
def test_more_of_a_shield_never_gives_more_dose(scene_of, name):
    ball = model("m", collision("<sphere><radius>5</radius></sphere>", material(name)))
    scene, radii = scene_of(model("s", nuclide("Eu-152")), ball), np.geomspace(0.1, 4, 200)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OutOfDataWarning)
        doses = scene.field(np.outer(radii, [1, 0, 0]), transport=False)

    assert (np.diff(doses) < 0).all()


def test_a_depth_beyond_the_tables_is_reported_only_where_it_matters(scene_of):
    deep = [LINE, slab("lead", 0.3)]  # 37 mean free paths

    with pytest.warns(OutOfDataWarning, match="scatter tables"):
        scene_of(*deep).field(AT, transport=False)
    assert scene_of(*deep, model("near", nuclide(), at=(3,))).field(AT, transport=False) > 90


def test_the_spectrum_carries_the_dose_and_scatter_lies_below_the_line(scene_of):
    scene = scene_of(LINE, slab("concrete", 0.2))

    energies, fluences = scene.placed_field().spectrum(
        np.eye(4) + 2 * np.eye(4, k=3), View(Response("h10"))
    )

    assert fluences @ h10_per_fluence(energies) == pytest.approx(
        scene.field(AT, transport=False), rel=0.05, abs=0
    )
    assert energies.max() <= 661.657
    assert fluences[0] == pytest.approx(scene.field(AT, quantity="fluence", buildup=False), 1e-9, 0)


@pytest.mark.parametrize("name", ["Ra-226", "Eu-152", "Am-241"])
def test_joining_the_lines_of_a_long_spectrum_keeps_its_dose(scene_of, monkeypatch, name):
    def doses():
        scene = scene_of(
            model("s", nuclide(name)), slab("steel", 0.01, 1.0), slab("lead", 0.05, 2.0)
        )
        return scene.field([[0.5, 0, 0], [1.5, 0, 0], [3, 0, 0]], transport=False)

    joined = doses()
    monkeypatch.setattr(photons, "_MOST_LINES", 10_000)

    np.testing.assert_allclose(joined, doses(), rtol=0.02)
