"""One search, scored against the true sources."""

import contextlib
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gazebo_radiation.description.records import Source
from radiation_core.errors import Place
from radiation_core.reading import Flag
from radiation_core.transforms import Floats
from radiation_layer.inference.source_report import FoundSource
from radiation_layer.inference.wall_fit import FittedWalls
from radiation_missions.missions.search.active import ActiveSearch
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.boustrophedon import Boustrophedon
from radiation_missions.missions.search.mission import Answer, Search, Strategy, without_intervals
from radiation_missions.missions.search.model import among_walls
from radiation_missions.missions.search.particle_filter import ParticleFilter
from radiation_missions.missions.search.settings import SearchSettings
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Mission, Observation, Pose2D
from radiation_missions.simulation.backends import simulate_alone
from radiation_missions.simulation.carried import robots_detector
from radiation_missions.simulation.recording import recording
from radiation_missions.simulation.robots import SKID_STEER_RADIUS
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.entrants import briefing_of, entered
from radiation_missions.trials.runs import Job, MissionOutcome
from radiation_missions.trials.search.scenarios import SearchTrial, staged

FOUND_WITHIN = 1.0
"""In m. A reported source that is further from its true one is invented, and that one is missed."""

_STEERING = NavigatorSettings(speed=0.5, lookahead=0.5, robot_radius=0.7, inflation_radius=1.0)
_POSITION_ERROR = 0.1  # m along each axis, drawn anew each second
_FRAME_PERIOD = 8.0  # s
_INTERVALS = ("x_interval", "y_interval", "strength_interval")


@dataclass(frozen=True)
class SearchOutcome(MissionOutcome):
    """One run.

    Attributes:
        success: Whether it ended in time, with no collision, all sources found and none invented.
        truth: The x, y and cps at 1 m of each true source.
        sources: Those that were reported.
        errors: For each true source that a reported one can be paired with, their distance in m.
        strength_errors: The same pairs' reported strength over the true one, less 1.
        held: Whether each of their intervals of x, y and strength holds the truth.
        frames: The robot's step, and the belief then, for the animation.
    """

    truth: list[list[float]]
    sources: list[dict[str, Any]]
    errors: list[float]
    strength_errors: list[float]
    held: list[list[bool]]
    hiding: float | None
    background: float | None
    doubts: list[str]
    track: list[list[float]]
    frames: list[list[Any]]

    @property
    def is_count_right(self) -> bool:
        return len(self.sources) == len(self.truth)

    @property
    def invented(self) -> int:
        return len(self.sources) - sum(error <= FOUND_WITHIN for error in self.errors)


def _steering(scenario: Scenario) -> NavigatorSettings:
    return _STEERING.widened(scenario.robot_radius - SKID_STEER_RADIUS)


def area_of(trial: SearchTrial, scenario: Scenario) -> Area:
    clearance = _steering(scenario).robot_radius + scenario.grid.resolution
    start = scenario.start[:2]
    return Area(scenario.grid, scenario.occupancy, start, clearance, trial.polygon, Place("--area"))


