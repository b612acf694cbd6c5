"""Subscribing to Gazebo's topics, and reading the headers of its messages."""

from collections.abc import Callable
from typing import Any

from gazebo_radiation.gazebo.modules import message, transport


class Subscriber:
    """A gz-transport node. Its callbacks run on Gazebo's threads, until `close`."""

    def __init__(self) -> None:
        self.node = transport().Node()
        self.topics: set[str] = set()

    def subscribe(
        self, topic: str, kind: str, callback: Callable[[Any], None], rate: int = 0
    ) -> None:
        """Hear messages of a kind such as `clock.Clock`, at most `rate` a second if given."""
        parse = message(kind).FromString
        self.subscribe_raw(topic, kind, lambda data: callback(parse(data)), rate)

    def subscribe_raw(
        self, topic: str, kind: str, callback: Callable[[bytes], None], rate: int = 0
    ) -> None:
        """As `subscribe`, for the messages' bytes."""
        options, name = transport().SubscribeOptions(), message(kind).DESCRIPTOR.full_name
        if rate:
            options.msgs_per_sec = rate
        self.node.subscribe_raw(topic, lambda data, _: callback(data), name, options)
        self.topics.add(topic)

    def unsubscribe(self, topic: str) -> None:
        self.node.unsubscribe(topic)
        self.topics.remove(topic)

    def close(self) -> None:
        for topic in list(self.topics):
            self.unsubscribe(topic)


def seconds(time: Any) -> float:
    return time.sec + time.nsec / 1e9


def header_value(header: Any, key: str) -> str:
    """Return an entry such as `frame_id`, or nothing."""
    return {entry.key: "".join(entry.value) for entry in header.data}.get(key, "")
