"""A Scene that follows a running Gazebo, through pauses, resets and restarts."""

import logging
import time
from typing import Any

from gazebo_radiation.description.sdf.tag_checks import LEGACY_ADVICE
from gazebo_radiation.gazebo.broadcaster import MissingBroadcaster
from gazebo_radiation.gazebo.client import list_worlds, request_state
from gazebo_radiation.gazebo.entities import STATE_TYPE, decode_entity, is_whole
from gazebo_radiation.gazebo.live_reader import LiveReader
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.replica import Replica
from gazebo_radiation.gazebo.requester import Requester
from gazebo_radiation.gazebo.streams import ALL_POSES, MOVING_POSES, STATE, Event, Streams
from gazebo_radiation.gazebo.topics import seconds
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.scene.updates import Tick
from radiation_core.errors import InputError, RunError
from radiation_core.reading import Flag

_LOG = logging.getLogger("gazebo_radiation")
_NO_GAZEBO = "waiting for Gazebo. If it has refused the world, `gzrad check WORLD` may say why"

# Wall times, in s.
_SILENCE = 1.0  # even a paused Gazebo sends its state 30 times a second
_PATIENCE = 0.25  # for a new model to be read; after that, readings go on with a flag
_LATE = 2.0  # a message that has waited this long gives flagged readings
_HOPELESS = 10.0  # one that has waited this long is skipped
_BETWEEN_EXACT = 1.0  # pose/info halves the speed of a large world, so it is only sampled

_LONGEST_GAP = 1.0  # s of simulation: across more, the paths between two poses are a guess


class Mirror:
    """Takes Gazebo's messages in the order that they were sent, so the scene has one time.

    Args:
        world: The world's name, or empty for the only one that runs.
    """

    def __init__(self, scene: Scene, world: str = "") -> None:
        self.scene = scene
        self._wanted = world
        self._requester = Requester()
        self._link: _Connection | None = None
        self._silent: MissingBroadcaster | None = None
        self._waiting = _NO_GAZEBO

    def waiting_for(self) -> str:
        """Say why there are no readings, or nothing if the world is being followed."""
        if self._link is not None and self._link.is_empty:
            return f"waiting for a model: the world is empty, or failed to load. {LEGACY_ADVICE}"
        return "" if self._link is not None and self._link.is_synchronised else self._waiting

    def errors(self) -> list[str]:
        return self._link.errors() if self._link is not None else []

    def next_tick(self, timeout: float) -> Tick | None:
        """Apply the next message to the scene, and say what time it is there."""
        if self._link is None or self._link.is_silent():
            self._find_world()
        if self._link is None:
            time.sleep(timeout)
            return None
        return self._link.next_tick(timeout)

    def close(self) -> None:
        if self._link is not None:
            self._link.close()
        self._watch_silent(None)
        self._requester.close()

    def _find_world(self) -> None:
        worlds = list_worlds(self._requester, "(?:control|scene/info)")
        matches = [name for name in worlds if self._wanted in ("", name)]
        is_silent = len(matches) == 1 and matches[0] not in list_worlds(self._requester)
        self._watch_silent(matches[0] if is_silent else None)
        self._waiting = self._silent.add_when_due() if self._silent else _NO_GAZEBO
        if is_silent or (self._link is not None and self._link.world in matches):
            return
        if len(matches) == 1:
            if self._link is not None:
                self._link.close()
            self._link = _Connection(self.scene, self._requester, matches[0])
        elif worlds:
            self._waiting = f"set the parameter `world` to one that runs: {', '.join(worlds)}"

    def _watch_silent(self, world: str | None) -> None:
        if self._silent is not None and self._silent.world != world:
            self._silent.close()
            self._silent = None
        if self._silent is None and world is not None:
            self._silent = MissingBroadcaster(self._requester, world)