def run_search(trial: SearchTrial, job: Job) -> SearchOutcome:
    with (
        staged(trial, job.seed) as scenario,
        simulate_alone(trial.sim, scenario, job.seed) as simulator,
        recording(job.bag, scenario) as recorder,
        contextlib.ExitStack() as running,
    ):
        steering, strategy, guest = _steering(scenario), None, None
        area = area_of(trial, scenario)
        mission: Mission
        if job.guest:
            limits = steering.speed, steering.turn_rate
            briefing = briefing_of("search", job.seed, scenario, *limits, area=area.inside)
            mission = guest = running.enter_context(entered(job.guest, briefing))
        else:
            strategy = _strategy(trial, scenario, area, job)
            navigator = Navigator(scenario.grid, scenario.occupancy, scenario.start[:2], steering)
            mission = Search(
                strategy, navigator, area, steering.lookahead, scenario.detectors[0].name
            )
        if trial.fault == "position":
            mission = _Misplaced(mission, job.seed)
        frames: list[list[Any]] = []

        def watch(observation: Observation) -> None:
            if strategy and observation.time >= _FRAME_PERIOD * len(frames) + 1:
                frames.append([len(simulator.track), strategy.belief().round(2).tolist()])

        # A hill may hide every source. That share of the dose is reported.
        run = run_mission(scenario, mission, simulator, watch, Flag.OUT_OF_DATA, recorder)
        truth = _true_sources(scenario)
        told = guest.answer("sources", ("x", "y", "strength")) if guest else []
    answer = strategy.answer() if strategy else Answer([_found(source) for source in told])
    has_intervals = job.method == "ours" or any(_INTERVALS[0] in source for source in told)
    errors, strength_errors, held = _compare(answer, truth)
    is_right = len(answer.sources) == len(truth) and all(e <= FOUND_WITHIN for e in errors)
    return SearchOutcome(
        seed=job.seed,
        method=job.method,
        success=run.reached_goal and not run.collided and is_right,
        dose=run.dose,
        doubtful_dose=run.doubtful_dose,
        time=round(run.time, 6),
        finished=run.reached_goal,
        collided=run.collided,
        truth=truth.tolist(),
        sources=[
            {key: np.asarray(value).tolist() for key, value in dataclasses.asdict(found).items()}
            for found in answer.sources
        ],
        errors=errors,
        strength_errors=strength_errors,
        held=held if has_intervals else [],
        hiding=answer.hiding,
        background=answer.background,
        doubts=list(answer.doubts),
        track=run.track.round(2).tolist(),
        frames=frames,
    )


def _found(told: Mapping[str, Any]) -> FoundSource:
    source = without_intervals(float(told["x"]), float(told["y"]), float(told["strength"]))
    intervals: dict[str, Any] = {k: tuple(map(float, told[k])) for k in _INTERVALS if k in told}
    return dataclasses.replace(source, **intervals)


def _strategy(trial: SearchTrial, scenario: Scenario, area: Area, job: Job) -> Strategy:
    if job.method == "paper":
        return ParticleFilter(area, job.seed)
    if job.method == "boustrophedon":
        return Boustrophedon(area, scenario.start[:2], trial.lanes)
    meter = scenario.detectors[0].model
    walls = FittedWalls(scenario.grid, scenario.occupancy > 0)
    posterior = among_walls(walls, meter.dead_time, meter.relative_noise or None, seed=job.seed)
    return ActiveSearch(area, posterior, SearchSettings(weakest=trial.weakest))


class _Misplaced:
    """A mission that is told a wrong position."""

    def __init__(self, mission: Mission, seed: int) -> None:
        self._mission, self._rng, self._error = mission, np.random.default_rng(seed), np.zeros(2)

    @property
    def done(self) -> bool:
        return self._mission.done

    def step(self, observation: Observation) -> Command:
        x, y, yaw = observation.pose
        pose = Pose2D(x + self._error[0], y + self._error[1], yaw)
        if observation.readings:
            self._error = self._rng.normal(0, _POSITION_ERROR, 2)
        return self._mission.step(dataclasses.replace(observation, pose=pose))


def _true_sources(scenario: Scenario) -> Floats:
    """Return each source's x, y and what the robot's detector counts of it 1 m above."""
    scene = scenario.scene()
    name, rows = robots_detector(scene).name, []
    for source in scene.sources:
        if isinstance(source, Source):
            place = scene.pose_of(source)[:3, 3]
            parts = scene.explain(place + np.array([0, 0, 1.0]), name, transport=False)
            rows.append([*place[:2], sum(part.value for part in parts if part.source is source)])
    return np.reshape(rows, (-1, 3))


def _compare(answer: Answer, truth: Floats) -> tuple[list[float], list[float], list[list[bool]]]:
    gaps = cdist(truth[:, :2], np.reshape([(s.x, s.y) for s in answer.sources], (-1, 2)))
    errors, strength_errors, held = [], [], []
    for true, reported in zip(*linear_sum_assignment(np.sqrt(gaps)), strict=True):
        found = answer.sources[reported]
        errors.append(float(gaps[true, reported]))
        strength_errors.append(float(found.strength / max(truth[true, 2], 1e-30) - 1))
        intervals = found.x_interval, found.y_interval, found.strength_interval
        held.append([bool(a <= v <= b) for v, (a, b) in zip(truth[true], intervals, strict=True)])
    return errors, strength_errors, held
