"""What the Nav2 demo hands to each release of Nav2, against what that release's source demands."""

import itertools
from xml.etree import ElementTree

import pytest
import yaml

import launch_files
from launch_files import SHARE, processes

RELEASES = ["humble", "jazzy", "kilted", "lyrical"]


def flatten(tree, prefix=""):
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@pytest.fixture
def parameters(monkeypatch):
    """Return the parameters that the demo gives to one of Nav2's servers. The last given wins."""
    monkeypatch.setattr(launch_files, "executable", lambda *names: list(names))

    def of(server, release, **given):
        launch, values = SHARE / "launch/nav2_demo.launch.xml", {}
        command = dict(processes(launch, {"ROS_DISTRO": release}, **given))[server]
        for flag, word in itertools.pairwise(command):
            if flag == "--params-file":
                with open(word) as file:
                    nodes = yaml.safe_load(file)
                values.update(flatten(nodes.get(server, {}).get("ros__parameters", {})))
            elif flag == "-p":
                name, value = word.split(":=")
                values[name] = yaml.safe_load(value)
        return values

    return of


@pytest.mark.parametrize("release", RELEASES)
def test_plugins_have_a_slash_in_their_names_on_humble_only(parameters, release):
    mark = "/" if release == "humble" else "::"
    behaviours = parameters("behavior_server", release)

    navfn = parameters("planner_server", release, planner="navfn")["GridBased.plugin"]
    smac = parameters("planner_server", release, planner="smac_2d")["GridBased.plugin"]

    assert navfn == f"nav2_navfn_planner{mark}NavfnPlanner"
    assert smac == f"nav2_smac_planner{mark}SmacPlanner2D"
    for name in behaviours["behavior_plugins"]:
        assert behaviours[f"{name}.plugin"].startswith(f"nav2_behaviors{mark}")


@pytest.mark.parametrize("release", RELEASES)
def test_the_tree_is_in_the_format_of_the_release(parameters, release):
    tree = ElementTree.parse(parameters("bt_navigator", release)["default_nav_to_pose_bt_xml"])

    has_error_codes = tree.find(".//*[@error_code_id]") is not None

    expected = (None, False) if release == "humble" else ("4", True)
    assert (tree.getroot().get("BTCPP_format"), has_error_codes) == expected


def test_humbles_tree_has_the_nodes_of_the_other():
    trees = [SHARE / "config/nav2" / folder / "replan_5hz.xml" for folder in (".", "humble")]

    new, old = ([node.tag for node in ElementTree.parse(tree).iter()] for tree in trees)

    assert old == new


@pytest.mark.parametrize("release", ["kilted", "lyrical"])
def test_nothing_that_changed_with_kilted_is_relied_on(parameters, release):
    assert "error_code_names" not in parameters("bt_navigator", release)  # It throws on that.
    for server in ("controller_server", "behavior_server"):
        assert parameters(server, release)["enable_stamped_cmd_vel"] is False
