"""A world's state and pose topics, as one queue in the order that they were sent."""

import queue
import time
from typing import NamedTuple

from gazebo_radiation.gazebo.modules import message, transport

STATE, MOVING_POSES, ALL_POSES = "state", "dynamic_pose/info", "pose/info"


class Event(NamedTuple):
    topic: str
    data: bytes
    arrived: float  # by time.monotonic()


class Streams:
    """Subscriptions whose callbacks only queue the bytes, so that Gazebo's thread never waits."""

    def __init__(self, world: str) -> None:
        self.world = world
        self._node = transport().Node()
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._open: set[str] = set()
        self.listen(STATE, True)
        self.listen(MOVING_POSES, True)

    def listen(self, topic: str, wanted: bool) -> None:
        name = f"/world/{self.world}/{topic}"
        if wanted and topic not in self._open:
            kind = message(
                "serialized_map.SerializedStepMap" if topic == STATE else "pose_v.Pose_V"
            )

            def on_message(data: bytes, info: object) -> None:
                self._events.put(Event(topic, data, time.monotonic()))

            options = transport().SubscribeOptions()
            self._node.subscribe_raw(name, on_message, kind.DESCRIPTOR.full_name, options)
            self._open.add(topic)
        elif not wanted and topic in self._open:
            self._node.unsubscribe(name)
            self._open.remove(topic)

    def next(self, timeout: float) -> Event | None:
        try:
            return self._events.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self) -> None:
        for topic in list(self._open):
            self.listen(topic, False)
