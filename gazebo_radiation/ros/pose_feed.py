"""A world from a file, whose robots are moved by odometry or /tf. It needs no Gazebo."""

import queue
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from rclpy.node import Node

from gazebo_radiation.description.records import Model, Part
from gazebo_radiation.description.sdf.frames import IDENTITY
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.scene.updates import Tick
from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.reading import Flag
from radiation_core.ros.poses import PoseListener
from radiation_core.transforms import Floats, invert

# In s, by the poses' own stamps.
_PATIENCE = 0.5  # for the other robots' poses at a time that one has reported
_LONGEST_GAP = 2.0
_SHORTEST_STEP = 0.004


class PoseFeed:
    """Moves each link to the ROS frame of its name: `MODEL/LINK`, or the prefix and `LINK`.

    A model that has a detector and is not static is in the scene only while it has a pose, so a
    frame with the wrong name gives no readings, and never readings from the wrong place.
    """

    def __init__(
        self, node: Node, scene: Scene, world_frame: str, prefix: str, topics: Sequence[str]
    ) -> None:
        self.scene = scene
        self._clock = node.get_clock()
        self._world_frame = world_frame
        self._prefix = prefix
        self._history = PoseHistory()
        self._heard: set[str] = set()
        self._incoming: queue.SimpleQueue[tuple[str, str, float | None, Floats]] = (
            queue.SimpleQueue()
        )
        self._stamps: deque[float] = deque()
        self._time: float | None = None
        self._newest = 0.0
        _give_bodies_to_loose_detectors(scene)
        self._mobile = [m for m in scene.models.values() if m.name and not m.static]
        self._absent = {model.name: "no pose yet" for model in self._mobile if model.detectors}
        self._needs_poses = bool(self._absent)
        self._frames: dict[str, list[tuple[str, str]]] = {}
        self._name_frames()
        for name in self._absent:
            scene.remove(name)
        PoseListener(node, lambda *pose: self._incoming.put(pose), topics)

    def waiting_for(self) -> str:
        if self.scene.detectors or not self._absent:
            return ""
        return f"waiting for odometry or /tf. {self.errors()[0]}"

    def errors(self) -> list[str]:
        return [f"{name} is left out: {cause}" for name, cause in self._absent.items()]

    def close(self) -> None:
        """The subscriptions end with the node."""

    def next_tick(self, timeout: float) -> Tick | None:
        if (tick := self._place_robots()) is not None:
            return tick
        try:
            parent, child, stamp, pose = self._incoming.get(timeout=min(timeout, 0.02))
            self._history.add(parent, child, stamp, pose)
        except (queue.Empty, ValueError):
            if self._needs_poses or self._newest:
                return None
            return self._tick(self._clock.now().nanoseconds / 1e9)
        if not {parent, child} <= self._heard:
            self._heard |= {parent, child}
            self._name_frames()
        if stamp is not None and self._keeps_time(child):
            self._note(stamp)
        return self._place_robots()

    def _keeps_time(self, moved: str) -> bool:
        """The robots' own joints tell the time, and not their localisation, which runs ahead."""
        frames = (frame for pairs in self._frames.values() for _, frame in pairs)
        clocks = set(map(self._history.moves_with, frames)) - {None}
        return not clocks or moved in clocks

    def _note(self, stamp: float) -> None:
        if stamp < self._newest - _LONGEST_GAP:  # the clock was reset
            self._stamps.clear()
            self._newest = stamp - 1.0
        if stamp >= self._newest + _SHORTEST_STEP or not self._newest:
            self._stamps.append(stamp)
            self._newest = stamp

    def _name_frames(self) -> None:
        """Pair each body with the frame that has its name. A bare name must be unambiguous."""
        wanted: dict[str, list[tuple[Model, str]]] = {}
        for model in self._mobile:
            for body in model.bodies:
                bare = body.name.rpartition("::")[2]
                for frame in {body.name.replace("::", "/"), self._prefix + bare}:
                    wanted.setdefault(frame, []).append((model, body.name))
        self._frames = {model.name: [] for model in self._mobile}
        for frame, owners in wanted.items():
            owners = [pair for pair in owners if pair[0].detectors] or owners
            if frame in self._heard and len({model.name for model, _ in owners}) == 1:
                for model, name in owners:
                    self._frames[model.name].append((name, frame))
        for model in self._mobile:
            if model.name in self._absent and not self._frames[model.name]:
                names = [frame for frame, owners in wanted.items() if owners[0][0] is model]
                self._absent[model.name] = f"no frame is called {' or '.join(sorted(names)[:6])}"

    def _place_robots(self) -> Tick | None:
        """Move the robots to the oldest time not yet shown, once they all have a pose then."""
        if not self._stamps:
            return None
        time, poses, lost = self._stamps[0], {}, {}
        for model in filter(lambda model: self._frames[model.name], self._mobile):
            try:
                poses[model] = {
                    body: self._history.pose(frame, self._world_frame, time)
                    for body, frame in self._frames[model.name]
                }
            except MissingPoseError as error:
                if not error.final and self._newest - time < _PATIENCE:
                    return None
                lost[model] = f"{error}. The parameter world_frame is {self._world_frame!r}."
        self._stamps.popleft()
        for model, cause in lost.items():
            if model.detectors:
                self._absent[model.name] = cause
                if model.name in self.scene.models:
                    self.scene.remove(model.name)
        for model, known in poses.items():
            if self._absent.pop(model.name, None) is not None:
                self.scene.add(model)
            self._move(model, known)
        return self._tick(time)

    def _move(self, model: Model, known: dict[str, Floats]) -> None:
        """The first link with a frame carries the whole model, and the others move within it."""
        order = [body.name for body in model.bodies if body.name in known]
        within = self.scene.bodies.within(order[0], model.name)
        self.scene.set_pose(model.name, known[order[0]] @ invert(within))
        for name in order[1:]:
            self.scene.set_pose(name, known[name])

    def _tick(self, time: float) -> Tick:
        last, self._time = self._time, time
        lacks_field = any(
            model.sources or any(solid.material for solid in model.solids)
            for model in self._mobile
            if model.name in self._absent
        )
        unbroken = last is not None and 0 <= time - last <= _LONGEST_GAP
        return Tick(time, Flag.INCOMPLETE if lacks_field else Flag.NONE, restarted=not unbroken)


def _give_bodies_to_loose_detectors(scene: Scene) -> None:
    """A detector in the world itself rides on the ROS frame that its `frame_id` names."""
    world = scene.models[""]
    for detector in [d for d in world.detectors if d.frame_id != "world"]:
        world.detectors.remove(detector)
        name = f"{detector.name} on {detector.frame_id}"
        link = f"{name}::{detector.frame_id}"
        bodies = [
            Part(name, "", IDENTITY, detector.place),
            Part(link, name, IDENTITY, detector.place),
        ]
        scene.add(Model(name, bodies, detectors=[replace(detector, body=link)]))
