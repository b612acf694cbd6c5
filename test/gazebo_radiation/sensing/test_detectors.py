"""Real detectors, from their settings to their readings."""

import json
import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.scene.checks import buried_detectors
from gazebo_radiation.scene.custom import set_sensitivity
from gazebo_radiation.sensing.accumulated_dose import AccumulatedDose
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError
from radiation_core.reading import Flag, Reading
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, source, world

FLUENCE = 1e7 / (4 * math.pi * 100**2)  # of 10 MBq at 1 m, with one photon in each decay
DOSE = FLUENCE * 3.44 * 3600e-6  # at 600 keV, by ICRP 74's 3.44 pSv cm²
DEAD = "<dead_time>19.7 us</dead_time>"
METER = "<unit>µSv/h</unit>"
TABLE = '<efficiency energies="100 1000 keV" areas="10 1 cm2"/>'


def line(kev=600, more=""):
    return source(strength=f"<energy>{kev} keV</energy><activity>10 MBq</activity>{more}")


@pytest.fixture
def bench(write):
    """Write a world with a detector 1 m from a source, which it faces."""

    def make(settings, emitter=None, rate=10, body=""):
        probe = model("probe", detector(rate=rate, settings=settings), body, at=(-1,))
        return write(world(model("emitter", emitter or source(1000)), probe))

    return make


def run(path, seconds=0.1, noise=False, spectra=False):
    scene = load_scene(path)
    sampler = Sampler(scene, noise=noise)
    sampler.spectra_for = scene.detectors if spectra else ()
    sampler.advance(0.0)
    return sampler.advance(seconds)


@pytest.mark.parametrize(
    ("settings", "emitter", "expected"),
    [
        ("<effective_area>4 cm2</effective_area>", line(), 4 * FLUENCE),
        (TABLE, line(500), 2 * FLUENCE),
        (TABLE + "<threshold>550 keV</threshold>", line(500), 0),
        (TABLE + "<window>300 550 keV</window>", line(500), 2 * FLUENCE),
        (METER, line(), DOSE),
        (
            METER + "<calibration>3 cps/(µSv/h)</calibration><background>6 cps</background>",
            line(),
            DOSE + 2,
        ),
        (METER + "<effective_area>4 cm2</effective_area>", line(100), FLUENCE * 3.74 * 3600e-6),
        ("<preset>geiger</preset><dead_time>0 s</dead_time>", line(), 1.8 * DOSE + 1 / 3),
        ("<preset>nai</preset>", source(1000), 1130 * math.exp(-1.97e-5 * 1130)),
        (
            "<preset>nai</preset><background>0 cps</background><dead_time>0 s</dead_time>",
            source(9),
            9,
        ),
        ('<dead_time model="non-paralysable">100 us</dead_time>', source(1000), 1000 / 1.1),
        ("<particles>beta</particles>", source(1000), 0),
    ],
)
def test_a_reading_and_probe_both_give_the_formulas_value(
    bench, gzrad, settings, emitter, expected
):
    path = bench(settings, emitter)

    (sample,) = run(path)
    _, out, _ = gzrad("probe", path, "--at", -1, 0, 0, "--detector", "gamma", "--json")

    assert sample.reading.value == pytest.approx(expected, rel=3e-3)
    assert json.loads(out)["values"] == pytest.approx([sample.reading.value])
    assert sample.reading.flags == Flag.NONE


def test_probe_gives_the_true_dose_beside_that_of_a_counter_which_over_responds(bench, gzrad):
    path = bench(METER + "<effective_area>4 cm2</effective_area>", line(100))

    result = json.loads(gzrad("probe", path, "--at", -1, 0, 0, "--detector", "gamma", "--json")[1])

    assert result["unit"] == "µSv/h"
    assert result["true_values"] == pytest.approx([FLUENCE * 0.61 * 3600e-6], rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "shown"),
    [(DEAD, 5e5 * math.exp(-9.85)), ("<saturation>10 kcps</saturation>", 1e4)],
)
def test_a_swamped_counter_is_flagged_and_its_truth_is_whole(bench, gzrad, settings, shown):
    path = bench(settings, source(500_000))

    (sample,) = run(path)
    _, _, err = gzrad("probe", path, "--at", -1, 0, 0, "--detector", "gamma")

    assert (sample.reading.value, sample.truth.value) == pytest.approx((shown, 5e5), rel=1e-6)
    assert (sample.reading.flags, sample.truth.flags) == (Flag.SATURATED, Flag.NONE)
    assert "saturated at 1 of 1 points" in err


