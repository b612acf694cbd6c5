"""Listening to one detector, whatever its message type and reliability."""

import importlib
import time
from collections.abc import Callable
from typing import Any, Protocol

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from radiation_core.errors import InputError, Place
from radiation_core.reading import Reading
from radiation_core.ros import qos
from radiation_core.ros.node import every
from radiation_core.ros.readings import reading_from_message
from radiation_layer.survey import dose_rate
from radiation_layer.survey.topics import DetectorTopic

_OURS = "sensor_msgs/msg/PointCloud2"


class Listener(Protocol):
    """What takes readings, as a `Layer` and a `Placement` do."""

    def add_reading(self, reading: Reading, detector: str) -> None: ...

    def count_problem(self, kind: str, cause: str) -> None: ...


class ReadingSubscriber:
    """Hands a detector's readings to a listener, and calls `after` each time."""

    def __init__(
        self, node: Node, detector: DetectorTopic, listener: Listener, after: Callable[[], None]
    ) -> None:
        self.topic: str = node.resolve_topic_name(detector.topic)
        self._node = node
        self._detector = detector
        self._listener = listener
        self._after = after
        self._subscription: Any = None
        self._kind: tuple[str, ReliabilityPolicy] | None = None
        self._fault = self._warning = ""
        self._heard: float | None = None
        node.get_logger().info(f"Listening for readings on {self.topic}")
        self._matching = every(node, 0.25, self._match_publishers)
        self._match_publishers()

    def _match_publishers(self) -> None:
        """Subscribe anew if the topic's publishers have another type or reliability than we do."""
        offers = self._node.get_publishers_info_by_topic(self.topic)
        types = {offer.topic_type for offer in offers}
        known, self._fault = self._fault, ""
        if not self._detector.field:
            if others := types - {_OURS, dose_rate.TYPE}:
                self._fault = f"carries {min(others)}. Add its field= and unit= in readings."
            types = types & {_OURS, dose_rate.TYPE} or {_OURS}
        if len(types) > 1:
            self._fault = f"has several types: {', '.join(sorted(types))}"
        elif types and (offers or self._kind is None):
            kind = types.pop(), qos.best_reliability(offers)
            if kind != self._kind:
                self._subscribe(*kind)
        if self._fault not in ("", known):
            self._node.get_logger().warning(f"{self.topic} {self._fault}")

    def problem(self, timeout: float) -> str:
        """Say what is wrong with the detector, if it has been silent for `timeout` s or worse."""
        if self._fault:
            return f"{self.topic} {self._fault}"
        if self._heard is None:
            return f"no reading yet on {self.topic}"
        silence = time.monotonic() - self._heard
        return f"{self.topic} has been silent for {silence:.0f} s" if silence > timeout else ""

    def close(self) -> None:
        self._node.destroy_timer(self._matching)
        self._unsubscribe()

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _subscribe(self, type_name: str, reliability: ReliabilityPolicy) -> None:
        module, _, name = type_name.replace("/", ".").rpartition(".")
        try:
            message_type = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError):
            self._fault = f"carries {type_name}, which is not installed. Source its workspace."
            return
        self._unsubscribe()
        profile = QoSProfile(depth=qos.READINGS.depth, reliability=reliability)
        self._subscription = self._node.create_subscription(
            message_type, self._detector.topic, self._on_message, profile
        )
        self._kind = type_name, reliability

    def _on_message(self, message: Any) -> None:
        self._heard = time.monotonic()
        try:
            detector, warning = dose_rate.completed(self._detector, message)
            if warning and warning != self._warning:
                self._warning = warning
                self._node.get_logger().warning(f"{self.topic}: {warning}")
            if detector.field:
                now = self._node.get_clock().now().nanoseconds / 1e9
                reading = detector.reading(message, now)
            else:
                message.header.frame_id = message.header.frame_id.lstrip("/")
                reading = reading_from_message(message)
        except InputError as error:
            self._listener.count_problem("refused", str(error))
        else:
            self._listener.add_reading(reading, f"{self.topic} {self._detector.field}".strip())
        self._after()


def parse_topic(entry: str, place: Place) -> DetectorTopic:
    """Read a parameter that names a detector's topic, with any options."""
    detector = DetectorTopic.parse(entry, place)
    check_topic(detector.topic, place)
    return detector


def check_topic(topic: str, place: Place) -> None:
    try:
        validate_topic_name(topic)
        is_sound = "//" not in topic and "{" not in topic
    except InvalidTopicNameException:
        is_sound = False
    if not is_sound:
        raise InputError(place, f"{topic!r} is not the name of a topic")
