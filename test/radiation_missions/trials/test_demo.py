import base64
import dataclasses
import json
import math
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

from needs import needs_gazebo
from radiation_missions.simulation.worlds import demo_room, demo_scenario
from radiation_missions.trials.demo.comparison import LAYER, cross

NO_TRANSPORT = "--transport", "off"


def room_with_buildup():
    return dataclasses.replace(demo_room(), transport=False)


@pytest.fixture(scope="module")
def unaware():
    return cross(room_with_buildup(), "kinematic", 0, aware=False)[0]


class Demo:
    """`gzrad demo` as a user runs it. All that it starts inherits a mark, by which it is found."""

    def __init__(self, folder, options):
        self.mark = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [sys.executable, "-m", "radiation_core.cli.main", "demo", "--json", *options],
            cwd=folder,
            env=os.environ | {"DEMO_TEST_MARK": self.mark},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def processes(self):
        found = psutil.process_iter(["environ", "cmdline"])
        return [p for p in found if (p.info["environ"] or {}).get("DEMO_TEST_MARK") == self.mark]

    def wait_for_node(self, module):
        """Return a node's process, once the robot is spawned and the demo has joined ROS."""
        deadline = time.monotonic() + 120
        while not any(s.laddr for s in psutil.Process(self.process.pid).net_connections("udp")):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        return next(p for p in self.processes() if module in p.info["cmdline"])

    def finish(self):
        out, err = self.process.communicate(timeout=400)
        return self.process.returncode, out, err


@pytest.fixture
def demo(tmp_path, request):
    started = Demo(tmp_path, getattr(request, "param", NO_TRANSPORT))
    yield started
    started.process.terminate()
    started.process.wait(60)


def test_the_kinematic_demo_cuts_the_dose_to_a_third_and_writes_one_whole_page(gzrad, tmp_path):
    status, out, _ = gzrad("demo", "--sim", "kinematic", "--json", "-o", tmp_path / "new")

    result = json.loads(out)
    assert (status, result["sim"]) == (0, "kinematic")
    assert result["reached_goal"] and not result["collided"]
    assert result["dose_aware"] <= result["dose_unaware"] / 3
    page = Path(result["report"]).read_text(encoding="utf-8")
    assert result["dose_unit"] == "µSv"
    cells = re.search(r"Dose \(µSv\)</t.>\s*<td>(.*?)</td>\s*<td>(.*?)</td>", page).groups()
    doses = [result["dose_unaware"], result["dose_aware"]]
    assert [float(cell) for cell in cells] == pytest.approx(doses, rel=0.005)
    assert base64.b64encode(Path(result["picture"]).read_bytes()).decode() in page
    assert "://" not in page


def test_the_unaware_dose_is_mostly_that_of_a_straight_pass_over_the_caesium(unaware):
    at_one_metre, speed = 0.27 * 92.7, 0.4  # 92.7 µSv/h for each GBq
    _, aside, height = min((reading.position for reading in unaware.truth), key=lambda p: abs(p[0]))
    miss = math.hypot(aside, height - 0.1)
    bare = at_one_metre / 3600 * 2 * math.atan(6 / miss) / (miss * speed)

    assert 0.97 * bare < unaware.dose < 1.05 * bare


def test_the_demo_s_thresholds_keep_the_paper_s_ratios():
    scene, thresholds = demo_room().scene(), LAYER.thresholds()
    (bare,) = (
        p.value
        for p in scene.explain([0, 0, 1.1], transport=False)
        if "lost_source" in p.source.name
    )

    ratios = [thresholds.lower / bare, thresholds.upper / bare]
    assert ratios == pytest.approx([10 / 250, 50 / 250], rel=0.01)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_seeds_cut_the_dose_to_a_third_too(seed, unaware):
    run, _ = cross(room_with_buildup(), "kinematic", seed, aware=True)

    assert run.reached_goal and not run.collided
    assert run.dose <= unaware.dose / 3


@pytest.mark.parametrize("world", ["arena", "plant_room", "outdoor"])
def test_the_demo_crosses_a_built_world(world, gzrad, tmp_path):
    status, out, err = gzrad(
        "demo", "--sim", "kinematic", "--world", world, *NO_TRANSPORT, "--json", "-o", tmp_path
    )

    result = json.loads(out)
    assert (status, err) == (0, "")
    assert result["reached_goal"] and not result["collided"]
    assert result["dose_unit"] == ("counts" if world == "plant_room" else "µSv")
    assert world == "arena" or result["dose_aware"] < result["dose_unaware"]  # It has no room.


@needs_gazebo
def test_the_rover_crosses_the_outdoor_site_on_gazebo_as_it_does_in_theory(env):
    with demo_scenario("outdoor") as whole:
        scenario = dataclasses.replace(whole, goal=(-8.0, 0.0), transport=False)
        plain = dataclasses.replace(LAYER, estimator="interpolation")
        live, exact = (cross(scenario, sim, 0, False, plain)[0] for sim in ("gazebo", "kinematic"))

    assert live.reached_goal and live.time == pytest.approx(exact.time, abs=2)
    assert live.truth[-1].position == pytest.approx(exact.truth[-1].position, abs=0.15)


def test_an_unknown_world_is_named(gzrad):
    assert "Did you mean 'arena'" in gzrad("demo", "--world", "arenas")[2]


def test_an_output_that_is_not_a_folder_is_refused_before_the_robot_sets_off(gzrad, tmp_path):
    (tmp_path / "notes").write_text("mine")

    status, _, err = gzrad("demo", "-o", tmp_path / "notes" / "demo")

    assert status == 2
    assert f"{tmp_path / 'notes'}: this is not a folder" in err


def test_with_no_gazebo_the_demo_says_what_is_missing(gzrad, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    status, _, err = gzrad("demo", "--sim", "gazebo", "-o", tmp_path)

    assert status == 1
    assert "cannot run on Gazebo" in err


@needs_gazebo
@pytest.mark.parametrize("demo", [()], ids=["defaults"], indirect=True)
def test_the_demo_on_gazebo_cuts_the_dose_to_a_third_and_leaves_no_process(demo):
    status, out, err = demo.finish()

    unaware = cross(demo_room(), "kinematic", 0, aware=False)[0]
    assert status == 0, err
    result = json.loads(out)
    assert result["sim"] == "gazebo"
    assert result["reached_goal"] and not result["collided"]
    assert result["dose_aware"] <= result["dose_unaware"] / 3
    # The detector passes 0.22 m from the source, where a centimetre to the side is 2% of the dose.
    assert result["dose_unaware"] == pytest.approx(unaware.dose, rel=0.05)
    assert demo.processes() == []


@needs_gazebo
@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("radiation_layer", "radiation_layer.ros.node"),
        ("radiation_sensors", "gazebo_radiation.ros.node"),
    ],
)
def test_a_node_that_dies_is_named_and_no_process_is_left(demo, tmp_path, name, module):
    demo.wait_for_node(module).kill()

    status, out, err = demo.finish()

    assert (status, out) == (1, "")
    assert f"error: {name} died (signal 9)" in err
    assert demo.processes() == []
    assert list(tmp_path.iterdir()) == []


@needs_gazebo
def test_ctrl_c_leaves_no_process(demo):
    demo.wait_for_node("radiation_missions.ros.bridge")
    assert len(demo.processes()) >= 5

    demo.process.send_signal(signal.SIGINT)

    status, _, err = demo.finish()
    assert (status, err.strip()) == (130, "interrupted")
    assert demo.processes() == []
