"""The node's parameters, as two checked objects: the layer's settings and the node's wiring."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from radiation_core.errors import InputError, Place, nearest, unknown
from radiation_core.ranges import NOT_NEGATIVE, Range
from radiation_core.ros.node import declare_untyped
from radiation_layer.settings import LayerSettings, setting
from radiation_layer.survey.topics import DetectorTopic

T = TypeVar("T")


@dataclass(frozen=True)
class LayerNodeSettings:
    """The topics, files and periods of the node. An empty name in a list is skipped."""

    readings: Sequence[str] = setting(("radiation/gamma",), "The detectors' topics and options.")
    odometry: Sequence[str] = setting(("odom",), "The odometry topic of each robot.")
    other_masks: Sequence[str] = setting(("",), "The topics of masks to merge with ours.")
    costmaps: Sequence[str] = setting(
        ("global_costmap/costmap", "local_costmap/costmap"),
        "The topics of the costmaps that filter by the mask, which is made at least as large.",
    )
    publish_period: float = setting(
        0.2, "Least wall time between masks, in s. 0: each change.", NOT_NEGATIVE
    )
    silence_timeout: float = setting(
        5.0, "The wall time after which a detector is silent, in s.", NOT_NEGATIVE
    )
    autosave_file: str = setting("auto", "The survey to keep up to date, auto, or none.")
    save_file: str = setting("", "Where the service save writes the survey.")
    load_file: str = setting("", "The survey that the service load reads.")
    speed_mask: bool = setting(False, "Publish radiation/speed_mask, for Nav2's speed filter.")
    unsurveyed_speed: float = setting(
        30.0, "Its limit where no reading reaches, in percent.", Range(1, 100)
    )

    def __post_init__(self) -> None:
        for name in ("readings", "odometry", "other_masks", "costmaps"):
            object.__setattr__(self, name, tuple(dict.fromkeys(filter(None, getattr(self, name)))))
        for name in ("publish_period", "silence_timeout"):
            if not 0 <= (seconds := getattr(self, name)) < math.inf:
                raise InputError(Place(f"parameter {name}"), f"{seconds} is not 0 or more")
        if not 1 <= self.unsurveyed_speed <= 100:
            cause = f"{self.unsurveyed_speed} is not a percentage of full speed, from 1 to 100"
            raise InputError(Place("parameter unsurveyed_speed"), cause)
        check_topics("readings", [detector.topic for detector in self.detectors()])
        check_topics("odometry", self.odometry)
        check_topics("other_masks", self.other_masks)
        check_topics("costmaps", self.costmaps)

    def detectors(self) -> list[DetectorTopic]:
        return [DetectorTopic.parse(entry) for entry in self.readings]


def declare_fields(node: Node, *kinds: Any, read_only: bool = False) -> dict[str, Any]:
    """Declare a parameter for every field of the dataclasses, and return their values."""
    values = {}
    for field in (field for kind in kinds for field in dataclasses.fields(kind)):
        # Of any type, so that 10 serves for 10.0, and a bare number is told that it lacks its unit.
        default = list(field.default) if isinstance(field.default, tuple) else field.default
        values[field.name] = declare_untyped(
            node, field.name, default, read_only=read_only, **field.metadata
        )
    # ROS ignores what is not declared, so a slip would leave a threshold at its default.
    for name in node._parameter_overrides:
        if not node.has_parameter(name) and nearest(name, values, cutoff=0.8):
            raise unknown(None, "parameter", name, values)
    return values


def build(kind: type[T], values: Mapping[str, Any]) -> T:
    """Make a dataclass from the parameters' values, whose types are those of its defaults."""
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    return kind(**{f.name: _typed(f.name, type(f.default), values[f.name]) for f in fields})


def declare_all(node: Node) -> dict[str, Any]:
    """Declare every parameter of the layer, and return their values."""
    return declare_fields(node, LayerSettings, LayerNodeSettings)


def interpret(values: Mapping[str, Any]) -> tuple[LayerSettings, LayerNodeSettings]:
    """Check the parameters' values, each and together."""
    return build(LayerSettings, values), build(LayerNodeSettings, values)


def _typed(name: str, wanted: type, value: Any) -> Any:
    if name.endswith(("_threshold", "_rate", "budget")):
        return str(value)
    if wanted is float and type(value) is int:
        return float(value)
    if wanted is tuple and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return tuple(value)
    if type(value) is not wanted:
        kind = "list of str" if wanted is tuple else wanted.__name__
        raise InputError(Place(f"parameter {name}"), f"{value!r} is not of the type {kind}")
    return value


def check_topics(name: str, topics: Sequence[str]) -> None:
    for topic in topics:
        try:
            validate_topic_name(topic)
            is_sound = "//" not in topic and "{" not in topic
        except InvalidTopicNameException:
            is_sound = False
        if not is_sound:
            raise InputError(Place(f"parameter {name}"), f"{topic!r} is not the name of a topic")
