"""docs/howto/own.md, in a folder outside the checkout."""

import json
import math
import shlex
from pathlib import Path

import pytest

from manual import commands, examples
from needs import needs_gazebo
from radiation_core.resources import share_path
from radiation_missions.simulation.rooms import Room

ONE_SOURCE, SHY, DETOUR = examples("own.md", "python")
(CART,) = examples("own.md", "xml")
ESTIMATOR, MISSION, NODE, ROBOT = (shlex.split(line)[1:] for line in commands("own.md"))
# The whole of what release 28a10c4 asked of an estimator, with none of our classes as a base.
RELEASED = """
import numpy as np
from radiation_layer.estimator import Cells

class Disc:
    def __init__(self, grid, settings):
        self.grid, self.saturated = grid, np.zeros(grid.shape, bool)
        self._rates = 250 / ((grid.centres() ** 2).sum(axis=-1) + 0.04)
    def add(self, measurement):
        return True
    def cells(self):
        return Cells(np.arange(self._rates.size), self._rates.ravel(), 0 * self._rates.ravel())
    def rates(self):
        return self._rates
    def uncertainties(self):
        return 0 * self._rates
"""
FAULTY = """import time

class Raises:
    def __init__(self, briefing):
        self.seed = briefing.seed
    def step(self, observation):
        return 1 / self.seed, 0

class Hangs(Raises):
    def step(self, observation):
        time.sleep(1000)
"""
STILL = """
class Still:
    done, sources = True, [dict(x=3.3, y=3.4, strength=12_000, x_interval=(2, 4))]
    containers = [dict(id="nobody", x=0, y=0, z=0.3, yaw=0)]
    def __init__(self, briefing):
        assert briefing.area.any() and briefing.goal is None
    def step(self, observation):
        return 0, 0
"""


def straight_dose(offset):
    """Past 250 cps at 1 m, from x = -6 to 6 m at 0.4 m/s."""
    return 250 / 0.4 * 2 * math.atan(6 / offset) / offset


