"""The same crossing twice: unaware of radiation, and steering by it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from radiation_core.cli import progress
from radiation_core.reading import UNITS
from radiation_core.transforms import Floats
from radiation_layer import LayerSettings
from radiation_missions.missions.avoidance.mission import Crossing
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Observation
from radiation_missions.simulation.backends import simulate
from radiation_missions.simulation.recording import recording
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import Run, run_mission
from radiation_missions.simulation.worlds import layer_settings

LAYER = layer_settings("demo")
NAVIGATOR = NavigatorSettings()


@dataclass(frozen=True)
class Comparison:
    """Both runs, and what the aware robot's layer made of the true `field`."""

    scenario: Scenario
    settings: LayerSettings
    sim: str
    seed: int
    unaware: Run
    aware: Run
    estimate: Floats
    field: Floats

    @property
    def runs(self) -> dict[str, Run]:
        return {"unaware": self.unaware, "aware": self.aware}

    @property
    def rate_unit(self) -> str:
        return UNITS[self.aware.truth[0].unit][0]

    @property
    def dose_unit(self) -> str:
        return UNITS[self.aware.truth[0].unit][1]

    @property
    def failures(self) -> list[str]:
        """A sentence for each reason why the doses should not be compared."""
        found = []
        for name, run in self.runs.items():
            if not run.reached_goal:
                found.append(f"The {name} robot had not reached the goal after {run.time:g} s.")
            if run.collided:
                found.append(f"The {name} robot touched an obstacle.")
        return found


def compare(
    scenario: Scenario, settings: LayerSettings, sim: str, seed: int, bags: Path | None = None
) -> Comparison:
    """Run both crossings on the simulator `sim`, and record them in `bags`, if that is given."""
    plain = replace(settings, estimator="interpolation")  # Nobody heeds it, so it may be cheap.
    unaware, _ = cross(scenario, sim, seed, False, plain, bags and bags / "unaware")
    aware, estimate = cross(scenario, sim, seed, True, settings, bags and bags / "aware")
    field = scenario.true_field()[1]
    return Comparison(scenario, settings, sim, seed, unaware, aware, estimate, field)


def cross(
    scenario: Scenario,
    sim: str,
    seed: int,
    aware: bool,
    settings: LayerSettings = LAYER,
    bag: Path | None = None,
) -> tuple[Run, Floats]:
    """Run one crossing. Return its score, and the rates that the layer estimated."""
    goal = scenario.goal
    assert goal is not None
    navigator = Navigator(scenario.grid, scenario.occupancy, goal, NAVIGATOR)
    distance = math.dist(scenario.start[:2], goal)
    with (
        simulate(sim, scenario, settings, seed) as (simulator, layer),
        progress("aware" if aware else "unaware", round(distance * 100), "cm") as bar,
        recording(bag, scenario) as recorder,
    ):
        layer = recorder.watching(layer, settings) if recorder else layer

        def show(observation: Observation) -> None:
            gained = distance - math.dist(observation.pose[:2], goal)
            bar.update(max(round(gained * 100) - bar.n, 0))

        run = run_mission(
            scenario, Crossing(navigator, layer, aware), simulator, show, recorder=recorder
        )
        return run, layer.rates()
