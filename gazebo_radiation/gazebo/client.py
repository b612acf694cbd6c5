"""Driving a running Gazebo: step, spawn, remove, set pose."""

import re
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gazebo_radiation.gazebo.entities import (
    STATE_TYPE,
    Entity,
    decode_entity,
    is_whole,
    rounded_pose,
)
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.requester import Requester
from radiation_core.errors import RunError
from radiation_core.transforms import Floats, to_quaternion

_STATE_PATIENCE = 25.0  # s. A busy Gazebo drops some requests for its state, after 5 s each.


class State(NamedTuple):
    """A world at one step. A model's pose has six digits, and is None if it is not finite."""

    paused: bool
    models: dict[str, tuple[Entity, Floats | None]]


def list_worlds(requester: Requester, offering: str = "scene/info") -> list[str]:
    """Name the running worlds that offer a service: by default, those whose scene is broadcast."""
    found = (re.fullmatch(f"/world/([^/]+)/{offering}", name) for name in requester.services())
    return sorted({match[1] for match in found if match})


def request_state(requester: Requester, world: str, timeout: float) -> Any:
    """Return the message with a world's state, or None if none came in time."""
    return requester.request(f"/world/{world}/state", message("empty.Empty")(), STATE_TYPE, timeout)


class Client:
    """Commands for one world, as a context manager.

    Gazebo queues each command and carries it out on its next update, paused or not, so a call
    returns before its effect shows.
    """

    def __init__(self, env: Mapping[str, str] | None = None, world: str = "") -> None:
        self.world = world
        self.requester = Requester(env)

    def wait_for_world(
        self, timeout: float = 60.0, check: Callable[[], None] = lambda: None
    ) -> str:
        """Wait until the world has loaded its models, and return its name.

        `check` is called while waiting; pass the server's, to learn at once if it dies.
        """
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            check()
            for name in list_worlds(self.requester):
                if self.world in ("", name) and self._has_loaded(name):
                    self.world = name
                    return name
            time.sleep(0.05)
        raise RunError(f"no Gazebo world appeared within {timeout:g} s")

    def _has_loaded(self, world: str) -> bool:
        # The state is served from the update loop, which starts before the models exist. The
        # level that holds them all is made with them.
        reply = request_state(self.requester, world, 5.0)
        return reply is not None and len(reply.state.entities) > 1

    def models(self) -> list[str]:
        """Name the world's top-level models."""
        return list(self.state().models)  # The scene of a broadcaster that came late lacks some.

    def state(self) -> State:
        """Say whether the world is paused, and where its top-level models are."""
        deadline, reply = time.monotonic() + _STATE_PATIENCE, None
        while reply is None or not is_whole(reply.state.entities):
            if time.monotonic() > deadline:
                raise RunError(f"Gazebo did not answer the request /world/{self.world}/state")
            reply = request_state(self.requester, self.world, 10.0)
        found = [(decode_entity(raw), raw) for raw in reply.state.entities.values()]
        worlds = {entity.id for entity, _ in found if entity and entity.kind == "world"}
        models = {
            entity.name: (entity, rounded_pose(raw))
            for entity, raw in found
            if entity and entity.kind == "model" and entity.parent in worlds and not raw.remove
        }
        return State(reply.stats.paused, models)

    def step(self, steps: int) -> None:
        """Run a number of physics steps, then pause."""
        self._control(pause=True, multi_step=steps)

    def pause(self) -> None:
        self._control(pause=True)

    def play(self) -> None:
        self._control(pause=False)

    def set_pace(self, real_time_factor: float, step_size: float, gravity: float = 9.8) -> None:
        """Set how fast the world tries to run, and its physics step in s.

        The same request sets gravity, in m/s² downwards. Gazebo takes an absent one as zero.
        """
        physics = message("physics.Physics")
        request = physics(real_time_factor=real_time_factor, max_step_size=step_size)
        request.gravity.z = -gravity
        self._command("set_physics", request)

    def reset(self) -> None:
        """Rewind to time zero and pause. Gazebo deletes the models that were spawned."""
        self._control(pause=True, reset={"all": True})

    def spawn(self, xml: str, name: str, pose: Floats | None = None) -> None:
        """Add a model from the text of its SDF or URDF."""
        request = message("entity_factory.EntityFactory")(sdf=xml, name=name)
        if pose is not None:
            request.pose.CopyFrom(_pose_message(pose))
        self._command("create", request)

    def remove(self, name: str) -> None:
        entity = message("entity.Entity")
        self._command("remove", entity(name=name, type=entity.MODEL))

    def set_pose(self, name: str, pose: Floats) -> None:
        self._command("set_pose", _pose_message(pose, name))

    def _control(self, **fields: Any) -> None:
        self._command("control", message("world_control.WorldControl")(**fields))

    def _command(self, service: str, request: Any) -> None:
        name = f"/world/{self.world}/{service}"
        reply = self.requester.request(name, request, "boolean.Boolean", timeout=10.0)
        if reply is None:
            raise RunError(f"Gazebo did not answer the request {name}")
        if not reply.data:
            raise RunError(f"Gazebo refused the request {name}")

    def close(self) -> None:
        self.requester.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _pose_message(pose: Floats, name: str = "") -> Any:
    position = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
    orientation = dict(zip("xyzw", to_quaternion(pose), strict=True))
    return message("pose.Pose")(name=name, position=position, orientation=orientation)
