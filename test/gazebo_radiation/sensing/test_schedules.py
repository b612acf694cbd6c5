"""Sources whose strength follows a schedule, or is set."""

import json
import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, nuclide, source, world

RATE = "<rate_at_1m>1000 cps</rate_at_1m>"
SHUTTER = 'times="0 0.213 0.216 s" factors="0 1 0"'


@pytest.fixture
def bench(write):
    def make(schedule="", settings="", rate=10, strength=RATE):
        emitter = source(strength=strength + (schedule and f"<schedule {schedule}/>"))
        probe = detector(rate=rate, settings=settings)
        return write(world(model("beam", emitter), model("probe", probe, at=(1,))))

    return make


def run(path, seconds, tick, spectra=False):
    scene = load_scene(path)
    sampler = Sampler(scene, noise=False)
    sampler.spectra_for = scene.detectors if spectra else ()
    times = np.linspace(0, seconds, round(seconds / tick) + 1)
    return [sample for time in times for sample in sampler.advance(time)]


@pytest.mark.parametrize("tick", [0.4, 0.1, 0.001, 1 / 60])
@pytest.mark.parametrize(
    ("schedule", "counts"),
    [
        (SHUTTER, [0, 0, 3, 0]),
        ('times="0 100 300 ms" factors="1 0 2"', [100, 0, 0, 200]),
        ('times="0 1 ms" factors="1 0" period="4 ms"', [25, 25, 25, 25]),
        ('times="0 0.12 s" factors="0 1" period="0.15 s"', [0, 30, 30, 0]),
        # The areas under a ramp of 1/0.16 s, which falls to a half at 0.23 s.
        (
            'times="0 0.16 0.23 0.23 s" factors="0 1 1 0.5" interpolation="linear"',
            [31.25, 88.75, 65, 50],
        ),
    ],
)
def test_each_window_counts_the_area_under_the_schedule(bench, schedule, counts, tick):
    found = [sample.reading.counts for sample in run(bench(schedule), 0.4, tick)]

    # Each step is placed within a microsecond. A dark window gets nothing at all.
    assert found == pytest.approx(counts, rel=1e-3, abs=0)


def test_dead_time_acts_on_the_rate_within_a_pulse(bench):
    settings = (
        '<dead_time model="non-paralysable">1 ms</dead_time><time_constant>1 s</time_constant>'
    )

    samples = run(bench(SHUTTER, settings), 0.3, 0.1)

    assert [s.reading.counts for s in samples] == pytest.approx([0, 0, 3 / 2], rel=1e-3)
    assert all(math.isfinite(sample.reading.value) for sample in samples)


@pytest.mark.parametrize("schedule", [SHUTTER, 'times="0 0.21 s" factors="1 0"'])
def test_a_pulse_has_its_photopeak(bench, schedule):
    line = "<energy>600 keV</energy><activity>1 GBq</activity>"
    path = bench(schedule, "<preset>cebr3</preset><background>0 cps</background>", strength=line)

    spectrum = run(path, 0.3, 0.1, spectra=True)[-1].spectrum

    assert spectrum.energies[spectrum.counts.argmax()] == pytest.approx(600, abs=3)


def test_a_moving_detector_gets_a_pulse_where_it_then_is(bench):
    scene = load_scene(bench(SHUTTER, rate=2.5))
    sampler = Sampler(scene, noise=False)
    sampler.advance(0.0)
    scene.set_pose("probe", from_xyz_rpy(3))

    (sample,) = sampler.advance(0.4)

    # The integral of 1000 / (1 + 5 t)² over the pulse.
    assert sample.reading.counts == pytest.approx(200 * (1 / 2.065 - 1 / 2.08), rel=1e-3)


