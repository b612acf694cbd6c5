"""The manual's examples work as printed."""

import json
import re
import runpy
import shlex
from importlib.metadata import entry_points

import click
import pytest

from gazebo_radiation import load_scene
from manual import PAGES, ROOT, commands, examples
from radiation_core.cli import main
from radiation_missions.robot.records import Observation, Pose2D

LINES = [(page.name, line) for page in PAGES for line in commands(page.name)]


def arguments(line):
    """Return what a line hands to gzrad, or None if it is no such line."""
    if not (match := re.match(r"(gzrad|\./run(?! exec| test| docs)) (.*)", line)):
        return None
    return shlex.split(match[2], comments=True)


@pytest.mark.parametrize(("page", "line"), [pair for pair in LINES if arguments(pair[1])])
def test_a_printed_command_has_only_options_that_exist(page, line):
    command, words = main.gzrad, arguments(line)
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))

    with command.make_context("gzrad", words) as context:
        assert context.args == []


def test_the_scripts_nodes_and_launch_files_that_are_named_exist():
    text = "\n".join(page.read_text() for page in PAGES)
    programs = entry_points(group="console_scripts").names

    assert set(re.findall(r"ros2 run gazebo_radiation (\w+)", text)) <= programs
    paths = re.findall(r"(?<![\w/])(?:benchmarks|worlds|config|test)/[\w/]+(?:\.\w+)+", text)
    paths += [f"launch/{name}" for name in re.findall(r"\w+\.launch\.xml", text)]
    absent = {path for path in paths if not (ROOT / path.replace("NAME", "demo")).exists()}
    assert absent == {"config/lancaster.yaml"}  # That is Manchester's.


def test_the_readme_s_offline_commands_run(gzrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "worlds").symlink_to(ROOT / "worlds")
    rows = [(x / 2, y / 2) for x in range(-8, 9) for y in range(-8, 9)]
    walk = "".join(f"{x},{y},1,{round(20 + 900 / (x * x + y * y + 1))}\n" for x, y in rows)
    (tmp_path / "walk.csv").write_text(f"x,y,z,cps\n{walk}")
    lines = [words for page, line in LINES if page == "README.md" and (words := arguments(line))]
    offline = [words for words in lines if words[0] not in ("demo", "trial", "import-legacy")]
    offline = [words for words in offline if not {"store", "drum.n42"} & set(words)]  # a user's own
    offline = [words + ["--transport", "off"] * (words[0] in ("map", "route")) for words in offline]

    results = {words[0]: gzrad(*words, "--json") for words in offline}

    assert {name: err for name, (status, _, err) in results.items() if status} == {}
    assert json.loads(results["locate"][1])["sources"][0]["x"] == pytest.approx(0, abs=0.1)


def test_the_scene_s_example_prints_what_it_says(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)

    exec(examples("python.md", "python")[0], {})

    assert capsys.readouterr().out.split() == ["[1000.", "250.]"]


def test_the_layer_s_example_prints_what_it_says(capsys):
    exec(examples("layer.md", "python")[0], {})

    assert capsys.readouterr().out.endswith(" 33\n")


def test_the_kernel_s_example_gives_what_it_says():
    names = {}

    exec(examples("kernel.md", "python")[0], names)

    assert names["found"].weighted([8.9, 18.0]) == pytest.approx([0.3 * 8.9 + 0.2 * 18])


def test_the_tracking_example_sets_off_along_its_path():
    names = {}

    exec(examples("tracking.md", "python")[0], names)

    commands = [names["mission"].step(Observation(time, Pose2D(0, 0))) for time in (0.0, 0.5)]
    assert commands[1].speed > 0.25  # It speeds up by 0.5 m/s², and is behind.


def test_the_pages_on_worlds_build_and_age_the_shipped_recipes(gzrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "worlds").symlink_to(ROOT / "worlds")
    pages = "worlds.md", "cad.md", "terrain.md", "ageing.md"
    lines = [arguments(line) for page in pages for name, line in LINES if name == page]

    results = [gzrad(*words, "--json") for words in lines if words and "dem.tif" not in words]

    assert [err for status, _, err in results if status] == []
    assert len(results) >= 5 and all(json.loads(out)["models"] for _, out, _ in results)


def test_the_world_and_its_yaml_file_load_with_no_warning(write):
    world = write(examples("describing.md", "xml")[0])

    scene = load_scene(world, write(examples("describing.md", "yaml")[0], "radiation.yaml"))

    # The spill is 1.41 m away, and its width adds 7%. 1 MBq of Co-60 gives 0.354 µSv/h at 1 m.
    assert scene.field([2, 0, 0], transport=False) == pytest.approx(2 * 0.354 / 2 * 1.07, rel=0.05)
    assert (len(scene.detectors), scene.warnings) == (2, [])


def test_the_macro_puts_a_detector_on_a_link(write):
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="base_link"/>'

    scene = load_scene(write(f"{head}{examples('describing.md', 'xml')[2]}</robot>", "r.xacro"))

    assert scene.pose_of(scene.detectors[0])[:3, 3] == pytest.approx([0.2, 0.1, 0.3])


def test_the_readme_s_links_lead_to_files():  # MkDocs checks those of the other pages.
    for file in re.findall(r"\]\((?!http)([^)#]+)", PAGES[0].read_text()):
        assert (ROOT / file).exists(), file


def test_the_generated_reference_is_up_to_date():
    pytest.importorskip("rclpy")

    for path, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run ./run docs"


def test_the_learning_example_runs_an_episode():
    pytest.importorskip("gymnasium")
    names = {}

    exec(examples("search.md", "python")[0], names)

    assert names["ended"] and names["info"]["dose"] > 0


def test_the_terrain_recipe_builds(write):
    from world_builder import build_terrain

    points = write("".join(f"{x} {y} 0\n" for x in range(50) for y in range(41)), "flat.xyz")

    site = build_terrain(points, write(examples("terrain.md", "yaml")[0], "r.yaml")).site

    assert (len(site.items), len(site.sources)) == (1 + 29 + 20, 1 + 1)  # on 0.196 hectares
