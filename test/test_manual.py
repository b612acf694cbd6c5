"""The manual's examples work as printed."""

import re
from pathlib import Path

import pytest

from gazebo_radiation import load_scene

ROOT = Path(__file__).parents[1]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_world_and_its_yaml_file_load_with_no_warning(write):
    world = write(examples("describing.md", "xml")[0])

    scene = load_scene(world, write(examples("describing.md", "yaml")[0], "radiation.yaml"))

    # The spill is 1.41 m away, and its width adds 7%. 1 MBq of Co-60 gives 0.354 µSv/h at 1 m.
    assert scene.field([2, 0, 0]) == pytest.approx(2 * 0.354 / 2 * 1.07, rel=0.05)
    assert (len(scene.detectors), scene.warnings) == (2, [])


def test_the_macro_puts_a_detector_on_a_link(write):
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="base_link"/>'

    scene = load_scene(write(f"{head}{examples('describing.md', 'xml')[1]}</robot>", "r.xacro"))

    assert scene.pose_of(scene.detectors[0])[:3, 3] == pytest.approx([0.2, 0.1, 0.3])


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []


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
