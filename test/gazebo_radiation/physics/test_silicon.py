"""Absorbed dose in silicon, against E μen/ρ."""

import json
import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.accumulated_dose import AccumulatedDose
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError
from sdf_text import model, source, world

# μen/ρ in cm²/g, from tables 3 and 4 of Hubbell and Seltzer, NISTIR 5632.
SILICON = {30: 1.164, 60: 0.1434, 100: 0.04513, 600: 0.02951, 1250: 0.02652}
AIR_AT_60_KEV = 0.03041


def line(kev, strength="<activity>1 GBq</activity>"):
    return source(strength=f"<energy>{kev} keV</energy>{strength}")


def at_one_metre(kev):
    """Return the µGy/h from 10⁹ photons a second."""
    joules_per_kg = 1e9 / (4 * math.pi * 100**2) * kev * 1.602177e-16 * SILICON[kev] * 1000
    return joules_per_kg * 3600e6


@pytest.mark.parametrize("kev", SILICON)
def test_probe_and_the_scene_give_the_formulas_dose(gzrad, write, kev):
    path = write(world(line(kev)))

    result = json.loads(gzrad("probe", path, "--at", 1, 0, 0, "--quantity", "silicon", "--json")[1])

    assert (result["values"], result["unit"]) == ([pytest.approx(at_one_metre(kev), 1e-3)], "µGy/h")
    assert load_scene(path).field([[0, 1, 0]], quantity="silicon").tolist() == result["values"]


def test_a_map_takes_its_upper_rate_in_rad(gzrad, write, tmp_path):
    area = "--z", 1, "--bounds", -0.5, -0.5, 0.5, 0.5, "--resolution", 1, "-o", tmp_path / "map"
    path = write(world(line(60)))

    _, out, _ = gzrad("map", path, *area, "--quantity", "silicon", "--upper", "2 mrad/h", "--json")

    assert json.loads(out)["upper"] == pytest.approx(20)
    assert np.load(tmp_path / "map/field.npy") == pytest.approx(at_one_metre(60), rel=1e-3)


def test_a_source_in_gray_is_given_in_air_kerma(write):
    rate = "<rate_at_1m>100 µGy/h</rate_at_1m>"

    dose = load_scene(write(world(line(60, rate)))).field([1, 0, 0], quantity="silicon")

    assert dose == pytest.approx(100 * SILICON[60] / AIR_AT_60_KEV, rel=3e-3)
    with pytest.raises(InputError, match="no answer in µGy/h in silicon. Give it a <nuclide>"):
        load_scene(write(world(source(strength=rate)))).field([1, 0, 0], quantity="silicon")


def robot(write, settings):
    return load_scene(write(world(line(60), model("r", f"<rad:dosimeter {settings}/>", at=(1,)))))


def test_a_dosimeter_sums_it_and_fails_at_its_limit(write):
    scene = robot(write, 'quantity="silicon" rate_alarm="1 Gy/h" fault_dose="0.01 mrad"')
    sampler, exposure = Sampler(scene), AccumulatedDose(scene.detectors[0])
    sampler.advance(0.0)

    for sample in sampler.advance(10.0):
        exposure.add(sample.reading)

    assert exposure.dose == pytest.approx(at_one_metre(60) * 10 / 3600, rel=1e-3)
    (alarm,) = exposure.take_alarms()
    assert alarm.startswith("fault") and alarm.endswith("the limit of 0.1 µGy")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('quantity="silicon" fault_dose="1 Sv"', "absorbed dose"),
        ('fault_dose="1 Gy"', "Sv"),
        ('quantity="silicone"', "Did you mean 'silicon'"),
    ],
)
def test_a_limit_in_another_quantitys_unit_is_refused(write, settings, cause):
    with pytest.raises(InputError, match=rf"world.sdf:\d: .*{cause}"):
        robot(write, settings)
