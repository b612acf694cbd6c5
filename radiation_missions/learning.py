"""Gymnasium environments on the kinematic simulator. Importing this module registers them."""

import contextlib
import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from radiation_core.errors import RunError, unknown
from radiation_missions.robot.records import Command, Observation
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.simulation.scenario import Lidar
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidTrial

try:
    import gymnasium
except ImportError:
    raise RunError("this needs the extra `gym`: pip install '.[gym]' in a checkout") from None

_SPEED, _TURN = 0.4, 1.0  # m/s, rad/s
_LIDAR = Lidar(beams=17)  # The last beam repeats the first.
_NEAR = 1.0  # m
_PRIZE = 100.0
_COUNTS_PER_POINT = 100.0
_TASKS = ("avoid", "search")

Array = NDArray[np.float32]


class RadiationEnv(gymnasium.Env[Array, Array]):
    """The rover in a random room of `gzrad trial avoid --rooms`. See docs/howto/search.md.

    Args:
        task: `avoid` ends within 1 m of the goal, and `search` within 1 m of any source.
    """

    def __init__(self, task: str = "avoid") -> None:
        if task not in _TASKS:
            raise unknown(None, "task", task, _TASKS)
        self._task = task
        self._files = contextlib.ExitStack()
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = gymnasium.spaces.Box(
            -2.0, 2.0, (7 + _LIDAR.beams - 1,), np.float32
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        room = int(self.np_random.integers(2**31))
        whole = self._files.enter_context(staged(AvoidTrial("avoid", rooms=True), room))
        scenario = dataclasses.replace(whole, step=1.0, lidar=_LIDAR, plan=whole.occupancy)
        scene, self._grid = scenario.scene(), scenario.grid
        sources = [scene.pose_of(source)[:2, 3] for source in scene.sources]
        self._goal = scenario.goal if self._task == "avoid" else None
        self._targets = [self._goal] if self._goal else sources
        gaps = distance_transform_edt(scenario.occupancy == 0) * self._grid.resolution
        self._is_clear = gaps > scenario.robot_radius
        self._simulator = KinematicSimulator(scenario, room)
        return self._sensed(self._simulator.step(Command())), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        speed, turn = np.clip(action, -1, 1).tolist()
        if not math.isfinite(speed + turn):
            raise ValueError(f"an action must be finite, not {action}")
        seen = self._simulator.step(Command(_SPEED * speed, _TURN * turn))
        (x, y, _), (left, bottom), side = seen.pose, self._grid.origin, self._grid.resolution
        row, column = int((y - bottom) / side), int((x - left) / side)
        # A step is shorter than a wall and the robot are wide, so it cannot jump one.
        collided = not self._is_clear[row : row + 1, column : column + 1].any()
        arrived = not collided and any(math.dist((x, y), t) < _NEAR for t in self._targets)
        dose = self._simulator.truth[-1].dose
        reward = _PRIZE * (arrived - collided) - dose / _COUNTS_PER_POINT - 0.1
        info = {"dose": dose, "is_success": arrived}
        return self._sensed(seen), reward, arrived or collided, False, info

    def close(self) -> None:
        self._files.close()

    def _sensed(self, seen: Observation) -> Array:
        assert seen.scan is not None
        x, y, yaw = seen.pose
        ahead = (complex(*self._goal) - complex(x, y)) * np.exp(-1j * yaw) if self._goal else 0j
        own = [x / 10, y / 10, math.cos(yaw), math.sin(yaw), ahead.real / 20, ahead.imag / 20]
        rate = math.log10(1 + seen.readings[-1].value) / 4
        ranges = np.minimum(seen.scan.ranges[:-1] / seen.scan.reach, 1)
        return np.concatenate([[rate, *own], ranges]).clip(-2, 2).astype(np.float32)


for _task in _TASKS:
    gymnasium.register(
        f"Radiation{_task.title()}-v0",
        f"{__name__}:RadiationEnv",
        max_episode_steps=300,
        kwargs={"task": _task},
    )