def test_a_strength_that_is_set_holds_from_then_on_until_it_is_released(bench):
    scene = load_scene(bench('times="0 s" factors="2"'))
    sampler, samples = Sampler(scene, noise=False), []

    for time, factor in (0.0, None), (0.13, 0), (0.2, 0.5), (0.31, None), (0.4, None):
        samples += sampler.advance(time)
        scene.set_strength("beam", factor)

    assert [s.reading.counts for s in samples] == pytest.approx([200, 60, 50, 185], rel=1e-4)


@pytest.mark.parametrize("factor", [0, 0.25])
@pytest.mark.parametrize("extent", ["", "<line>1</line>"])
def test_the_dose_with_its_scatter_is_in_proportion_and_other_sources_stay(write, extent, factor):
    shield = model("wall", collision(box(0.1, 4, 4), material("concrete")), at=(1,))
    other = model("ab", nuclide("Co-60", "0.1 GBq"))
    both = load_scene(write(world(model("a", nuclide(more=extent)), other, shield)))
    alone = load_scene(write(world(other, shield), "alone.sdf")).field([2, 0, 0], transport=False)
    full = both.field([2, 0, 0], transport=False)

    both.set_strength("a", factor)

    assert both.field([2, 0, 0], transport=False) == pytest.approx(
        alone + factor * (full - alone), rel=0.02
    )


@pytest.mark.filterwarnings("error")
def test_a_spread_source_that_is_off_gives_zero_with_no_doubt(write):
    scene = load_scene(write(world(model("a", nuclide(more="<disc>1</disc>")))))

    scene.set_strength("a", 0)

    assert scene.field([0, 0, 0.1]) == 0


def test_an_imported_field_follows_a_schedule_from_the_yaml_file(write):
    write("x,y,z,cps\n" + "".join(f"{x},{y},0,8\n" for x in (0, 2) for y in (-1, 1)), "field.csv")
    parts = model("hall", source(strength="<field>field.csv</field>")), model("s", source(1))
    rule = "hall: {schedule: {times: 0 1 min, factors: [1, 0.25]}}"
    scene = load_scene(write(world(*parts)), write(f"version: 1\nsources:\n  {rule}\n", "c.yaml"))

    before = scene.field([1, 0, 0])
    scene.time = 60

    assert (before, scene.field([1, 0, 0])) == pytest.approx((9, 3), rel=1e-3)


def test_probe_warns_unless_it_is_told_the_time(gzrad, bench):
    command = "probe", bench(SHUTTER), "--at", 1, 0, 0, "--json"

    unasked, asked = (json.loads(gzrad(*command, *more)[1]) for more in ((), ("--time", 0.213)))

    assert (unasked["values"], asked["values"]) == ([0], [pytest.approx(1000, rel=1e-3)])
    assert ("--time" in unasked["warnings"][0], asked["warnings"]) == (True, [])
    assert gzrad(*command, "--time", "nan")[0] == 2


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ('times="0 1 s" factors="1"', "2 times have 1 factors"),
        ('times="0 1" factors="1 0"', "one unit"),
        ('times="5 s" factors="1"', "start at 0"),
        ('times="0 2 1 s" factors="1 0 1"', "rise"),
        ('times="0 1 s" factors="1 -1"', "a factor must be from 0"),
        ('times="0 2 s" factors="1 0" period="1 s"', "at least 2 s"),
        ('times="0 s" factors="1" interpolation="linaer"', "Did you mean 'linear'"),
        ('factors="1"', "needs 'times'"),
    ],
)
def test_a_bad_schedule_is_refused(bench, schedule, cause):
    with pytest.raises(InputError, match=rf"world.sdf:\d+: .*{cause}"):
        load_scene(bench(schedule))


@pytest.mark.parametrize(
    ("name", "factor", "cause"),
    [("bea", 1, "unknown source 'bea'"), ("beam", -1, "from 0"), ("beam", math.nan, "from 0")],
)
def test_a_bad_strength_is_refused(bench, name, factor, cause):
    with pytest.raises(InputError, match=cause):
        load_scene(bench()).set_strength(name, factor)