def test_dead_time_acts_along_the_path_and_not_on_the_windows_mean(bench):
    scene = load_scene(bench(DEAD, source(30_000), rate=1))
    sampler = Sampler(scene, noise=False)
    scene.set_pose("probe", from_xyz_rpy(-1, 0.4))
    sampler.advance(0.0)
    scene.set_pose("probe", from_xyz_rpy(1, 0.4))

    (sample,) = sampler.advance(1.0)

    true = 30_000 / (np.linspace(-1, 1, 2001) ** 2 + 0.4**2)
    assert sample.reading.value == pytest.approx(np.mean(true * np.exp(-1.97e-5 * true)), rel=0.01)


@pytest.mark.parametrize(
    ("settings", "mean", "variance"),
    [
        (DEAD, 500 * math.exp(-0.985), 500 * math.exp(-0.985) * (1 - 2 * 0.985 * math.exp(-0.985))),
        ("<relative_noise>10%</relative_noise>", 500, 500 + 50**2),
    ],
)
def test_counts_are_whole_and_have_the_right_spread(bench, settings, mean, variance):
    samples = run(bench(settings, source(50_000), rate=100), 30.0, noise=True)

    counts = np.array([sample.reading.counts for sample in samples])
    assert (counts == counts.round()).all()
    assert counts.mean() == pytest.approx(mean, abs=4 * math.sqrt(variance / 3000))
    assert counts.var() == pytest.approx(variance, rel=4 * math.sqrt(2 / 3000))


def test_a_ratemeter_falls_exponentially_when_its_source_goes(bench):
    scene = load_scene(bench("<time_constant>2 s</time_constant>", rate=1))
    sampler = Sampler(scene, noise=False)
    sampler.advance(0.0)
    sampler.advance(1.0)
    scene.remove("emitter")

    values = [sample.reading.value for sample in sampler.advance(4.0)]

    assert values == pytest.approx([1000 * math.exp(-t / 2) for t in (1, 2, 3)])


@pytest.mark.parametrize(("kev", "outside"), [(60, True), (500, False), (1250, True)])
def test_energies_outside_an_efficiency_table_are_reported(bench, gzrad, kev, outside):
    path = bench(TABLE, line(kev))

    _, _, err = gzrad("probe", path, "--at", -1, 0, 0, "--detector", "gamma")

    assert run(path)[0].reading.flags == Flag.OUT_OF_DATA * outside
    assert ("outside the detector's table" in err) == outside


PINHOLE = '<collimator type="pinhole" half_angle="10 deg" leakage="2%"/>'
SLOT = '<collimator type="slot" half_width="5 deg" half_height="40 deg" leakage="2%"/>'


@pytest.mark.parametrize(
    ("settings", "azimuth", "elevation", "share"),
    [
        *[(PINHOLE, 9, 0, 1), (PINHOLE, 8, 8, 0.02), (PINHOLE, 180, 0, 0.02)],
        *[(SLOT, 4, 39, 1), (SLOT, 6, 0, 0.02), (SLOT, 0, -41, 0.02), (SLOT, 180, 0, 0.02)],
        ("<preset>collimated</preset>", 19, 0, 0.5),
        ("<preset>collimated</preset>" + PINHOLE, 19, 0, 0.01),
    ],
)
def test_a_collimator_passes_only_leakage_outside_its_opening(
    bench, settings, azimuth, elevation, share
):
    a, e = math.radians(azimuth), math.radians(elevation)
    towards = np.array([math.cos(a) * math.cos(e), math.sin(a) * math.cos(e), math.sin(e)])

    assert load_scene(bench(settings)).field(-towards, "gamma") == pytest.approx(1000 * share)


def with_function(write, body):
    write(f"def shape(d):\n    return {body}\n", "probes.py")
    return write("version: 1\ndetectors:\n  probe: {sensitivity: 'probes:shape'}", "c.yaml")


def test_a_function_from_the_yaml_file_or_from_python_weighs_directions(bench, write):
    scene = load_scene(bench(""), with_function(write, "(1 + d[:, 0]) / 2"))
    assert scene.field([0, 1, 0], "gamma") == pytest.approx(500)

    set_sensitivity(scene, "gamma", lambda d: 3 * d[:, 1] ** 2)
    assert scene.field([0, 1, 0], "gamma") == pytest.approx(3000)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("d[:, 0]", "returned -"), ("1.0", "shape"), ("1 / 0", "ZeroDivision"), ("(", "cannot load")],
)
def test_a_function_that_answers_wrongly_is_refused_when_loaded(bench, write, body, cause):
    with pytest.raises(InputError, match=f"c.yaml:3: .*{cause}"):
        load_scene(bench(""), with_function(write, body))


