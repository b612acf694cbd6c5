"""`gzrad locate`, on the simulator's readings of small spills of Cs-137 in air."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

from simulated_fields import drum, simulated, spill

LAWN = np.array([(x * (-1) ** y, y, 0.19) for y in range(-5, 6) for x in np.arange(-5, 5.1, 0.5)])
SHARED = Path(__file__).parents[4] / "shared"
TWO = [(2.2, 1.4, 30e3), (-3.1, -2.6, 5e3)]


def shown(places, sources, rng, noise=0.1, dead_time=0.0):
    true = simulated(*(spill(x, y, 0, s) for x, y, s in sources), background=200)(*places.T)
    return rng.poisson(true * np.exp(-true * dead_time) * rng.normal(1, noise, len(places)))


@pytest.fixture
def locate(gzrad, write):
    def call(places, values, *options, column="cps"):
        rows = "".join(f"{x},{y},{z},{v}\n" for (x, y, z), v in zip(places, values, strict=True))
        status, out, err = gzrad(
            "locate", write(f"x,y,z,{column}\n{rows}", "a.csv"), "--json", *options
        )
        return json.loads(out) if status == 0 else err

    return call


def holds(source, name, value):
    return source[f"{name}_interval"][0] <= value <= source[f"{name}_interval"][1]


@pytest.mark.parametrize("options", [["--height", 0], []])
def test_sources_are_found_through_the_dead_time(locate, options):
    values = shown(LAWN, TWO, np.random.default_rng(0), dead_time=19.7e-6)

    result = locate(LAWN, values, "--dead-time", "19.7 us", *options)

    found = np.array([[s["x"], s["y"], s["strength"]] for s in result["sources"]])
    assert found[:, :2] == pytest.approx(np.array(TWO)[:, :2], abs=0.08)
    assert found[:, 2] == pytest.approx([30e3, 5e3], rel=0.08)
    assert result["scatter"] == pytest.approx(0.1, abs=0.02) and result["warnings"] == []


def circles(radius, laps):
    angles = np.linspace(0, 2 * np.pi * laps, 20 * laps)
    near = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), 0.19 + 0 * angles])
    return np.vstack([near, LAWN[np.hypot(*LAWN[:, :2].T) > 4.5]])


def test_two_sources_a_metre_apart_are_told_apart_from_close_by(locate):
    places, pair = circles(1.3, 3), [(0.4, 0.0, 9e3), (-0.6, 0.0, 6e3)]

    result = locate(places, shown(places, pair, np.random.default_rng(0)), "--height", 0)

    found = np.array([[s["x"], s["y"]] for s in result["sources"]])
    assert found == pytest.approx(np.array(pair)[:, :2], abs=0.2)


def test_from_afar_they_are_one_source_that_is_said_to_be_perhaps_two(locate):
    places, pair = circles(4.5, 1), [(0.4, 0.0, 9e3), (-0.6, 0.0, 6e3)]

    result = locate(places, shown(places, pair, np.random.default_rng(0)), "--height", 0)

    assert [s["strength"] for s in result["sources"]] == pytest.approx([15e3], rel=0.15)
    assert any("could be two" in text for text in result["warnings"])


def test_leaving_out_the_dead_time_is_warned_of(locate):
    result = locate(LAWN, shown(LAWN, TWO, np.random.default_rng(0), dead_time=19.7e-6))

    assert "no dead time was given" in result["warnings"][-1]


def test_readings_along_a_line_give_both_mirror_images(locate):
    line = np.array([(x, x, 0.19) for x in np.arange(-6, 6, 0.2)])

    result = locate(line, shown(line, [(2, -1, 1e4)], np.random.default_rng(0)), "--height", 0)

    (source,) = result["sources"]
    assert all(holds(source, name, value) for name in "xy" for value in (-0.9, 1.9))
    assert "either side" in result["warnings"][0]


@pytest.mark.parametrize("level", [0, 1])
def test_an_empty_field_is_reported_empty(locate, level):
    result = locate(LAWN, level * shown(LAWN, [], np.random.default_rng(0)))

    assert result["sources"] == []
    assert result["background"] == pytest.approx(200 * level, abs=5)
    assert ("every reading is zero" in "".join(result["warnings"])) == (level == 0)


def test_a_detector_that_is_pinned_at_its_limit_gives_no_confident_answer(locate):
    values = np.minimum(shown(LAWN, TWO[:1], np.random.default_rng(0), 0.0), 3000)

    result = locate(LAWN, values, "--height", 0)

    assert any("same highest value" in text for text in result["warnings"])
    assert result["sources"][0]["strength"] == pytest.approx(30e3, rel=0.1)


def test_dose_rates_and_many_readings_are_located_too(locate):
    places = np.tile(LAWN, (12, 1)) + np.array([0, 0, 0.5])
    values = shown(places, TWO, np.random.default_rng(0)) / 1e3

    result = locate(places, values, "--height", 0, column="usv_h")

    assert [s["strength"] for s in result["sources"]] == pytest.approx([30, 5], rel=0.05)


@pytest.mark.parametrize(
    ("places", "options", "message"),
    [
        (LAWN[:3], [], "needs 5 readings"),
        (LAWN * 0, [], "in different places"),
        (LAWN * 1000, [], "Cut out a part"),
        (LAWN, ["--dead-time", "19.7"], "--dead-time: .*unit"),
        (LAWN, ["--dead-time", "19.7 ms"], "19 cps at most"),
    ],
    ids=range(5),
)
def test_what_cannot_be_located_is_refused(locate, places, options, message):
    assert re.search(message, locate(places, [200] * len(places), *options))


def test_drums_are_found_with_the_strength_that_leaves_them(locate):
    drums, places = [(2.25, 1.5, 0, 30e3), (-3.25, -2.5, 0, 10e3, "Co-60")], LAWN * (1, 1, 0)
    field = simulated(*(drum(*each) for each in drums), background=200)

    result = locate(places, np.random.default_rng(0).poisson(field(*places.T)), "--height", 0)

    found = np.array([[s["x"], s["y"], s["strength"]] for s in result["sources"]])
    leaving = [9 * simulated(drum(0, 0, *each[2:]), background=0)(3, 0) for each in drums]
    assert found[:, :2] == pytest.approx(np.array([each[:2] for each in drums]), abs=0.08)
    # A drum's near side is nearer than its axis, which adds about a tenth at 1 m over 3 m.
    assert found[:, 2] == pytest.approx(leaving, rel=0.15)


FIELD = np.array([(4 * x, 5 * y, 0.0) for y in range(12) for x in range(25)])
GROUND = 3 + 7 * FIELD[:, 0] / 96 + np.sin(FIELD[:, 1] / 12)


@pytest.mark.parametrize("strength", [0, 300])
def test_ground_that_varies_is_no_source_and_hides_none(locate, strength):
    rates = GROUND + strength / ((FIELD - (30, 22.5, -1)) ** 2).sum(axis=1)

    result = locate(FIELD, np.random.default_rng(0).poisson(10 * rates) / 10, "--height", -1)

    found = [[s["x"], s["y"], s["strength"] / 30] for s in result["sources"]]
    assert np.ravel(found) == pytest.approx([30, 22.5, 10] * bool(strength), abs=1.5)
    assert any("the background is uneven" in text for text in result["warnings"])


def test_detectors_that_differ_get_their_efficiencies(gzrad, write):
    rng, kinds = np.random.default_rng(0), np.arange(len(LAWN)) % 5 == 0
    counts = rng.poisson(
        (50 + 2000 / ((LAWN - (2.2, 1.4, 0)) ** 2).sum(axis=1)) * (1 - 0.7 * kinds)
    )
    rows = "".join(
        f"{x},{y},{z},{n},{'ab'[k]}\n"
        for (x, y, z), n, k in zip(LAWN, counts, kinds.tolist(), strict=True)
    )

    _, out, _ = gzrad(
        "locate", write(f"x,y,z,cps,detector\n{rows}", "a.csv"), "--height", 0, "--json"
    )

    assert json.loads(out)["efficiencies"] == pytest.approx({"a": 1, "b": 0.3}, rel=0.06)
    assert [s["strength"] for s in json.loads(out)["sources"]] == pytest.approx([2000], rel=0.05)


@pytest.mark.parametrize("command", ["locate", "survey"])
def test_dose_rates_with_their_counts_are_corrected_for_dead_time(gzrad, write, tmp_path, command):
    true = 3000 / ((LAWN - (2.2, 1.4, -1)) ** 2).sum(axis=1)
    counts = np.random.default_rng(0).poisson(20 * 2 * true / (1 + 2 * true * 190e-6))
    rows = "".join(
        f"{x},{y},{z},{n / 40},{n},20\n" for (x, y, z), n in zip(LAWN, counts, strict=True)
    )
    path = write(f"x,y,z,usv_h,counts,duration\n{rows}", "a.csv")
    own = ["--height", -1] if command == "locate" else ["-o", tmp_path / "maps"]

    _, out, _ = gzrad(command, path, "--dead-time", "190 us", "--non-paralysable", "--json", *own)

    if command == "locate":
        assert [s["strength"] for s in json.loads(out)["sources"]] == pytest.approx(
            [3000], rel=0.03
        )
    else:
        assert json.loads(out)["max"] == pytest.approx(true.max(), rel=0.03)


def test_a_wall_s_shadow_is_not_taken_for_paralysis_and_leaves_no_source_sure(locate):
    true = 3e5 / ((LAWN - (2.2, 1.4, -0.6)) ** 2).sum(axis=1) * np.where(LAWN[:, 0] < -3, 0.003, 1)
    values = np.random.default_rng(0).poisson(true * np.exp(-true * 1e-6))

    result = locate(LAWN, values, "--dead-time", "1 us")

    (source,) = result["sources"]
    assert (source["x"], source["y"]) == pytest.approx((2.2, 1.4), abs=0.2)
    assert source["probability"] < 0.5 and "shielded" in "".join(result["warnings"])


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the IRSS runs")
def test_real_counters_find_real_sources(gzrad):
    true = {"ba": [], "c_01": [(0, 0)], "c_02": [(0.707, 0.707)], "c_04": [(2.83, 2.83)]}
    true["e_02"], single = [(1.414, 1.414), (0, 0)], []
    for path in sorted((SHARED / "real/irss").glob("*.csv")):
        found = json.loads(gzrad("locate", path, "--height", 0, "--json")[1])["sources"]
        (places,) = (each for start, each in true.items() if path.name.startswith(start))

        errors = [math.dist((s["x"], s["y"]), at) for s, at in zip(found, places, strict=True)]

        assert max(errors, default=0) < 0.3
        single += errors * (len(errors) == 1)
    assert np.median(single) <= 0.12
