"""Running a mission on a simulator, and judging it by the truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from radiation_core.errors import RunError
from radiation_core.grid import OCCUPIED
from radiation_core.reading import Flag, Reading
from radiation_core.transforms import Floats
from radiation_layer import LayerSettings
from radiation_missions.robot.records import Command, Mission, Observation, Simulator
from radiation_missions.simulation.recording import Recorder
from radiation_missions.simulation.scenario import Scenario

_SAME_TIME = 1e-6  # s
_DRIFTS = 3  # A robot cannot come nearer to its goal than it knows where it is.


@dataclass(frozen=True)
class Run:
    """What truly happened.

    Attributes:
        track: The robot's places (n, 2), in m.
        truth: The true rate at its detector, in windows that cover the whole run.
        clearance: The least gap between the robot and an occupied cell of the map, in m.
    """

    track: Floats
    truth: tuple[Reading, ...]
    reached_goal: bool
    clearance: float

    @property
    def dose(self) -> float:
        """In the unit that `UNITS` gives for the sum of the readings."""
        return math.fsum(reading.dose for reading in self.truth)

    @property
    def doubtful_dose(self) -> float:
        """That of the readings which came through more shielding than the data cover."""
        return math.fsum(each.dose for each in self.truth if each.flags & Flag.OUT_OF_DATA)

    @property
    def time(self) -> float:
        return math.fsum(reading.duration for reading in self.truth)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.track, axis=0), axis=1).sum())

    @property
    def collided(self) -> bool:
        return self.clearance <= 0


def run_mission(
    scenario: Scenario,
    mission: Mission,
    simulator: Simulator,
    on_step: Callable[[Observation], None] = lambda _: None,
    tolerated: Flag = Flag.NONE,
    recorder: Recorder | None = None,
) -> Run:
    """Step both until the mission is done or the time is up, and a counting window has closed.

    Raises:
        RunError: The true dose is in doubt, by a flag that is not `tolerated`.
    """
    windows, observation = len(simulator.truth), simulator.step(Command())
    while True:
        closed, windows = simulator.truth[windows:], len(simulator.truth)
        if recorder:
            recorder.sensed(observation, closed)
        command = mission.step(observation)
        on_step(observation)
        if recorder:
            recorder.decided(mission, command, with_path=bool(closed))
        if closed and (mission.done or observation.time >= scenario.time_limit):
            break
        if observation.time > 2 * scenario.time_limit:
            raise RunError("the robot's detector gives no readings, so its dose is unknown")
        simulator.lift = getattr(mission, "lift", 0.0)
        observation = simulator.step(command)
    _check_truth(simulator.truth, simulator.began, tolerated)
    track = np.array(simulator.track)[:, :2]
    goal = scenario.goal
    near = scenario.robot_radius + _DRIFTS * scenario.drift
    at_goal = math.dist(track[-1], goal) <= near if goal else mission.done
    return Run(track, tuple(simulator.truth), at_goal, clearance(scenario, track))


def clearance(scenario: Scenario, track: Floats) -> float:
    """Return a lower bound on the gap between the robot and any obstacle along a track, in m."""
    grid = scenario.grid
    obstacles = KDTree(grid.centre_of(*np.nonzero(scenario.occupancy >= OCCUPIED)))
    nearest = float(obstacles.query(track)[0].min())
    return nearest - grid.resolution / math.sqrt(2) - scenario.robot_radius


class EstimateScore(NamedTuple):
    """Shares of the floor. One that is a share of nothing is 1.

    Attributes:
        covered: That which has an estimate.
        within_two: Of that, where the estimate is within a factor of two of the truth.
        hot_found: Of that over the upper threshold, where the estimate is over the lower one.
    """

    covered: float
    within_two: float
    hot_found: float


def score_estimate(estimate: Floats, field: Floats, settings: LayerSettings) -> EstimateScore:
    """Compare rates with a true field that is NaN off the floor."""
    floor, thresholds = ~np.isnan(field), settings.thresholds()
    shown, true = estimate[floor], field[floor]
    known = ~np.isnan(shown)
    near = ((shown <= 2 * true) & (true <= 2 * shown))[known]
    found = shown[true >= thresholds.upper] > thresholds.lower
    return EstimateScore(
        *(float(part.mean()) if part.size else 1.0 for part in (known, near, found))
    )


def _check_truth(truth: list[Reading], began: float, tolerated: Flag) -> None:
    covered = began
    for reading in truth:
        if abs(reading.time - reading.duration - covered) > _SAME_TIME:
            raise RunError(f"the true readings break off at {covered:g} s, so the dose is unknown")
        if reading.flags & (Flag.STALE | Flag.INCOMPLETE | Flag.OUT_OF_DATA) & ~tolerated:
            raise RunError(f"the true reading at {reading.time:g} s is in doubt: {reading.flags!r}")
        covered = reading.time
