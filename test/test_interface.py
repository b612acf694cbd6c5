"""What programs may rely on. A line of interface.txt may be added, but never changed or removed."""

import importlib
import inspect
from importlib.metadata import entry_points
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from radiation_core.cli.main import gzrad
from radiation_core.resources import share_path
from radiation_missions.simulation.backends import missing_for_gazebo

PINNED = (Path(__file__).parent / "interface.txt").read_text().splitlines()
PACKAGES = ("radiation_core", "gazebo_radiation", "radiation_layer", "world_builder")
NODES = {
    point.name: point.module
    for point in entry_points(group="console_scripts")
    if point.name.startswith("radiation_") and point.name != "radiation_demo_stage"
}
# The deeper modules that the manual has shown, or whose names those need.
SHOWN = {
    "gazebo_radiation.geometry.shapes": (
        "Box Capsule Cone Cylinder Ellipsoid Mesh MeshCopy Plane Sphere"
    ),
    "gazebo_radiation.geometry.tracer": "Tracer",
    "gazebo_radiation.geometry.crossings": "Crossings",
    "gazebo_radiation.scene.custom": "set_sensitivity",
    "radiation_core.grid": "Grid",
    "radiation_core.reading": "Flag Reading",
    "radiation_layer.estimator": "CellEstimator Cells Estimator",
    "radiation_layer.prediction.sources": "SourceFit",
    "radiation_missions.robot": "Briefing Command Observation Pose2D",
    "radiation_missions.tracking.steering": "lq_steering",
    "radiation_missions.tracking.tracker": "Tracker",
    "radiation_missions.tracking.trajectory": "Limits Trajectory",
    "world_builder.plates": "plate_image",
    "world_builder.site": (
        "Box Cylinder GeographicOrigin Item MapLayout Mesh Plane Solid Source Sphere"
    ),
}
# A class's other methods serve the suite itself.
METHODS = {
    "Scene": "field explain spawn remove set_pose set_strength pose_of detector",
    "Layer": "add_reading add_pose set_map mask",
    "Estimator": "add cells rates uncertainties",
    "Grid": "cell_of centre_of centres window",
    "Tracer": "crossings solid_at move",
    "Crossings": "weighted",
    "Tracker": "step",
}
MADE_BY_US = ("Scene", "Briefing", "CellEstimator", "Estimator", "InputError", "RunError")


def signature(name, function):
    """Name each argument and its position, so that new ones can follow."""
    for number, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind == each.KEYWORD_ONLY else number
        yield f"python {name} argument {place} {each.name}"


def python_names():
    offered = {name: importlib.import_module(name).__all__ for name in PACKAGES}
    for module, names in (offered | {key: text.split() for key, text in SHOWN.items()}).items():
        for name in names:
            thing, full = getattr(importlib.import_module(module), name), f"{module}.{name}"
            yield f"python {full}"
            if members := getattr(thing, "__members__", None):
                yield from (f"python {full}.{key} {int(value)}" for key, value in members.items())
            elif name not in MADE_BY_US:
                yield from signature(full, thing)
            for method in METHODS.get(name, "").split():
                yield from signature(f"{full}.{method}", getattr(thing, method))


def environments():
    gymnasium = pytest.importorskip("gymnasium")
    module = importlib.import_module("radiation_missions.learning").__name__
    for name, spec in gymnasium.registry.items():
        if str(spec.entry_point).startswith(module):
            yield f"gymnasium {module}:{name}"


def commands(command=gzrad, name="gzrad"):
    yield f"command {name}"
    for parameter in command.params:
        yield from (f"command {name} {word}" for word in parameter.opts)
        for choice in getattr(parameter.type, "choices", ()):
            yield f"command {name} {parameter.opts[-1]} {choice}"
    if isinstance(command, click.Group):
        for word in command.list_commands(context := click.Context(command)):
            yield from commands(command.get_command(context, word), f"{name} {word}")


def launch_arguments():
    for path in sorted(share_path("launch").glob("*.xml")):
        for argument in ElementTree.parse(path).getroot().findall("arg"):
            yield f"launch {path.name} {argument.get('name')}"


def node_names(name, node):
    yield f"node {name}"
    keys = node.get_parameters_by_prefix("").keys() - {"start_type_description_service"}
    yield from (f"node {name} parameter {key}" for key in keys)
    ends = {"publishes": node.publishers, "subscribes": node.subscriptions}
    for verb, group in ends.items():
        for end in group:
            # /tf comes and goes with tf2_msgs.
            if end.topic_name not in ("/parameter_events", "/tf", "/tf_static"):
                yield f"node {name} {verb} {end.topic_name} {end.msg_type.__name__}"
    for service in node.services:
        if service.srv_type.__module__.startswith("std_srvs"):  # The others are rclpy's own.
            yield f"node {name} serves {service.service_name} {service.srv_type.__name__}"


def started(name, folder):
    """Make a node in this process. The demo's stage, which starts Gazebo, has its launch files."""
    import rclpy
    from rclpy.node import Node

    from world_builder import shipped, write_world

    given = {"radiation_sensors": f"world_file:={share_path('worlds/slabs.sdf')}"}
    given["radiation_inspector"] = f"inventory:={folder / 'inventory.db'}"
    given["radiation_layer"] = "autosave_file:=none"
    given["radiation_retreat"] = "budget:=1 mSv"
    if name == "radiation_ageing":
        write_world(shipped.build_shipped("arena").site, folder / "arena")
        given[name] = f"world:={folder / 'arena'}"
    module = importlib.import_module(NODES[name])
    (kind,) = (k for k in vars(module).values() if getattr(k, "__base__", None) is Node)
    rclpy.init(args=["--ros-args", *(["-p", given[name]] if name in given else [])])
    try:
        node = kind()
        names = set(node_names(name, node))
        node.destroy_node()
        return names
    finally:
        rclpy.try_shutdown()


def pinned(*starts):
    return {line for line in PINNED if f"{line} ".startswith(starts)}


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("python", python_names),
        ("command", commands),
        ("launch", launch_arguments),
        ("gymnasium", environments),
    ],
)
def test_what_needs_no_ros_is_as_pinned(kind, lines):
    assert set(lines()) == pinned(f"{kind} ")


@pytest.mark.skipif(bool(missing_for_gazebo()), reason=str(missing_for_gazebo()))
@pytest.mark.parametrize("name", sorted({*NODES, *(line.split()[1] for line in pinned("node "))}))
def test_a_node_is_as_pinned(name, env, tmp_path):
    assert started(name, tmp_path) == pinned(f"node {name} ")