def test_a_world_file_cannot_run_code(bench, write, tmp_path):
    write(f"open({str(tmp_path / 'ran')!r}, 'w')", "probes.py")
    config = write("version: 1", "c.yaml")

    with pytest.raises(InputError, match="may not run code"):
        load_scene(
            bench(f'<sensitivity gzrad-place="1:{config}">probes:shape</sensitivity>'), config
        )
    assert not (tmp_path / "ran").exists()


def test_a_spectrum_sums_to_the_counts_and_listening_leaves_them_alone(bench):
    path = bench("<preset>cebr3</preset><window>300 2500 keV</window>", line(1000))

    heard, unheard = run(path, 2.0, True, spectra=True), run(path, 2.0, True)

    assert [s.spectrum.counts.sum() for s in heard] == [s.reading.counts for s in unheard]
    assert {s.spectrum for s in unheard} == {None}
    total = sum(s.spectrum.counts for s in heard)
    assert heard[0].spectrum.edges[total.argmax()] == pytest.approx(1000, abs=30)
    assert total[:100].sum() == 0


def test_counts_of_unknown_energy_go_to_the_first_channel(bench):
    (sample,) = run(bench("<preset>nai</preset><dead_time>0 s</dead_time>"), spectra=True)

    assert (sample.spectrum.counts[0], sample.spectrum.counts[1:].sum()) == pytest.approx((100, 13))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("<preset>gieger</preset>", "Did you mean 'geiger'"),
        ("<dead_time>19.7</dead_time>", "has no unit"),
        ('<dead_time model="slow">1 us</dead_time>', "dead time model"),
        (METER + DEAD, "needs counts"),
        ("<unit>mSv/h</unit>", "detector unit"),
        ("<calibration>3 cps</calibration>", "for a dose meter"),
        ("<background>0.1 µSv/h</background>", "in cps"),
        ("<threshold>30 keV</threshold>", "needs a 'preset'"),
        ("<preset>nai</preset><window>700 600 keV</window>", "two rising"),
        (METER + "<preset>nai</preset><window>20 80 keV</window>", "662 keV"),
        ("<preset>nai</preset><particles>beta</particles>", "particle_area"),
        (TABLE + "<effective_area>1 cm2</effective_area>", "not both"),
        ('<efficiency energies="100 keV" areas="1 2 cm2"/>', "1 energies have 2 areas"),
        ('<collimator type="slot" half_angle="1 deg"/>', "takes no 'half_angle'"),
        ("<channels>256</channels>", "needs a 'resolution'"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_line(bench, settings, cause):
    with pytest.raises(InputError, match=rf"world.sdf:4: .*{cause}"):
        load_scene(bench(settings))


@pytest.mark.parametrize(
    ("filler", "warns"),
    [
        (material("steel"), True),
        (material("air"), False),
        (material("steel", 'thickness="2 mm"'), False),
    ],
)
def test_a_detector_is_buried_only_in_what_shields(bench, filler, warns):
    scene = load_scene(bench(METER, line(), body=collision(box(0.2, 0.2, 0.2), filler)))

    assert bool(buried_detectors(scene)) == warns


def test_the_yaml_file_adds_a_dosimeter_whose_alarms_miss_no_peak_or_gap(bench, write):
    config = "version: 1\ndosimeters:\n  probe::link: {rate_alarm: 1 mSv/h, fault_dose: 2 µSv}"
    scene = load_scene(bench(METER, line()), write(config, "c.yaml"))
    exposure = AccumulatedDose(scene.detector("probe::link::dosimeter"))

    exposure.add(Reading(1.0, 1.0, 3600.0, "usv_h"))
    exposure.add(Reading(2.0, 1.0, 0.0, "usv_h"))
    assert [alarm[:10] for alarm in exposure.take_alarms()] == ["rate alarm"]
    assert (exposure.take_alarms(), exposure.dose, exposure.flags) == ([], 1.0, Flag.NONE)

    exposure.add(Reading(9.0, 1.0, 3600.0, "usv_h"))
    assert exposure.silences(scene.detector("gamma"))
    assert exposure.flags == Flag.STALE
