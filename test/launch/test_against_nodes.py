"""What the launch files name exists in the nodes, whose parameters are described and bounded."""

import contextlib
import importlib
import itertools
import re
import subprocess
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

pytest.importorskip("rclpy")

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

import launch_files
from launch_files import EXECUTABLES, SHARE, executable, processes
from manual import text_of
from radiation_core.errors import InputError, RunError
from radiation_core.ros.poses import TFMessage
from radiation_missions.simulation.worlds import WORLDS

FILES = sorted((SHARE / "launch").glob("*.launch.xml"))
NODES = sorted(EXECUTABLES.keys() - {"gzrad"})
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)


class Interface(NamedTuple):
    defaults: dict
    descriptors: dict
    topics: set


@pytest.fixture(scope="module")
def interfaces(tmp_path_factory):
    """What each real node declares. One that lacks its input stops after its declarations."""
    settings = [
        "radiation_layer:autosave_file:=none",
        "radiation_retreat:budget:=5 uSv",
        f"radiation_inspector:inventory:={tmp_path_factory.mktemp('nodes') / 'inventory.db'}",
    ]
    arguments = ["--ros-args", *(word for setting in settings for word in ("-p", setting))]
    found = {}
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    for name in NODES:
        members = vars(importlib.import_module(EXECUTABLES[name])).values()
        (kind,) = (m for m in members if isinstance(m, type) and Node in m.__bases__)
        node, destroy = kind.__new__(kind), Node.destroy_node
        with contextlib.suppress(InputError, RunError), pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", "")  # so that the demo's stage finds no Gazebo to start
            node.__init__()
            destroy = kind.destroy_node
        assert node.get_name() == name
        defaults = {key: p.value for key, p in node.get_parameters_by_prefix("").items()}
        descriptors = {key: node.describe_parameter(key) for key in defaults}
        topics = {end.topic_name for end in (*node.subscriptions, *node.publishers)}
        found[name] = Interface(defaults, descriptors, topics)
        destroy(node)
    rclpy.shutdown()
    return found


@pytest.fixture
def launched(monkeypatch):
    """Return the package, executable and arguments of each node, installed or not."""
    monkeypatch.setattr(launch_files, "executable", lambda *names: list(names))
    return lambda path, **given: [c for _, c in processes(path, {}, **given) if "--ros-args" in c]


def variants(path):
    """Yield a file's defaults, then each other choice, switch and a namespace, one at a time."""
    yield {}
    for argument in ElementTree.parse(path).findall("arg"):
        name = argument.get("name")
        others = [choice.get("value") for choice in argument]
        others += {"true": ["false"], "false": ["true"]}.get(argument.get("default"), [])
        yield from ({name: value} for value in others + ["r1"] * (name == "namespace"))


def as_ros_reads(name, arguments):
    """Return the parameters that ROS gives to a node with these arguments."""
    node = Node(
        name,
        cli_args=arguments,
        start_parameter_services=False,
        automatically_declare_parameters_from_overrides=True,
    )
    values = {key: p.value for key, p in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    return values


@pytest.mark.parametrize("name", NODES)
def test_every_parameter_is_described_and_every_number_has_a_range(interfaces, name):
    defaults, descriptors, _ = interfaces[name]
    own = defaults.keys() - {"use_sim_time", "start_type_description_service"}

    assert own
    for key in own:
        about = descriptors[key]
        assert len(about.description.split()) >= 3 and ".md" not in about.description, key
        if type(defaults[key]) in (int, float):
            assert about.integer_range or about.floating_point_range or about.additional_constraints


@each_file
def test_nodes_take_the_parameters_and_topics_that_a_file_gives(interfaces, ros, launched, path):
    commands = {tuple(c) for given in variants(path) for c in launched(path, **given)}
    ours = [command[1:] for command in commands if command[0] == "gazebo_radiation"]

    assert ours
    for name, *arguments in ours:
        defaults, _, topics = interfaces[name]
        values = as_ros_reads(name, arguments)
        assert {key: type(v) for key, v in values.items()} == {
            key: type(defaults[key]) for key in values
        }
        assert "--params-file" not in arguments or "upper_threshold" in values
        rules = [rule for flag, rule in itertools.pairwise(arguments) if flag == "-r"]
        remapped = {"/" + rule.split(":=")[0].lstrip("/") for rule in rules if rule[:2] != "__"}
        assert remapped <= topics | (set() if TFMessage else {"/tf", "/tf_static"})


@each_file
def test_a_file_names_only_shipped_files_and_declared_packages(launched, path):
    declared = {key.text for key in ElementTree.parse(SHARE / "package.xml").findall("exec_depend")}
    commands = [command for given in variants(path) for command in launched(path, **given)]

    assert {command[0] for command in commands} <= declared | {"gazebo_radiation"}
    files = {word.partition(f"{SHARE}/")[2] for command in commands for word in command}
    assert [file for file in files if not (SHARE / file).exists()] == []


@each_file
def test_every_argument_is_described_used_and_in_the_manual(path):
    manual = text_of("nodes.md")
    used = re.findall(r"\$\(var (\w+)\)", path.read_text(encoding="utf-8"))

    assert path.name in manual
    for argument in ElementTree.parse(path).findall("arg"):
        name = argument.get("name")
        assert argument.get("description") and name in used and f"`{name}`" in manual, name


@pytest.mark.parametrize("name", ["demo", "nav2_demo"])
def test_a_demo_offers_every_shipped_world(name):
    choices = ElementTree.parse(SHARE / f"launch/{name}.launch.xml").find("arg[@name='world']")

    assert {choice.get("value") for choice in choices} == set(WORLDS)


@pytest.mark.parametrize(
    ("namespace", "mask"),
    [("", "/radiation/mask"), ("r1", "/r1/radiation/mask"), ("/a/b", "/a/b/radiation/mask")],
)
def test_nav2_is_told_the_masks_absolute_name(launched, namespace, mask):
    _, server, _ = launched(SHARE / "launch/nav2_layer.launch.xml", namespace=namespace)

    assert f"mask_topic:={mask}" in server


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "speed:=11"], "parameter speed: 11 is not from 0.01 to 10"),
        (["-p", "spacing:=-0.5"], "parameter spacing: -0.5 is not 0 or more"),
        (["-p", "origin_latitude:=91.0"], "origin_latitude: 91 is not from -90 to 90"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
        (["speed"], "ROS does not know ['speed']"),
    ],
)
def test_a_bad_argument_ends_a_node_with_one_error(env, arguments, message):
    command = [*executable("gazebo_radiation", "radiation_tracker"), "--ros-args", *arguments]

    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert message in done.stderr.splitlines()[-1]
