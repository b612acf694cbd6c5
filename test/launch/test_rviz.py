"""The RViz file, and the transform that lets it show what is in the world's frame."""

import pytest
import yaml

import launch_files
from launch_files import SHARE, processes
from radiation_core.reading import UNITS

RVIZ = yaml.safe_load((SHARE / "config/demo.rviz").read_text())["Visualization Manager"]


def displays(topic):
    return [each for each in RVIZ["Displays"] if each.get("Topic", {}).get("Value") == topic]


@pytest.fixture
def ties(monkeypatch):
    """Return the options of each static transform that a launch file publishes."""
    monkeypatch.setattr(launch_files, "executable", lambda *names: list(names))

    def of(name, **given):
        started = [c for _, c in processes(SHARE / f"launch/{name}.launch.xml", {}, **given)]
        found = [c[2 : c.index("--ros-args")] for c in started if c[0] == "tf2_ros"]
        return [dict(zip(words[::2], words[1::2], strict=True)) for words in found]

    return of


def test_the_mask_has_costmap_colours():
    assert [each["Color Scheme"] for each in displays("/radiation/mask")] == ["costmap"]


@pytest.mark.parametrize("topic", ["estimate", "gamma", "gamma/truth"])
def test_each_cloud_has_a_display_for_either_unit(topic):
    assert {each["Channel Name"] for each in displays(f"/radiation/{topic}")} == set(UNITS)


def test_the_world_is_tied_to_the_map_on_request(ties):
    (tie,) = ties("sensors", map_frame="map", map_x="-2", map_y="0.5", map_yaw="1.5")

    frames = {"--frame-id": "world", "--child-frame-id": "map"}
    assert tie == {**frames, "--x": "-2", "--y": "0.5", "--yaw": "1.5"}
    assert ties("sensors") == ties("sensors", map_frame="map", world_frame="map") == []


@pytest.mark.parametrize("name", ["demo", "nav2_demo"])
def test_a_demo_ties_the_world_to_the_frame_of_rviz(ties, name):
    (tie,) = ties(name)

    assert tie["--child-frame-id"] == RVIZ["Global Options"]["Fixed Frame"]
