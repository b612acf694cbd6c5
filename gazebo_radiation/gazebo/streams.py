"""A world's state and pose topics, as one queue in the order that they were sent."""

import queue
import time
from typing import NamedTuple

from gazebo_radiation.gazebo.entities import STATE_TYPE
from gazebo_radiation.gazebo.topics import Subscriber

STATE, MOVING_POSES, ALL_POSES = "state", "dynamic_pose/info", "pose/info"


class Event(NamedTuple):
    topic: str
    data: bytes
    arrived: float  # by time.monotonic()


class Streams(Subscriber):
    """Subscriptions whose callbacks only queue the bytes, so that Gazebo's thread never waits."""

    def __init__(self, world: str) -> None:
        self.world = world
        super().__init__()
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.listen(STATE, True)
        self.listen(MOVING_POSES, True)

    def listen(self, topic: str, wanted: bool) -> None:
        name = f"/world/{self.world}/{topic}"
        if wanted and name not in self.topics:
            kind = STATE_TYPE if topic == STATE else "pose_v.Pose_V"
            self.subscribe_raw(
                name, kind, lambda data: self._events.put(Event(topic, data, time.monotonic()))
            )
        elif not wanted and name in self.topics:
            self.unsubscribe(name)

    def next(self, timeout: float) -> Event | None:
        try:
            return self._events.get(timeout=timeout)
        except queue.Empty:
            return None
