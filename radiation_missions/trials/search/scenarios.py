"""The scenes of a search trial: the thesis's three, all of them at once, or a random one."""

import contextlib
import dataclasses
import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radiation_core.grid import Grid
from radiation_core.resources import share_path
from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation import robots, rooms
from radiation_missions.simulation.own_robot import with_robot
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.worlds import WORLDS, demo_scenario
from radiation_missions.trials.bounds import check_places, errand_of, grid_around

_THESIS = {"1": (3.0, 3.0, 10e3), "2": (-3.0, -8.0, 20e3), "3": (-1.0, -2.0, 30e3)}  # table 5.1
_START = (-9.0, 9.0)
_EDGE = rooms.HALF_SIDE
_SQUARE = (-_EDGE, -_EDGE, _EDGE, -_EDGE, _EDGE, _EDGE, -_EDGE, _EDGE)
_PAIRED = 0.25  # the chance that a source lies 1 m from the one before it
_NEIGHBOURS, _HIGHEST = (0.6, 2.4), 1.2  # m: the gaps within a group, and a source's most height
_BUILDS = (
    ("concrete", 0.1, 0.3),
    ("lead", 0.005, 0.03),
    ("steel", 0.01, 0.05),
    ("wood", 0.05, 0.1),
)
_CELL = 0.1  # m


@dataclass(frozen=True)
class SearchTrial:
    """All that the runs share. The options of `gzrad trial search` describe each field."""

    sim: str = "kinematic"
    scene: str = "1"
    world: Path | str | None = None
    config: Path | None = None
    start: tuple[float, float] | None = None
    area: tuple[float, ...] | None = None
    fault: str = "none"
    weakest: float = 1000.0
    lanes: float = 1.0
    transport: bool = True
    robot: Path | None = None
    drift: float = 0.0

    @property
    def polygon(self) -> tuple[float, ...] | None:
        return self.area or (None if self.world else _SQUARE)


def room(trial: SearchTrial, seed: int) -> rooms.Room:
    if trial.scene == "unknown":
        return _unknown_room(seed)
    walls, sources = [], [_THESIS[name] for name in _THESIS if trial.scene in (name, "all")]
    if trial.scene == "random":
        rng = np.random.default_rng([seed, len(_THESIS)])
        walls, count = rooms.inner_walls(rng)[: rng.integers(4)], rng.integers(7)
        while len(sources) < count:
            is_paired = bool(sources) and rng.random() < _PAIRED
            place = rng.uniform(-_EDGE, _EDGE, 2)
            if is_paired:
                place = sources[-1][:2] + place / np.linalg.norm(place)
            others = [math.dist(place, other[:2]) for other in [*sources, _START]]
            is_clear = rooms.gap_to_walls(place, walls) >= 0.3 and min(others) > 0.999
            if is_clear and np.abs(place).max() <= _EDGE:
                sources.append((float(place[0]), float(place[1]), rng.uniform(1e3, 30e3)))
    return rooms.Room(walls, sources, _START, _START, 0.5 if trial.fault == "height" else 0.0)


def _unknown_room(seed: int) -> rooms.Room:
    """Return nuclides at any height, some in groups, among walls that are each of another build."""
    rng = np.random.default_rng([seed, len("unknown")])
    walls, count = rooms.inner_walls(rng)[: rng.integers(7)], rng.integers(7)
    sources: list[tuple[float, float, float]] = []
    while len(sources) < count:
        place = rng.uniform(-_EDGE, _EDGE, 2)
        if sources and rng.random() < _PAIRED:
            place = sources[-1][:2] + rng.uniform(*_NEIGHBOURS) * place / np.linalg.norm(place)
        gap = min(math.dist(place, other[:2]) for other in [*sources, _START])
        is_clear = rooms.gap_to_walls(place, walls) >= 0.3 and gap >= _NEIGHBOURS[0]
        if is_clear and np.abs(place).max() <= _EDGE:
            sources.append((float(place[0]), float(place[1]), rng.uniform(1e3, 30e3)))
    builds = [_BUILDS[each] for each in rng.integers(len(_BUILDS), size=len(walls))]
    return rooms.Room(
        walls,
        sources,
        _START,
        _START,
        has_nuclides=True,
        heights=rng.uniform(0.03, _HIGHEST, count).round(2).tolist(),
        builds=[(name, round(rng.uniform(low, high), 3)) for name, low, high in builds],
    )


@contextlib.contextmanager
def staged(trial: SearchTrial, seed: int) -> Iterator[Scenario]:
    """Return the scenario of a seed, whose files last as long as the context."""
    robot = share_path("worlds/robots/skid_steer.urdf.xacro")
    with contextlib.ExitStack() as files:
        folder = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="gzrad-trial-")))
        start: tuple[float, ...] = trial.start or _START
        if trial.world in WORLDS:
            base = files.enter_context(demo_scenario(str(trial.world)))
        else:
            if trial.world is None:
                world = folder / "world.sdf"
                world.write_text(room(trial, seed).sdf(), encoding="utf-8")
                grid = Grid.covering((-_EDGE - 1,) * 2, (_EDGE + 1,) * 2, _CELL)
            else:
                world, corners = Path(trial.world), np.reshape(trial.area or (), (-1, 2)).tolist()
                start = trial.start or errand_of(world)[0] or _START
                grid = grid_around(world, trial.config, [start[:2], *corners], _CELL)
            base = Scenario(world, robot, 0.0, 0.0, Pose2D(*start), None, grid)
        scenario = dataclasses.replace(
            base,
            robot=robot,
            robot_radius=robots.SKID_STEER_RADIUS,
            robot_height=robots.SKID_STEER_HEIGHT,
            start=Pose2D(*trial.start) if trial.start else base.start,
            goal=None,
            step=0.5,
            config=trial.config,
            transport=trial.transport,
            drift=trial.drift,
            time_limit=600 + 4 * math.prod(base.grid.shape) * base.grid.resolution**2 / trial.lanes,
        )
        if trial.robot:
            scenario = with_robot(scenario, trial.robot, "cps", trial.sim, folder)
        check_places(scenario)
        yield scenario
