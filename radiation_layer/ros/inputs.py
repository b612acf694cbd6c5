"""The node's subscriptions, which follow its parameters."""

import functools
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from radiation_core.errors import InputError
from radiation_core.grid import grid_from_message
from radiation_core.ros import qos
from radiation_core.ros.poses import PoseListener
from radiation_core.transforms import Floats
from radiation_layer.layer import Layer
from radiation_layer.ros.costmaps import CostmapSizes
from radiation_layer.ros.parameters import LayerNodeSettings
from radiation_layer.ros.paths import Paths
from radiation_layer.ros.reading_subscriber import ReadingSubscriber
from radiation_layer.survey.topics import DetectorTopic


class Inputs:
    """Hands readings, poses, the map and other masks to the layer, and calls `after` each time."""

    def __init__(self, node: Node, layer: Layer, after: Callable[[], None]) -> None:
        self._node = node
        self._layer = layer
        self._after = after
        self.costmaps = CostmapSizes(after)
        self._paths = Paths(layer, after)
        self._subscribers: dict[DetectorTopic, ReadingSubscriber] = {}
        self._groups: dict[str, tuple[object, list[Any]]] = {}
        self._grid_problems: dict[str, str] = {}

    def connect(self, settings: LayerNodeSettings) -> None:
        """Subscribe as `settings` says. What it leaves as it was goes on without a gap."""
        grids = self._layer.settings.frame, settings.other_masks
        self._renew("grids", grids, lambda: self._listen_for_grids(settings))
        self._renew(
            "poses",
            settings.odometry,
            lambda: PoseListener(self._node, self._on_pose, settings.odometry),
        )
        paths = settings.corrected_path, settings.pose_graph, settings.lane
        self._renew("paths", paths, lambda: self._paths.listen(self._node, settings))
        topics = settings.costmaps
        self._renew("costmaps", topics, lambda: self.costmaps.listen(self._node, topics))
        detectors = settings.detectors()
        for gone in self._subscribers.keys() - detectors:
            self._subscribers.pop(gone).close()
        for detector in detectors:
            if detector not in self._subscribers:
                self._subscribers[detector] = ReadingSubscriber(
                    self._node, detector, self._layer, self._after
                )

    def problems(self, silence_timeout: float) -> list[str]:
        """Return a sentence for each input that is at fault, among empty ones."""
        detectors = [each.problem(silence_timeout) for each in self._subscribers.values()]
        refused = [*self._grid_problems.values(), *self._paths.problems.values()]
        return [*refused, *(detectors or ["readings names no detector"])]

    def _renew(self, group: str, key: object, subscribe: Callable[[], object]) -> None:
        old_key, subscriptions = self._groups.get(group, (None, []))
        if key != old_key:
            for subscription in subscriptions:
                self._node.destroy_subscription(subscription)
            before = list(self._node.subscriptions)
            subscribe()
            self._groups[group] = key, [s for s in self._node.subscriptions if s not in before]

    def _listen_for_grids(self, settings: LayerNodeSettings) -> None:
        self._layer.keep_other_masks(settings.other_masks)
        self._grid_problems = {topic: f"no mask yet on {topic}" for topic in settings.other_masks}
        takers: list[tuple[str, Callable[..., None]]] = [("map", self._layer.set_map)]
        takers += [
            (t, functools.partial(self._layer.set_other_mask, t)) for t in settings.other_masks
        ]
        for topic, take in takers:
            callback = functools.partial(self._on_grid, topic, take)
            self._node.create_subscription(OccupancyGrid, topic, callback, qos.LATCHED)

    def _on_grid(self, topic: str, take: Callable[..., None], message: OccupancyGrid) -> None:
        frame, wanted = message.header.frame_id.lstrip("/"), self._layer.settings.frame
        try:
            if frame != wanted:
                raise InputError(None, f"it is in {frame!r}, but the parameter frame is {wanted!r}")
            take(*grid_from_message(message))
        except InputError as error:
            self._grid_problems[topic] = f"{topic} refused: {error}"
            self._node.get_logger().error(self._grid_problems[topic], throttle_duration_sec=5.0)
        else:
            self._grid_problems.pop(topic, None)
            self._after()

    def _on_pose(self, parent: str, child: str, time: float | None, pose: Floats) -> None:
        self._layer.add_pose(parent, child, time, pose)
        self._after()
