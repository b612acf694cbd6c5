"""`gzrad trial inspect`, and the inspector node on Gazebo's own pictures."""

import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nodes import node_command
from radiation_core.processes import Child
from radiation_missions.simulation.backends import missing_for_gazebo

on_gazebo = pytest.mark.skipif(bool(missing_for_gazebo()), reason=str(missing_for_gazebo()))
RECIPE = """
version: 1
scale: 0.1
start: [-1.8, 0, 0]
floor: {material: none}
legend:
  walls: {drawn: black, model: wall, height: 2, material: none}
  cylinders:
    drawn: blue
    model: cylinder
    radius: 0.15
    height: 1.2
    material: none
    id_prefix: UF
    plate: end
    pose: [0, 0, 0, 0, 0, 3.1416]
    source: {rate_at_1m: 2000 cps}
"""


@pytest.fixture
def built(gzrad, write, tmp_path):
    """Two cylinders, at y = ±0.25, with their backs to the wall of a small room."""
    from PIL import Image

    plan = Image.new("RGB", (50, 40))
    plan.paste("white", (1, 1, 49, 39))
    for row in (17, 22):
        plan.putpixel((42, row), (0, 0, 255))
    plan.save(tmp_path / "plan.png")
    status, _, err = gzrad(
        "world", "build", tmp_path / "plan.png", write(RECIPE, "r.yaml"), "-o", tmp_path / "w"
    )
    assert status == 0, err
    return tmp_path / "w"


def test_a_twin_that_ageing_adds_has_a_plate_of_its_own(gzrad, built, write, tmp_path):
    import cv2
    import numpy as np

    from radiation_missions.missions.inspection.plate_finder import read_code
    from world_builder import read_site
    from world_builder.recipe.plates import plates_of

    gzrad(
        "world",
        "age",
        built,
        write("version: 1\nadd: {chance: 100%}", "a.yaml"),
        "-o",
        tmp_path / "a",
    )

    site, read = read_site(tmp_path / "a"), {}
    for plate in plates_of(site):
        image = cv2.imdecode(np.frombuffer(site.files[plate.texture], "u1"), cv2.IMREAD_COLOR)
        read[plate.item.id] = read_code(
            image, np.array([[11, 11], [227, 11], [227, 227], [11, 227]])
        )
    assert len(read) > 2 and list(read) == list(read.values())


def test_the_paper_s_field_is_inspected_twice(gzrad, tmp_path):
    _, out, _ = gzrad("trial", "inspect", "--seeds", 1, "--first-seed", 7, "-o", tmp_path, "--json")

    result = json.loads(out)
    figures = result["summary"]["ours"]
    assert result["runs"][0]["success"] and figures["recorded"] == figures["placed"] == [8, 8]
    assert figures["changes"]["missing"] == [2, 2, 0]
    assert "no longer at" in (tmp_path / "seed_7/report.html").read_text()


@on_gazebo
def test_a_world_of_the_user_s_is_inspected_on_gazebo(gzrad, built, tmp_path, env):
    options = "--sim", "gazebo", "--seeds", 1, "--world", built, "-o", tmp_path / "out", "--json"

    _, out, err = gzrad("trial", "inspect", *options)

    assert json.loads(out)["runs"][0]["success"], err
    exported = json.loads((tmp_path / "out/seed_0/inventory.json").read_text())
    (visit,) = exported["visits"]
    assert not any("lift" in text for text in exported["warnings"])
    rows = {c["id"]: [c["x"], c["y"], c["z"], c["strength"] / 2000] for c in visit["containers"]}
    assert rows["UF0001"] == pytest.approx([1.75, 0.25, 0.15, 1], abs=0.08)
    assert rows["UF0002"] == pytest.approx([1.75, -0.25, 0.15, 1], abs=0.08)


@on_gazebo
def test_the_node_finds_the_containers_on_a_given_map_and_shows_them(built, env, tmp_path):
    from nav_msgs.msg import OccupancyGrid
    from visualization_msgs.msg import MarkerArray

    from radiation_core.ros import qos
    from radiation_core.ros.grids import grid_to_message
    from radiation_missions.simulation.ros.lockstep import join_ros
    from radiation_missions.simulation.ros.processes import start_processes
    from radiation_missions.trials.inspect.scenarios import InspectTrial, scenario_of
    from world_builder import read_site

    scenario, shown = scenario_of(InspectTrial(), read_site(built), tmp_path / "run"), []
    settings = "use_map:=true", f"inventory:={tmp_path / 'i.db'}"
    command = node_command("radiation_missions.ros.inspector", *settings)

    def places():
        bodies, labels = (shown[-1].markers[first::2] if shown else [] for first in (1, 2))
        return {text.text: body.pose.position.y for body, text in zip(bodies, labels, strict=True)}

    with contextlib.ExitStack() as running:
        stack = running.enter_context(start_processes(scenario, None, 0, env))
        stack.children.append(running.enter_context(Child("inspector", command, env)))
        ros = running.enter_context(join_ros(env, stack.check))
        ros.node.create_subscription(MarkerArray, "radiation/containers", shown.append, qos.LATCHED)
        ros.node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
            grid_to_message(scenario.grid, scenario.occupancy, "map", 0.0)
        )
        ros.wait("the node", lambda: ros.node.count_publishers("radiation/containers"))
        stack.client.set_pace(1.5, 0.01)
        stack.client.play()
        ros.wait("both plates", lambda: {"UF0001", "UF0002"} <= places().keys(), 200)

    assert (places()["UF0001"], places()["UF0002"]) == pytest.approx((0.25, -0.25), abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--world", "feild"], "Did you mean 'field'"),
        (["--later", "x"], "--later: it needs a folder"),
        (["--start", 0, 3.1], "start"),
        (["--area", "0 0 1 1 1 0 0 1"], "crosses itself"),
        (["--finder", "none.onnx"], "none.onnx: "),
    ],
)
def test_bad_options_are_refused(gzrad, tmp_path, options, message):
    status, _, err = gzrad("trial", "inspect", "--seeds", 1, "-o", tmp_path, *options)

    assert status == 2 and message in err


def test_runs_are_not_reused_after_a_finder_s_module_is_edited(write, tmp_path, monkeypatch):
    from radiation_missions.trials.inspect.scenarios import InspectTrial
    from radiation_missions.trials.store import RunStore

    monkeypatch.syspath_prepend(write("def find(image): return []", "own_finder.py").parent)
    trial = InspectTrial(finder="own_finder:find")
    before, again = (RunStore(tmp_path, trial, dict).folder for _ in range(2))

    write("def find(image): return [[[0, 0], [9, 0], [9, 9], [0, 9]]]", "own_finder.py")

    assert before == again != RunStore(tmp_path, trial, dict).folder


def test_runs_are_not_reused_after_a_shipped_world_is_edited(tmp_path):
    root, copy = Path(__file__).parents[3], tmp_path / "copy"
    for name in ("radiation_core", "radiation_missions", "worlds", "config"):
        shutil.copytree(root / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(root / "package.xml", copy)
    code = (
        "from pathlib import Path; from radiation_missions.trials import store; "
        "from radiation_missions.trials.avoid.trial import AvoidTrial; "
        "print(store.RunStore(Path(), AvoidTrial('avoid', world='arena'), dict).folder)"
    )

    def folder():
        return subprocess.check_output([sys.executable, "-c", code], cwd=copy)

    before, again = folder(), folder()
    with open(copy / "worlds/recipes/arena.yaml", "a") as recipe:
        recipe.write("date: 2040-01-01\n")

    assert before == again != folder()
