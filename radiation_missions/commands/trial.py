"""`gzrad trial`."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from radiation_analysis.commands.options import estimator_option
from radiation_core.cli import config_option, setting_option, transport_option, warn
from radiation_core.errors import InputError, Place
from radiation_core.settings import NOT_NEGATIVE, Setting
from radiation_core.units import TIME
from radiation_layer.settings import LayerSettings
from radiation_missions.commands import inspect, search, suite
from radiation_missions.commands.options import (
    Batch,
    choice,
    drift_option,
    node_option,
    place_option,
    quantity_option,
    robot_option,
    trial_options,
    world_option,
)
from radiation_missions.commands.track import track
from radiation_missions.navigation.settings import NavigatorSettings

_METHODS = ("unaware", "paper", "ours", "oracle")
_DEAD_TIME = Setting(
    "0 us", "The paralysable dead time of our rover's counter.", NOT_NEGATIVE, kind=TIME
)


def _options(lower: int, upper: int) -> Callable[[Any], Any]:
    """Return the options of both missions, with the paper's thresholds for this one."""
    return trial_options(
        _METHODS,
        world_option,
        config_option,
        transport_option,
        place_option("--start"),
        choice(
            "--mount", ["offset", "centred"], "The detector's: offset is 0.2 m ahead, 0.1 m left."
        ),
        choice("--field", ["unknown", "known"], "known gives the layer an earlier survey."),
        setting_option(LayerSettings, "lower_threshold", "--lower", default=f"{lower} cps"),
        setting_option(LayerSettings, "upper_threshold", "--upper", default=f"{upper} cps"),
        setting_option(
            LayerSettings,
            "ceiling",
            description="The rate of the highest cost, outside hot zones. auto: 5 times --upper.",
        ),
        click.option(
            "--nuclides", is_flag=True, help="Real nuclides and concrete, which scatters."
        ),
        drift_option,
        quantity_option("--dead-time", _DEAD_TIME),
        setting_option(NavigatorSettings, "neutral_cost"),
        estimator_option("That of the method ours", "sources"),
        robot_option,
        node_option,
    )


@click.group("trial")
def command() -> None:
    """Run a mission over many seeds, and compare methods by their dose.

    Example: gzrad trial avoid --seeds 20
    """


command.add_command(inspect.command)
command.add_command(search.command)
command.add_command(suite.command)
command.add_command(track)


@command.command()
@click.option("--rooms", is_flag=True, help="A random room for each seed, with 1 to 5 sources.")
@place_option("--goal")
@click.option("--lane", is_flag=True, help="The method ours marks a lane, as NavFn needs.")
@_options(10, 50)
def avoid(batch: Batch, **options: Any) -> None:
    """Drive to a goal. By default, past one source on open ground, as West et al. (2022) do.

    Example: gzrad trial avoid --seeds 20 --mount centred --neutral-cost 50
    """
    if options["rooms"] and options["world"]:
        raise InputError(Place("--rooms"), "it makes its own worlds. Leave out --world.")
    _run("avoid", batch, **options)


@command.command()
@_options(50, 250)
def explore(batch: Batch, **options: Any) -> None:
    """Map an unknown place with a lidar. By default, a random room with five sources.

    Example: gzrad trial explore --seeds 5 --methods unaware,ours
    """
    _run("explore", batch, **options)


def _run(mission: str, batch: Batch, **settings: Any) -> None:
    # These take a second or two to load, which `gzrad --help` should not have to wait for.
    from radiation_missions.commands.trial_runner import run_trial
    from radiation_missions.trials.avoid import report
    from radiation_missions.trials.avoid.running import run_job
    from radiation_missions.trials.avoid.scenarios import check
    from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial

    if isinstance(settings["world"], str):
        settings |= _shipped_thresholds(settings["world"])
    if settings["robot"] and (settings["mount"] != "offset" or settings["dead_time"]):
        option = Place("--dead-time" if settings["dead_time"] else "--mount")
        raise InputError(option, "your robot has its own. Leave out --robot.")
    trial = AvoidTrial(mission, **settings)
    for doubt in check(trial, batch.first_seed):
        warn(doubt)
    unit = report.dose_unit(trial)
    run_trial(batch, trial, run_job, AvoidOutcome, report, bulky=("track", "rates"), dose_unit=unit)


def _shipped_thresholds(world: str) -> dict[str, str]:
    """Return a shipped world's own `lower` and `upper`, but for any that the user gave."""
    from radiation_missions.simulation.worlds import layer_settings

    own, source = layer_settings(world), click.get_current_context().get_parameter_source
    thresholds = {"lower": own.lower_threshold, "upper": own.upper_threshold}
    return {key: rate for key, rate in thresholds.items() if source(key) is ParameterSource.DEFAULT}
