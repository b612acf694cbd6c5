"""One run of a trial: a seed, a method and a simulator."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.transforms import Floats
from radiation_layer import LayerSettings
from radiation_layer.costmap.cost import cost_mask
from radiation_missions.missions.avoidance.mission import Crossing
from radiation_missions.missions.exploration.mission import Exploration
from radiation_missions.navigation.layer_link import LayerLink
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Observation
from radiation_missions.simulation.backends import simulate
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.runs import Job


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
    """Run one mission. The methods differ only in the mask that the planner is given."""
    settings, aware = trial.layer(job.method), job.method != "unaware"
    steering = NavigatorSettings(neutral_cost=trial.neutral_cost)
    with (
        staged(trial, job.seed) as scenario,
        simulate(trial.sim, scenario, settings, job.seed) as (simulator, surveyed),
    ):
        layer: LayerLink = TrueLayer(scenario, settings) if job.method == "oracle" else surveyed
        if scenario.goal is None:
            explorer = Exploration(scenario.grid, steering, layer, aware)
            run = run_mission(scenario, explorer, simulator)
            seen = coverage(scenario, explorer.mapper.occupancy)
        else:
            navigator = Navigator(scenario.grid, scenario.occupancy, scenario.goal, steering)
            run, seen = run_mission(scenario, Crossing(navigator, layer, aware), simulator), None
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


def coverage(scenario: Scenario, mapped: NDArray[np.int8]) -> float:
    """Return the share of the floor, as far as it is joined to the start, that is on a map."""
    parts, _ = ndimage.label(scenario.occupancy == 0)
    floor = parts == parts[scenario.grid.cell_of(scenario.start[:2])]
    return float((mapped[floor] >= 0).mean())
