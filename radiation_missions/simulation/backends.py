"""Choosing a simulator, and the layer that goes with it."""

import contextlib
import importlib.util
import shutil
from collections.abc import Iterator
from typing import Any

from gazebo_radiation.gazebo import modules
from radiation_core.errors import InputError, Place, RunError
from radiation_layer import LayerSettings
from radiation_layer.prediction.estimate_cache import MakeEstimator, named_estimator
from radiation_missions.navigation.layer_link import LayerLink, LocalLayer
from radiation_missions.robot.records import Simulator
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.simulation.scenario import Scenario


def missing_for_gazebo() -> str | None:
    """Say what must be installed before a mission can run on Gazebo, if anything."""
    if cause := modules.missing():
        return cause
    if shutil.which("gz") is None:
        return "The program gz is not on the PATH."
    return _missing_ros()


def _missing_ros() -> str | None:
    if importlib.util.find_spec("rclpy") is None:
        return "rclpy is not installed. Source ROS 2, or use `./run` in a checkout."
    return None


def require_ros() -> None:
    if cause := _missing_ros():
        raise RunError(f"cannot run a node. {cause}")


def require_gazebo() -> None:
    """Raise a RunError that says what to install, unless a mission can run on Gazebo."""
    if cause := missing_for_gazebo():
        raise RunError(f"cannot run on Gazebo. {cause}")


def check_simulator(sim: str, drift: float) -> None:
    if sim == "gazebo":
        if drift:
            raise InputError(Place("--drift"), "only the kinematic simulator's pose can drift")
        require_gazebo()


@contextlib.contextmanager
def simulate(
    sim: str,
    scenario: Scenario,
    settings: LayerSettings,
    seed: int,
    estimator: MakeEstimator | None = None,
) -> Iterator[tuple[Simulator, LayerLink]]:
    """Return a context that holds a simulator, `gazebo` or `kinematic`, and a layer for one run.

    On Gazebo the layer is the node, unless an `estimator` is given.
    """
    if sim == "gazebo" and estimator is None:
        with _on_gazebo(scenario, settings, seed) as both:
            yield both
        return
    known = scenario.grid, scenario.given_map, scenario.survey
    layer = LocalLayer(settings, *known, estimator or named_estimator)
    with simulate_alone(sim, scenario, seed) as simulator:
        yield simulator, layer


@contextlib.contextmanager
def simulate_alone(sim: str, scenario: Scenario, seed: int) -> Iterator[Simulator]:
    """Do so for a mission that has no use for a layer."""
    if sim == "kinematic":
        yield KinematicSimulator(scenario, seed)
    else:
        with _on_gazebo(scenario, None, seed) as (simulator, _):
            yield simulator


def _on_gazebo(scenario: Scenario, settings: LayerSettings | None, seed: int) -> Any:
    require_gazebo()
    from radiation_missions.simulation.ros.simulator import on_gazebo

    return on_gazebo(scenario, settings, seed)
