import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from needs import needs_gazebo
from radiation_core.errors import InputError
from radiation_missions.simulation.rooms import Room, random_room
from radiation_missions.trials.avoid.report import summarise
from radiation_missions.trials.avoid.running import run_job
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.runs import Job
from radiation_missions.trials.store import read_outcome

CORNERS = [(-4, -3), (4, -3), (4, 3), (-4, 3)]
# Two rooms with a doorway between them, and a source on the straight way to it.
FLAT = Room(
    [*zip(CORNERS, CORNERS[1:] + CORNERS[:1], strict=True), ((2, -3), (2, 1))],
    [(-0.5, 0.0, 300.0)],
    (-3.0, -2.0),
    (3.0, -2.0),
)


@pytest.fixture
def trial(gzrad, tmp_path):
    def run(*arguments):
        options = "--transport", "off", "--workers", 1, "--json", "-o", tmp_path
        status, out, err = gzrad("trial", *arguments, *options)
        assert status == 0, err
        return json.loads(out)

    return run


def doses(result):
    return {method: figures["dose"] for method, figures in result["summary"].items()}


def test_on_open_ground_ours_avoids_a_source_that_the_paper_s_method_drives_over(trial):
    like_navfn = "--neutral-cost", 50, "--ceiling", "150 cps"  # So deaf a planner needs a low one.
    result = trial("avoid", "--seeds", 2, "--mount", "centred", *like_navfn)

    dose = doses(result)
    straight = 250 / 0.4 * 2 * math.atan(6 / 0.2) / 0.2
    assert dose["unaware"] == pytest.approx(straight, rel=0.02)
    assert dose["oracle"] < dose["ours"] < dose["unaware"] / 8 < dose["paper"]
    assert all(run["success"] for run in result["runs"]) and len(result["runs"]) == 8
    assert "Times less than unaware" in Path(result["report"]).read_text(encoding="utf-8")


def test_with_an_earlier_survey_the_paper_s_method_is_as_good_as_knowing_the_field(trial):
    dose = doses(trial("avoid", "--seeds", 1, "--field", "known", "--methods", "paper,oracle"))

    assert dose["paper"] == pytest.approx(dose["oracle"], rel=0.2)


def test_exploring_a_user_s_world_maps_it_all_and_ours_takes_less(trial, write):
    options = ["--world", write(FLAT.sdf()), "--start", -3, -2, "--methods", "unaware,ours"]

    result = trial("explore", "--seeds", 1, *options)

    assert all(run["success"] and run["coverage"] > 0.95 for run in result["runs"])
    assert doses(result)["ours"] < doses(result)["unaware"] / 1.5


@needs_gazebo
def test_gazebo_s_lidar_explores_as_the_kinematic_one_does(write, env):
    common = {"world": write(FLAT.sdf()), "start": (-3.0, 2.0)}

    live, exact = (
        run_job(AvoidTrial("explore", sim, **common), Job(0, "paper"))
        for sim in ("gazebo", "kinematic")
    )

    assert live.success and live.coverage > 0.88  # An aware robot may leave the rest unseen.
    assert exact.length / 2 < live.length < 2 * exact.length


@needs_gazebo
def test_on_gazebo_the_layer_node_starts_from_an_earlier_survey(write, env):
    common = {"world": write(FLAT.sdf()), "start": FLAT.start, "goal": FLAT.goal, "field": "known"}

    live, exact = (
        run_job(AvoidTrial("avoid", sim, upper="250 cps", **common), Job(0, "paper"))
        for sim in ("gazebo", "kinematic")
    )

    assert live.success
    assert live.dose == pytest.approx(exact.dose, rel=0.1)


def test_a_world_of_nuclides_is_scored_in_microsieverts(trial):
    world = Path(__file__).parents[3] / "worlds/demo.sdf"
    options = ["--world", world, "--lower", "1 uSv/h", "--upper", "5 uSv/h", "--seeds", 1]

    result = trial("avoid", *options, "--methods", "unaware")

    # 25 µSv/h at 1 m, passed at 0.4 m/s and a distance of hypot(0.1, 0.2) m
    assert result["dose_unit"] == "µSv"
    assert doses(result)["unaware"] == pytest.approx(25 / 3600 * math.pi / 0.224 / 0.4, rel=0.12)