class _Connection:
    """The connection to a world of one name."""

    def __init__(self, scene: Scene, requester: Requester, world: str) -> None:
        self.world = scene.name = world
        self.is_synchronised = self.is_empty = False
        self._scene = scene
        self._requester = requester
        self._reader = LiveReader(requester, world, scene.config)
        self._replica = Replica(scene, self._reader)
        self._streams = Streams(world)
        self._world_tags: str | None = None
        self._world_error = ""
        self._time = 0.0
        self._latest = 0.0  # the highest time that a message has shown
        self._valid_from = 0.0
        self._heard = self._sampled = time.monotonic()

    def is_silent(self) -> bool:
        return not self.is_synchronised and time.monotonic() - self._heard > _SILENCE

    def errors(self) -> list[str]:
        return [*filter(None, [self._world_error]), *self._replica.errors]

    def next_tick(self, timeout: float) -> Tick | None:
        event = self._streams.next(timeout)
        now = time.monotonic()
        if (now if event is None else event.arrived) - self._heard > _SILENCE:
            self.is_synchronised = self.is_empty = False
        if event is None:
            return None
        self._heard = event.arrived
        if now - event.arrived > _HOPELESS:
            self.is_synchronised = False
            return None
        if not self.is_synchronised:
            return self._synchronise() if event.topic == STATE else None
        tick = self._take_state(event) if event.topic == STATE else self._take_poses(event)
        self._sample_exact_poses(now)
        if tick is not None and now - event.arrived > _LATE:
            return tick._replace(flags=tick.flags | Flag.STALE)
        return tick

    def close(self) -> None:
        self._streams.close()
        self._replica.close()
        if "" in self._scene.models:
            self._scene.remove("")

    def _take_state(self, event: Event) -> Tick | None:
        state = message(STATE_TYPE).FromString(event.data)
        if not self._is_in_order(seconds(state.stats.sim_time), event):
            return None
        was_reading, version = self._replica.is_reading, self._scene.version
        world = self._scene.bodies.world()
        self._replica.take_changes(state.state.entities)
        self._replica.collect(0 if was_reading else _PATIENCE)
        unchanged = version == self._scene.version and world is self._scene.bodies.world()
        # The time stays, so that a change is a jump and not a path.
        return None if unchanged else Tick(self._time, self._flags())

    def _take_poses(self, event: Event) -> Tick | None:
        poses = message("pose_v.Pose_V").FromString(event.data)
        stamp = seconds(poses.header.stamp)
        if not self._is_in_order(stamp, event) or stamp < self._time:
            return None
        moved = self._replica.take_poses(poses.pose, streamed=event.topic == MOVING_POSES)
        if event.topic == ALL_POSES:
            self._sampled = event.arrived
        gap, self._time = stamp - self._time, stamp
        return Tick(
            stamp, self._flags() | (Flag.STALE if moved and gap > _LONGEST_GAP else Flag.NONE)
        )

    def _is_in_order(self, stamp: float, event: Event) -> bool:
        """Notice a reset. Messages sent before the last snapshot may be older than it."""
        if stamp < self._latest:
            self.is_synchronised = False
        elif event.arrived > self._valid_from:
            self._latest = stamp
        return self.is_synchronised

    def _flags(self) -> Flag:
        flags = Flag.NONE
        if self._replica.is_reading or any(self._replica.rounded.values()):
            flags |= Flag.STALE
        if self._world_error or self._replica.is_incomplete:
            flags |= Flag.INCOMPLETE
        return flags

    def _sample_exact_poses(self, now: float) -> None:
        rounded = self._replica.rounded
        due = now - self._sampled > _BETWEEN_EXACT or any(rounded.values())
        self._streams.listen(ALL_POSES, bool(rounded) and due)

    def _synchronise(self) -> Tick | None:
        """Compare the scene with a snapshot of the whole world."""
        if self._world_tags is None and not self._may_have_loaded():
            return None
        try:
            tags = self._reader.world_tags()
        except RunError:
            return None
        if (state := self._snapshot()) is None:
            return None
        self._valid_from, self._latest, self._sampled = time.monotonic(), 0.0, 0.0
        stamp = seconds(state.stats.sim_time)
        unbroken = 0 <= stamp - self._time <= _LONGEST_GAP
        self._replica.take_snapshot(state.state.entities)
        self._replica.collect(None)
        self._take_world_tags(tags)
        self.is_synchronised, self._time = True, stamp
        return Tick(stamp, self._flags() | Flag.STALE, restarted=not unbroken)

    def _snapshot(self) -> Any:
        """Return the state of the whole world, or None if Gazebo does not give it yet."""
        while event := self._streams.next(0):
            self._heard = event.arrived
        state = request_state(self._requester, self.world, 10.0)
        if state is None or len(state.state.entities) < 2:
            return None  # the clock runs before the models are loaded
        return state if is_whole(state.state.entities) else None

    def _may_have_loaded(self) -> bool:
        """Gazebo runs a world that it has refused as an empty one, and dies if asked its SDF."""
        if self._scene.config.detectors:  # These may stand in a world with no model.
            return True
        if (state := self._snapshot()) is None:
            return False
        entities = map(decode_entity, state.state.entities.values())
        self.is_empty = not any(entity and entity.kind == "model" for entity in entities)
        if self.is_empty:
            time.sleep(_PATIENCE)
        return not self.is_empty

    def _take_world_tags(self, tags: str) -> None:
        if tags == self._world_tags:
            return
        self._world_tags, self._world_error = tags, ""
        if "" in self._scene.models:
            self._scene.remove("")
        try:
            model, self._scene.surroundings = self._reader.read_world(tags, self._replica.files)
            self._scene.add(model)
        except InputError as error:
            self._world_error = str(error)
            _LOG.error(self._world_error)
