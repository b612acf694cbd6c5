"""The node's parameters, as two checked objects: the layer's settings and the node's wiring."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from radiation_core.errors import InputError, Place, nearest, unknown
from radiation_layer.detectors import Detector
from radiation_layer.settings import LayerSettings, setting


@dataclass(frozen=True)
class Wiring:
    """The topics, files and periods of the node. An empty name in a list is skipped."""

    readings: Sequence[str] = setting(("radiation/gamma",), "The detectors' topics and options.")
    odometry: Sequence[str] = setting(("odom",), "The odometry topic of each robot.")
    other_masks: Sequence[str] = setting(("",), "The topics of masks to merge with ours.")
    publish_period: float = setting(0.2, "Least wall time between masks, in s. 0: each change.")
    silence_timeout: float = setting(5.0, "The wall time after which a detector is silent, in s.")
    autosave_file: str = setting("auto", "The survey to keep up to date, auto, or none.")
    save_file: str = setting("", "Where the service save writes the survey.")
    load_file: str = setting("", "The survey that the service load reads.")

    def __post_init__(self) -> None:
        for name in ("readings", "odometry", "other_masks"):
            object.__setattr__(self, name, tuple(dict.fromkeys(filter(None, getattr(self, name)))))
        for name in ("publish_period", "silence_timeout"):
            if not 0 <= (seconds := getattr(self, name)) < math.inf:
                raise InputError(Place(f"parameter {name}"), f"{seconds} is not 0 or more")
        _check_topics("readings", [detector.topic for detector in self.detectors()])
        _check_topics("odometry", self.odometry)
        _check_topics("other_masks", self.other_masks)

    def detectors(self) -> list[Detector]:
        return [Detector.parse(entry) for entry in self.readings]


_FIELDS = {f.name: f for kind in (LayerSettings, Wiring) for f in dataclasses.fields(kind)}


def declare_all(node: Node) -> dict[str, Any]:
    """Declare every parameter, and return their values."""
    values = {}
    for name, field in _FIELDS.items():
        # Of any type, so that 10 serves for 10.0, and a bare number is told that it lacks its unit.
        free = ParameterDescriptor(description=field.metadata["description"], dynamic_typing=True)
        default = list(field.default) if isinstance(field.default, tuple) else field.default
        values[name] = node.declare_parameter(name, default, free).value
    # ROS ignores what is not declared, so a slip would leave a threshold at its default.
    for name in node._parameter_overrides:
        if not node.has_parameter(name) and nearest(name, _FIELDS, cutoff=0.8):
            raise unknown(None, "parameter", name, _FIELDS)
    return values


def interpret(values: Mapping[str, Any]) -> tuple[LayerSettings, Wiring]:
    """Check the parameters' values, each and together."""

    def arguments(kind: Any) -> dict[str, Any]:
        return {f.name: _typed(f.name, values[f.name]) for f in dataclasses.fields(kind)}

    return LayerSettings(**arguments(LayerSettings)), Wiring(**arguments(Wiring))


def _typed(name: str, value: Any) -> Any:
    wanted = type(_FIELDS[name].default)
    if name.endswith(("_threshold", "_rate")):
        return str(value)
    if wanted is float and type(value) is int:
        return float(value)
    if wanted is tuple and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return tuple(value)
    if type(value) is not wanted:
        kind = "list of str" if wanted is tuple else wanted.__name__
        raise InputError(Place(f"parameter {name}"), f"{value!r} is not of the type {kind}")
    return value


def _check_topics(name: str, topics: Sequence[str]) -> None:
    for topic in topics:
        try:
            validate_topic_name(topic)
            is_sound = "//" not in topic and "{" not in topic
        except InvalidTopicNameException:
            is_sound = False
        if not is_sound:
            raise InputError(Place(f"parameter {name}"), f"{topic!r} is not the name of a topic")
