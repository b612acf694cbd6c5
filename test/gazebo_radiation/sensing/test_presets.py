"""The presets and the crystal model against the figures of docs/validation/instruments.md."""

import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from sdf_text import detector, model, nuclide, world

MICROGRAY_PER_MICROROENTGEN = 0.00876


@pytest.fixture
def bench(write):
    def make(settings, emitter=None, **options):
        probe = model("probe", detector(settings=settings))
        return load_scene(write(world(emitter or nuclide(), probe, air="")), **options)

    return make


def counts_per_microroentgen(scene):
    cps, kerma = (
        scene.field([1, 0, 0], "gamma", quantity=each, transport=False) for each in ("cps", "kerma")
    )
    return cps * 3600 / (kerma / MICROGRAY_PER_MICROROENTGEN)


def test_geiger_is_within_the_data_sheet_of_the_sbm_20(bench):
    scene = bench("<preset>geiger</preset>")

    meter = scene.detector("gamma").meter
    assert 60 < counts_per_microroentgen(scene) < 75
    assert meter.dead_time.seconds == pytest.approx(190e-6)
    assert 0 < meter.background <= 1


@pytest.mark.parametrize(("name", "cpm_per_microroentgen_hour"), [("Cs-137", 900), ("Co-60", 430)])
def test_nai_counts_as_a_survey_probe_of_its_size(bench, name, cpm_per_microroentgen_hour):
    found = counts_per_microroentgen(bench("<preset>nai</preset>", nuclide(name)))

    # The published figures are nominal, and ours has no scatter from a housing or a room.
    assert found / 60 == pytest.approx(cpm_per_microroentgen_hour, rel=0.2)


def test_nai_has_the_photofractions_of_gadras(bench):
    pulses = bench("<preset>nai</preset>").detector("gamma").view.response.efficiency.pulses

    found = pulses.crystal.deposits(np.array([300.0, 650.0, 1300.0])).share[:, 0]

    assert found == pytest.approx([70.679 / 88.230, 31.077 / 69.265, 15.044 / 55.154], rel=0.03)
    assert pulses.resolution == pytest.approx(0.07)


def test_collimated_halves_at_19_degrees(bench):
    scene, turn = bench("<preset>collimated</preset>"), math.radians(19)

    ahead, aside = scene.field(
        [[-1, 0, 0], [-math.cos(turn), math.sin(turn), 0]], "gamma", transport=False
    )

    assert aside / ahead == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(
    ("name", "activity", "measured"),
    [("Cs-137", "858.9 kBq", 188.3), ("Co-60", "807.7 kBq", 111.7)],
)
def test_a_cubic_centimetre_of_csi_counts_as_a_radiacode_did(bench, name, activity, measured):
    crystal = (
        '<crystal composition="CsI" density="4.51 g/cm3" diameter="1.084 cm" length="1.084 cm"/>'
    )
    emitter = nuclide(name, activity, "<date>2015-07-01</date>")

    scene = bench(f"{crystal}<threshold>16 keV</threshold>", emitter, date="2022-05-12")

    assert scene.field([0.1, 0, 0], "gamma", transport=False) == pytest.approx(measured, rel=0.15)