@pytest.fixture
def run(gzrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        status, out, err = gzrad(*words, "--workers", 1, "--json", "-o", "out")
        assert status == 0, err
        result = json.loads(out)
        return {(run["method"], run["seed"]): run for run in result["runs"]}, result, err

    return call


def test_each_example_has_under_40_lines():
    assert max(len(text.splitlines()) for text in (ONE_SOURCE, SHY, DETOUR, CART)) < 40


def test_an_estimator_takes_the_place_of_ours(run, write):
    write(ONE_SOURCE, "one_source.py")
    write(RELEASED, "released.py")

    runs = run(*ESTIMATOR)[0]
    told = run(*ESTIMATOR[:4], "--methods", "ours,oracle", "--estimator", "released:Disc")[0]

    assert runs["ours", 0]["success"] and runs["ours", 0]["dose"] < runs["unaware", 0]["dose"] / 3
    assert told["ours", 0]["dose"] == pytest.approx(told["oracle", 0]["dose"], rel=0.02)


def test_a_mission_is_one_more_method_and_an_edit_makes_new_runs_of_it_alone(run, write, tmp_path):
    write(SHY, "shy.py")
    runs, result, _ = run(*MISSION)
    write(SHY.replace("self.rate / 10", "0"), "shy.py")

    edited = run(*MISSION)[0]

    assert runs["shy:Shy", 0]["success"] and result["summary"]["shy:Shy"]["cut"] > 5
    assert edited["shy:Shy", 0]["dose"] == pytest.approx(straight_dose(math.hypot(0.1, 0.2)), 0.02)
    stored = sorted(path.name.split("_")[0] for path in tmp_path.glob("out/runs/*/*.json"))
    assert stored == ["shy.Shy", "shy.Shy", "unaware"]


def test_a_mission_that_raises_or_hangs_fails_its_run_and_not_the_batch(run, write):
    write(FAULTY, "faulty.py")
    given = "trial", "avoid", "--methods", "unaware", "--patience", "2 s"

    runs, result, err = run(*given, "--seeds", 2, "--mission", "faulty:Raises")
    hung = run(*given, "--seeds", 1, "--mission", "faulty:Hangs")[0]["faulty:Hangs", 0]

    assert "faulty.py:7: ZeroDivisionError" in runs["faulty:Raises", 0]["error"]
    assert "ZeroDivisionError" in err and runs["faulty:Raises", 1]["success"]
    assert [result["summary"]["faulty:Raises"][k] for k in ("runs", "successes")] == [2, 1]
    assert "--patience" in hung["error"] and hung["error"].endswith("faulty.py:11")
    assert not hung["success"] and hung["dose"] is None


def test_a_search_is_scored_by_the_sources_that_the_mission_lists(run, write):
    write(STILL, "still.py")
    given = "--seeds", 1, "--methods", "boustrophedon", "--area", "2 2 4 2 4 4 2 4", "--start", 2, 2

    own = run("trial", "search", *given, "--mission", "still:Still")[0]["still:Still", 0]

    assert own["success"] and own["errors"] == [pytest.approx(0.5)]
    assert own["strength_errors"] == [pytest.approx(0.2, abs=0.002)] and own["held"][0][0]


def test_a_node_joins_by_its_topics(run, write, env):
    pytest.importorskip("rclpy")
    write(DETOUR, "detour.py")

    own = run(*NODE)[0]["node", 0]

    # Each leg is 6.7 m long, and passes 2.68 m from the source, 5.37 m from its outer end.
    legs = 2 * 250 / 0.4 / 2.68 * (math.atan(5.37 / 2.68) + math.atan(1.34 / 2.68))
    assert own["success"] and own["dose"] == pytest.approx(legs, rel=0.1)


def test_a_robot_brings_its_size_and_its_detector(run, write):
    write(CART, "cart.urdf")

    runs = run(*ROBOT)[0]

    # Its origin is 0.1 m over the floor, so the detector is 0.4 m above the source.
    assert runs["unaware", 0]["dose"] == pytest.approx(straight_dose(0.4), rel=0.02)
    assert runs["ours", 0]["success"] and runs["ours", 0]["dose"] < straight_dose(0.4) / 3


@needs_gazebo
def test_a_robot_of_the_user_s_drives_on_gazebo(run, write, env):
    world = write(Room([], [(0, 1, 250)], (0, 0), (0, 0)).sdf())
    given = "--world", world, "--start", -1, 0, "--goal", 1, 0, "--methods", "unaware", "--seeds", 1
    robot = "--robot", share_path("worlds/robots/skid_steer.urdf.xacro")

    ideal, real = (
        run("trial", "avoid", *given, *robot, "--sim", sim)[0]["unaware", 0]
        for sim in ("kinematic", "gazebo")
    )

    assert real["success"]
    assert real["dose"] / real["time"] == pytest.approx(ideal["dose"] / ideal["time"], rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mission", "shy.py"], "not of the form module:Name"),
        (["--mission", "shy:Bold"], "has no class or function 'Bold'"),
        (["--estimator", "absent:Thing"], "No module named 'absent'"),
        (["--estimator", "kriging"], "unknown estimator"),
        (["--robot", "blind.urdf"], "it has no gamma detector"),
        (["--robot", "cart.urdf", "--lower", "1 uSv/h", "--upper", "9 uSv/h"], "reads cps"),
    ],
)
def test_what_cannot_enter_is_named_before_any_run(gzrad, write, monkeypatch, options, message):
    monkeypatch.chdir(write(SHY, "shy.py").parent)
    write(CART, "cart.urdf")
    write(CART[: CART.index("<gazebo")] + "</robot>", "blind.urdf")

    status, _, err = gzrad("trial", "avoid", *options, "-o", "out")

    assert status == 2 and message in err and not Path("out").exists()
