"""The paths that the layer follows: SLAM's corrected one, and the planner's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from visualization_msgs.msg import Marker, MarkerArray

from radiation_core.errors import InputError
from radiation_core.ros.node import from_stamp
from radiation_layer.layer import Layer
from radiation_layer.ros.parameters import LayerNodeSettings

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)


class Paths:
    """Hands each path to the layer, and calls `after`.

    Attributes:
        problems: Why the last message of a topic was refused.
    """

    def __init__(self, layer: Layer, after: Callable[[], None]) -> None:
        self._layer, self._after = layer, after
        self.problems: dict[str, str] = {}

    def listen(self, node: Node, settings: LayerNodeSettings) -> None:
        topics = [
            (Path, settings.corrected_path, self._correct_path),
            (MarkerArray, settings.pose_graph, self._correct_graph),
            (Path, "plan" if settings.lane else "", self._follow_plan),
        ]
        self.problems = {}
        for kind, topic, take in topics:
            if topic:
                node.create_subscription(
                    kind, topic, functools.partial(self._on, topic, take), _NEWEST
                )

    def _on(self, topic: str, take: Callable[[Any], None], message: Any) -> None:
        self.problems.pop(topic, None)
        try:
            take(message)
        except InputError as error:
            self.problems[topic] = f"{topic} refused: {error}"
        self._after()

    def _correct_path(self, path: Path) -> None:
        times = np.array([from_stamp(each.header.stamp) for each in path.poses])
        if len(times) > 1 and not np.ptp(times):
            raise InputError(None, "each of its poses needs the stamp of its own time")
        self._layer.correct_path(times, self._places(path.header, path.poses), gradually=True)

    def _correct_graph(self, graph: MarkerArray) -> None:
        nodes = [m for m in graph.markers if m.type == Marker.SPHERE and m.action == Marker.ADD]
        if nodes:
            places = self._places(nodes[0].header, nodes)
            numbered = dict(zip((node.id for node in nodes), places, strict=True))
            self._layer.correct_graph(numbered, gradually=True)

    def _follow_plan(self, plan: Path) -> None:
        if plan.poses:
            self._layer.set_route(*self._places(plan.header, [plan.poses[0], plan.poses[-1]]))

    def _places(self, header: Any, posed: Any) -> list[tuple[float, float]]:
        frame, wanted = header.frame_id.lstrip("/"), self._layer.settings.frame
        if frame != wanted:
            raise InputError(None, f"it is in {frame!r}, but the parameter frame is {wanted!r}")
        places = [(each.pose.position.x, each.pose.position.y) for each in posed]
        if not np.isfinite(places).all():
            raise InputError(None, "one of its places is not finite")
        return places
