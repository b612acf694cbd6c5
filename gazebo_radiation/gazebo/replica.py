"""Keeping a Scene's models and poses equal to those in Gazebo's messages."""

import concurrent.futures
import logging
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gazebo_radiation.description.records import Model
from gazebo_radiation.gazebo.entities import Entity, agrees, decode_entity, rounded_pose
from gazebo_radiation.gazebo.live_reader import LiveReader
from gazebo_radiation.scene.scene import Scene
from radiation_core.errors import InputError, RunError
from radiation_core.transforms import Floats, from_quaternion

_LOG = logging.getLogger("gazebo_radiation")
_FAR = 100.0  # m: from here on, six digits are coarser than a tenth of a millimetre


@dataclass(eq=False)
class _Copy:
    """One top-level model: being read, in the scene, or failed."""

    entity: Entity
    names: dict[int, str]  # the scoped names of its models and links, by entity id
    reading: concurrent.futures.Future[Model] | None
    poses: dict[int, Floats] = field(default_factory=dict)  # rounded, until it is in the scene
    error: str = ""
    is_in_scene: bool = False


class Replica:
    """Applies state and pose messages to a scene. Models are read on a thread of their own.

    Attributes:
        rounded: The entities whose poses are known only to six digits, and whether that is coarse.
    """

    def __init__(self, scene: Scene, reader: LiveReader) -> None:
        self.rounded: dict[int, bool] = {}
        self._scene = scene
        self._reader = reader
        self._pool = concurrent.futures.ThreadPoolExecutor(1, "read-models")
        self._world = 0
        self._copies: dict[int, _Copy] = {}
        self._pending: list[_Copy] = []
        self._failed: dict[int, _Copy] = {}
        self._owners: dict[int, _Copy] = {}
        self._bodies: dict[int, int] = {}  # by entity id, for models that radiation needs
        self._streamed: set[int] = set()  # entities whose exact poses come with every step

    @property
    def is_reading(self) -> bool:
        return bool(self._pending)

    @property
    def files(self) -> list[str]:
        return [copy.entity.file for copy in self._copies.values()]

    @property
    def errors(self) -> list[str]:
        return [copy.error for copy in self._failed.values()]

    @property
    def is_incomplete(self) -> bool:
        return any(self._reader.may_change_the_field(c.entity) for c in self._failed.values())

    def take_snapshot(self, entities: Any) -> None:
        """Take the whole state. Models that it holds unchanged are not read again."""
        for key, copy in list(self._copies.items()):
            now = decode_entity(entities[key]) if key in entities else None
            same = now is not None and (now.name, now.sdf) == (copy.entity.name, copy.entity.sdf)
            if not (same and copy.entity.sdf and all(part in entities for part in copy.names)):
                self._remove(key)
        self._streamed.clear()
        self.take_changes(entities)

    def take_changes(self, entities: Any) -> None:
        new: dict[int, Entity] = {}
        for key in entities:
            if entities[key].remove:
                self._remove(key)
            elif key not in self._owners and (entity := decode_entity(entities[key])):
                new[key] = entity
                self._world = key if entity.kind == "world" else self._world
        for entity in new.values():
            if entity.parent in new:
                new[entity.parent].children.append(entity)
        for key in sorted(new):
            if new[key].kind == "model" and new[key].parent == self._world:
                self._create(new[key])
        for key in (self._owners.keys() & set(entities)) - self._streamed:
            if (pose := rounded_pose(entities[key])) is not None:
                self._take_rounded(key, pose)

    def take_poses(self, poses: Any, streamed: bool) -> bool:
        """Take exact poses, each in its parent. Return whether any of them was of use."""
        bodies, keys, rows = self._bodies, [], []
        for pose in poses:
            if (key := pose.id) in bodies:
                p, q = pose.position, pose.orientation
                keys.append(key)
                rows.append((p.x, p.y, p.z, q.x, q.y, q.z, q.w))
        if streamed:
            self._streamed.update(keys)
        for key in self.rounded.keys() & keys:
            del self.rounded[key]
        if not keys:
            return False
        numbers = np.array(rows)
        sound = (np.abs(numbers) < 1e9).all(axis=1)  # not after the physics has blown up
        indices = np.array([bodies[key] for key in keys])[sound]
        self._scene.bodies.move(indices, from_quaternion(numbers[sound, :3], numbers[sound, 3:]))
        return True

    def collect(self, timeout: float | None) -> None:
        """Add the models that have been read, waiting this long for the rest."""
        futures = [copy.reading for copy in self._pending if copy.reading is not None]
        if futures and timeout != 0:
            concurrent.futures.wait(futures, timeout)
        while self._pending and (future := self._pending[0].reading) and future.done():
            copy = self._pending.pop(0)
            copy.reading = None
            try:
                self._adopt(copy, future.result())
            except Exception as error:  # even a bug of ours must not stop the other detectors
                cause = str(error) if isinstance(error, InputError | RunError) else repr(error)
                copy.error = f"The model {copy.entity.name} is left out: {cause}"
            if copy.error:
                self._failed[copy.entity.id] = copy
                _LOG.error(copy.error)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for key in list(self._copies):
            self._remove(key)

    def _create(self, entity: Entity) -> None:
        names: dict[int, str] = {}
        stack = [(entity, entity.name)]
        while stack:
            part, names[part.id] = stack.pop()
            inner = [child for child in part.children if child.kind in ("model", "link")]
            stack += [(child, f"{names[part.id]}::{child.name}") for child in inner]
        copy = _Copy(entity, names, self._pool.submit(self._reader.read_model, entity))
        self._copies[entity.id] = copy
        self._pending.append(copy)
        self._owners.update(dict.fromkeys(names, copy))

    def _adopt(self, copy: _Copy, model: Model) -> None:
        self._scene.add(model)
        copy.is_in_scene, copy.error = True, model.fault
        if model.sources or model.detectors or any(solid.material for solid in model.solids):
            known = self._scene.bodies
            self._bodies |= {k: known.index(n) for k, n in copy.names.items() if n in known}
        for key, pose in copy.poses.items():
            self._take_rounded(key, pose)
        copy.poses.clear()

    def _take_rounded(self, key: int, pose: Floats) -> None:
        copy, bodies = self._owners[key], self._scene.bodies
        if copy.reading is not None:
            copy.poses[key] = pose
        elif key in self._bodies:
            if not agrees(pose, bodies.local(self._bodies[key])):
                bodies.move(self._bodies[key], pose)
            self.rounded[key] = bool(np.abs(pose[:3, 3]).max() >= _FAR)

    def _remove(self, key: int) -> None:
        if (copy := self._copies.pop(key, None)) is None:
            return
        for part in copy.names:
            del self._owners[part]
            self._bodies.pop(part, None)
            self.rounded.pop(part, None)
            self._streamed.discard(part)
        if not copy.entity.sdf:
            self._reader.forget(copy.entity.name)
        if copy.reading is not None:
            copy.reading.cancel()
            self._pending.remove(copy)
        self._failed.pop(key, None)
        if copy.is_in_scene:
            self._scene.remove(copy.entity.name)
