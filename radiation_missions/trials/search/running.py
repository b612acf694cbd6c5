"""One search, scored against the true sources."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gazebo_radiation.description.records import Source
from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import Place
from radiation_core.reading import Flag
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel, Walls, unshielded
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior
from radiation_missions.missions.search.active import ActiveSearch
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.boustrophedon import Boustrophedon
from radiation_missions.missions.search.mission import Answer, Search, Strategy
from radiation_missions.missions.search.particle_filter import ParticleFilter
from radiation_missions.missions.search.settings import SearchSettings
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Mission, Observation, Pose2D
from radiation_missions.simulation.backends import simulate_alone
from radiation_missions.simulation.rooms import CONCRETE
from radiation_missions.simulation.scenario import Scenario, robots_detector
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.runs import Job, MissionOutcome
from radiation_missions.trials.search.scenarios import SearchTrial, staged

FOUND_WITHIN = 1.0
"""In m. A reported source that is further from its true one is invented, and that one is missed."""

_STEERING = NavigatorSettings(speed=0.5, lookahead=0.5, robot_radius=0.7, inflation_radius=1.0)
_DEAD_TIME, _SCATTER = DeadTime(19.7e-6), 0.1  # from the data sheet of the thesis's detector
_POSITION_ERROR = 0.1  # m along each axis, drawn anew each second
_FRAME_PERIOD = 8.0  # s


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


def area_of(trial: SearchTrial, scenario: Scenario) -> Area:
    clearance = _STEERING.robot_radius + scenario.grid.resolution
    start = scenario.start[:2]
    return Area(scenario.grid, scenario.occupancy, start, clearance, trial.polygon, Place("--area"))


def run_search(trial: SearchTrial, job: Job) -> SearchOutcome:
    with (
        staged(trial, job.seed) as scenario,
        simulate_alone(trial.sim, scenario, job.seed) as simulator,
    ):
        strategy = _strategy(trial, scenario, job)
        navigator = Navigator(scenario.grid, scenario.occupancy, scenario.start[:2], _STEERING)
        mission: Mission = Search(strategy, navigator, _STEERING.lookahead)
        if trial.fault == "position":
            mission = _Misplaced(mission, job.seed)
        frames: list[list[Any]] = []

        def watch(observation: Observation) -> None:
            if observation.time >= _FRAME_PERIOD * len(frames) + 1:
                frames.append([len(simulator.track), strategy.belief().round(2).tolist()])

        # A hill may hide every source. That share of the dose is reported.
        run = run_mission(scenario, mission, simulator, watch, Flag.OUT_OF_DATA)
        truth = _true_sources(scenario)
    answer = strategy.answer()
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
        held=held if job.method == "ours" else [],
        hiding=answer.hiding,
        background=answer.background,
        doubts=list(answer.doubts),
        track=run.track.round(2).tolist(),
        frames=frames,
    )


def _strategy(trial: SearchTrial, scenario: Scenario, job: Job) -> Strategy:
    area = area_of(trial, scenario)
    if job.method == "paper":
        return ParticleFilter(area, job.seed)
    if job.method == "boustrophedon":
        return Boustrophedon(area, scenario.start[:2], trial.lanes)
    # In a world of the user's, nothing is known of the walls' make or of the sources' height.
    knows_walls = trial.world is None and trial.fault != "wall"
    walls = Walls(scenario.grid, scenario.occupancy > 0, CONCRETE) if knows_walls else unshielded
    pool, prior = (
        BatchPool(DetectorModel(dead_time=_DEAD_TIME)),
        Prior(None if trial.world else 0.0, _SCATTER),
    )
    posterior = Posterior(pool, ForwardModel(walls), prior, job.seed)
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
