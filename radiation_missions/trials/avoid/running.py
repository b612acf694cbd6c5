"""One run of a trial: a seed, a method and a simulator."""

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.transforms import Floats
from radiation_core.user_code import load_reference
from radiation_layer import LayerSettings
from radiation_layer.costmap.cost import cost_mask
from radiation_layer.prediction.estimate_cache import named_estimator
from radiation_missions.missions.avoidance.mission import Crossing
from radiation_missions.missions.exploration.mission import Exploration
from radiation_missions.navigation.layer_link import LayerLink
from radiation_missions.navigation.mapping import Mapper
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Mission, Observation, Simulator
from radiation_missions.simulation.backends import simulate, simulate_alone
from radiation_missions.simulation.carried import responses
from radiation_missions.simulation.recording import Recorder, recording
from radiation_missions.simulation.robots import ROVER_RADIUS
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.entrants import Watched, briefing_of, entered
from radiation_missions.trials.isolation import watchdog
from radiation_missions.trials.runs import Job

_START_UP = 300.0  # s that a simulator may take to start, beside a user's estimator


class TrueLayer:
    """A `LayerLink` that shows the true field. It is the yardstick, and no robot could have it."""

    def __init__(self, scenario: Scenario, settings: LayerSettings) -> None:
        self._rates = scenario.true_field()[1]
        self._grid, self._settings, self._present = scenario.grid, settings, 0.0

    def set_map(self, occupancy: NDArray[np.int8]) -> None:
        pass

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        pass

    def update(self, observation: Observation) -> None:
        self._present = float(self._rates[self._grid.cell_of(observation.pose[:2])])

    def mask(self) -> NDArray[np.int8]:
        return cost_mask(self._rates, self._settings.cost_range(self._present))

    def rates(self) -> Floats:
        return self._rates


def run_job(trial: AvoidTrial, job: Job) -> AvoidOutcome:
    """Run one mission. Our methods differ only in the mask that the planner is given."""
    with (
        staged(trial, job.seed) as scenario,
        contextlib.ExitStack() as running,
        recording(job.bag, scenario) as recorder,
    ):
        steering = NavigatorSettings(neutral_cost=trial.neutral_cost)
        steering = steering.widened(scenario.robot_radius - ROVER_RADIUS)
        mapper = Mapper(scenario.grid)
        mission: Mission
        if job.guest:
            simulator = running.enter_context(simulate_alone(trial.sim, scenario, job.seed))
            limits = steering.speed, steering.turn_rate
            briefing = briefing_of(trial.mission, job.seed, scenario, *limits, goal=scenario.goal)
            mission = running.enter_context(entered(job.guest, briefing))
        else:
            with watchdog(job.entrant.patience + _START_UP if job.entrant else None):
                simulator, layer = running.enter_context(_simulate(trial, job, scenario, recorder))
            aware = job.method != "unaware"
            if scenario.goal is None:
                mission = Exploration(scenario.grid, steering, layer, aware)
                mapper = mission.mapper
            else:
                navigator = Navigator(scenario.grid, scenario.occupancy, scenario.goal, steering)
                mission = Crossing(navigator, layer, aware)
            mission = Watched(mission, job.entrant.patience) if job.entrant else mission

        def map_for_guest(observation: Observation) -> None:
            if job.guest and observation.scan:
                mapper.add(observation.pose, observation.scan)

        run = run_mission(scenario, mission, simulator, map_for_guest, recorder=recorder)
        seen = None if scenario.goal else coverage(scenario, mapper.occupancy)
    return AvoidOutcome(
        seed=job.seed,
        method=job.method,
        success=run.reached_goal and not run.collided,
        dose=run.dose,
        time=round(run.time, 6),
        length=run.length,
        collided=run.collided,
        coverage=seen,
        track=run.track.round(3).tolist(),
        rates=[reading.value for reading in run.truth],
    )


@contextlib.contextmanager
def _simulate(
    trial: AvoidTrial, job: Job, scenario: Scenario, recorder: Recorder | None
) -> Iterator[tuple[Simulator, LayerLink]]:
    """Start the simulator, and the layer that one of our missions steers by."""
    settings = trial.layer(job.method)
    settings = dataclasses.replace(
        settings,
        responses=responses(scenario.detectors),
        robot_radius=settings.robot_radius + (scenario.robot_radius - ROVER_RADIUS),
    )
    # The node could not place the detectors of a robot that has no TF tree.
    estimator = named_estimator if trial.robot else None
    if job.entrant:
        estimator = load_reference(job.entrant.name)
    with simulate(trial.sim, scenario, settings, job.seed, estimator) as (simulator, layer):
        is_oracle = job.method == "oracle"
        layer = TrueLayer(scenario, settings) if is_oracle else layer
        if recorder:
            layer = recorder.watching(
                layer, None if is_oracle else settings, job.entrant.name if job.entrant else None
            )
        yield simulator, layer


def coverage(scenario: Scenario, mapped: NDArray[np.int8]) -> float:
    """Return the share of the floor, as far as it is joined to the start, that is on a map."""
    parts, _ = ndimage.label(scenario.occupancy == 0)
    floor = parts == parts[scenario.grid.cell_of(scenario.start[:2])]
    return float((mapped[floor] >= 0).mean())
