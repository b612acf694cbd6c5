"""A user's estimator, mission or ROS node, as a method of a trial."""

import contextlib
import dataclasses
import functools
import hashlib
import math
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.errors import InputError, Place, RunError
from radiation_core.user_code import load_reference, source_files
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.briefing import Briefing
from radiation_missions.robot.records import Command, Mission, Observation
from radiation_missions.simulation.backends import require_ros
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.trials.isolation import IsolatedError, call_alone, watchdog
from radiation_missions.trials.runs import Entrant

_AT_GOAL = NavigatorSettings().goal_tolerance


def admit(kind: str, name: str, patience: float) -> Entrant:
    """Check what the option `--KIND` names, and note the state of its files."""
    place, folder = Place(f"--{kind}"), Path.cwd()
    if kind == "node":
        files = _files_of_command(name, place)
    else:
        try:
            files = call_alone(functools.partial(_loaded_files, name, patience), folder)
        except IsolatedError as error:
            raise InputError(place, str(error)) from None
    digest = hashlib.sha256(b"\0".join([name.encode(), *(file.read_bytes() for file in files)]))
    return Entrant(kind, name, folder, patience, digest.hexdigest()[:12])


def _loaded_files(reference: str, patience: float) -> list[Path]:
    with watchdog(patience):
        load_reference(reference)
    return source_files(reference)


def _files_of_command(command: str, place: Place) -> list[Path]:
    require_ros()
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(place, f"{command!r} is no command: {error}") from None
    if not words or not (program := shutil.which(words[0])):
        raise InputError(place, f"{command!r} does not begin with a program that can be run")
    return [Path(word) for word in [program, *words[1:]] if Path(word[:255]).is_file()]


def briefing_of(
    trial: str, seed: int, scenario: Scenario, speed: float, turn_rate: float, **errand: Any
) -> Briefing:
    """Return what a mission may know of a scenario. Its map is a copy, so it cannot move a wall."""
    known = scenario.grid, scenario.given_map.copy(), scenario.start, scenario.robot_radius
    limits = speed, turn_rate, float(scenario.time_limit)
    return Briefing(trial, seed, *known, scenario.detectors, *limits, **errand)


class Watched:
    """A `Mission` of ours, whose steps call a user's code, and so may hang."""

    def __init__(self, mission: Mission, patience: float) -> None:
        self._mission, self._patience = mission, patience

    @property
    def done(self) -> bool:
        return self._mission.done

    @property
    def path(self) -> Any:
        return getattr(self._mission, "path", None)

    @property
    def lift(self) -> float:
        return float(getattr(self._mission, "lift", 0.0))

    def step(self, observation: Observation) -> Command:
        with watchdog(self._patience):
            return self._mission.step(observation)


class Guest(Watched):
    """A user's mission, held to the robot's limits. It is also done once it is at a goal."""

    def __init__(self, mission: Any, briefing: Briefing, patience: float) -> None:
        super().__init__(mission, patience)
        self._briefing, self._is_done = briefing, False

    @property
    def done(self) -> bool:
        return self._is_done

    def step(self, observation: Observation) -> Command:
        briefing = self._briefing
        if briefing.goal and math.dist(observation.pose[:2], briefing.goal) <= _AT_GOAL:
            self._is_done = True
        if self._is_done:
            return Command()
        given = super().step(observation)
        with watchdog(self._patience):
            if callable(done := getattr(self._mission, "done", False)):
                raise RunError("its `done` is a method, and must be an attribute or a property")
        self._is_done = bool(done)
        try:
            speed, turn = np.asarray(given, np.float64).reshape(2).tolist()
        except (TypeError, ValueError):
            speed = turn = math.nan
        if not math.isfinite(speed + turn):
            raise RunError(f"its step returned {given!r}, and not a finite speed and turn")
        # Both shrink alike, so that the robot stays on the arc that was asked for.
        excess = max(abs(speed) / briefing.speed, abs(turn) / briefing.turn_rate, 1.0)
        return Command(speed / excess, turn / excess)

    def answer(self, name: str, needed: Sequence[str]) -> list[Mapping[str, Any]]:
        """Return the attribute that lists what it found, as mappings with some finite numbers."""
        with watchdog(self._patience):
            found: Any = getattr(self._mission, name, None)
        try:
            rows = [vars(r) if dataclasses.is_dataclass(r) else dict(r) for r in found]
            if all(math.isfinite(row[key]) for row in rows for key in needed):
                return list(rows)
        except (TypeError, ValueError, KeyError):
            pass
        keys = ", ".join(needed)
        raise RunError(f"its `{name}` must be a list of dicts, each with a finite {keys}")


@contextlib.contextmanager
def entered(entrant: Entrant, briefing: Briefing) -> Iterator[Guest]:
    """Start a user's mission or node, for one run."""
    if entrant.kind == "node":
        from radiation_missions.simulation.ros.node_mission import node_mission

        with node_mission(shlex.split(entrant.name), briefing, entrant.patience) as mission:
            yield Guest(mission, briefing, 2 * entrant.patience + 10)  # It has its own watch.
    else:
        with watchdog(entrant.patience):
            own = load_reference(entrant.name)(briefing)
        yield Guest(own, briefing, entrant.patience)