def test_finished_runs_are_kept_but_never_mixed_with_those_of_another_world(trial, write, tmp_path):
    options = ["avoid", "--methods", "unaware", "--start", -3, -2, "--goal", -3, 2]
    options += ["--world", write(FLAT.sdf())]
    first = trial(*options, "--seeds", 1)
    (stored,) = tmp_path.glob("runs/*/*.json")
    written = stored.stat().st_ino

    more = trial(*options, "--seeds", 2)
    write(FLAT.sdf().replace("300.0 cps", "600.0 cps"))
    doubled = trial(*options, "--seeds", 1)

    assert stored.stat().st_ino == written and more["runs"][:1] == first["runs"]
    assert doses(doubled)["unaware"] == pytest.approx(2 * doses(first)["unaware"])


def test_a_shipped_world_brings_its_errand_and_thresholds(trial, gzrad, tmp_path):
    options = "--sim", "kinematic", "--transport", "off", "-o", tmp_path / "demo", "--json"
    demo = json.loads(gzrad("demo", *options)[1])

    result = trial("avoid", "--world", "demo", "--methods", "unaware", "--seeds", 1)

    assert result["dose_unit"] == "µSv" and result["runs"][0]["success"]
    assert doses(result)["unaware"] == pytest.approx(demo["dose_unaware"], rel=0.02)


def test_exploring_is_refused_on_hills_alone(trial, gzrad, tmp_path):
    status, _, err = gzrad("trial", "explore", "--world", "outdoor", "-o", tmp_path)

    assert status == 2 and "needs a level floor" in err
    assert trial("explore", "--world", "arena", "--methods", "unaware", "--seeds", 1)["runs"]


def test_a_stored_run_of_version_1_opens_and_a_damaged_one_is_named(write):
    sample = Path(__file__).parent / "data/run_v1.json"

    assert read_outcome(sample, AvoidOutcome).rates == [6.0, 7.5]
    with pytest.raises(InputError, match=r"cut\.json: this is not a run"):
        read_outcome(write(sample.read_text()[:50], "cut.json"), AvoidOutcome)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "our"], "Did you mean 'ours'"),
        (["--upper", "50"], "--upper: "),
        (["--upper", "5 cps"], "--upper: '5 cps' is not above --lower"),
        (["--lower", "1 uSv/h", "--upper", "5 uSv/h"], "reads in the unit of --lower"),
        (["--neutral-cost", "0"], "--neutral-cost: "),
        (["--goal", "30", "0"], "--goal: (30, 0) is outside"),
        (["--rooms", "--start", "-9.9", "0"], "--start: (-9.9, 0) leaves the robot no room"),
        (["--start", "nan", "0"], "--start: it needs two finite"),
        (["--world", "missing.sdf"], "missing.sdf"),
        (["--world", "arena", "--upper", "2 uSv/h"], "'2 uSv/h' is not above --lower"),
    ],
)
def test_a_bad_option_is_named_before_anything_runs(gzrad, tmp_path, options, message):
    status, _, err = gzrad("trial", "avoid", *options, "-o", tmp_path)

    assert status == 2 and message in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(4))
def test_a_random_room_is_closed_and_all_of_one_piece(seed):
    with staged(AvoidTrial("avoid", rooms=True), seed) as scenario:
        clear = ndimage.distance_transform_edt(scenario.occupancy == 0) * 0.05 > 0.9

    assert ndimage.label(clear)[1] == 1
    assert not (clear[0].any() or clear[-1].any() or clear[:, 0].any() or clear[:, -1].any())
    assert 1 <= len(random_room(seed).sources) <= 5


def test_methods_are_compared_seed_by_seed():
    def runs(method, values):
        return [
            AvoidOutcome(s, method, d < 50, d, 1, 1, False, None, [], [])
            for s, d in enumerate(values)
        ]

    ours = summarise(runs("unaware", [10, 20, 30, 40, 0]) + runs("ours", [1, 5, 60, 20, 0]))["ours"]

    assert (ours["dose"], ours["cut"]) == (5, np.median([10, 4, 0.5, 2]))
    assert (ours["no_worse"], ours["worst"], ours["successes"]) == (4, 2, 4)
    assert ours["dose_interval"] == [0, 60]
