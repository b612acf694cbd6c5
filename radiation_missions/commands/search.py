"""`gzrad trial search`."""

from typing import Any

import click

from radiation_core.cli import config_option, setting_option, transport_option
from radiation_core.errors import InputError, Place
from radiation_core.settings import Range
from radiation_missions.commands.options import (
    Batch,
    area_option,
    choice,
    drift_option,
    node_option,
    place_option,
    robot_option,
    trial_options,
    world_option,
)
from radiation_missions.missions.search.settings import SearchSettings


@click.command("search")
@trial_options(
    ("paper", "boustrophedon", "ours"),
    choice(
        "--scene",
        ["1", "2", "3", "all", "random", "unknown"],
        "A run of the thesis, all three, or random. unknown has scatter, any heights and walls.",
    ),
    world_option,
    config_option,
    transport_option,
    place_option("--start"),
    area_option,
    choice("--fault", ["none", "position", "wall", "height"], "What the robot is wrong about."),
    setting_option(SearchSettings, "weakest"),
    setting_option(SearchSettings, "lanes", within=Range(0.1, 100)),
    drift_option,
    robot_option,
    node_option,
)
def command(batch: Batch, **given: Any) -> None:
    """Find lost sources with a skid-steer robot, as in the thesis of Cihlář.

    Example: gzrad trial search --scene all --seeds 10 --methods boustrophedon,ours
    """
    from radiation_missions.commands.trial_runner import run_trial
    from radiation_missions.simulation.backends import check_simulator
    from radiation_missions.trials.search import report
    from radiation_missions.trials.search.running import SearchOutcome, area_of, run_search
    from radiation_missions.trials.search.scenarios import SearchTrial, staged

    if given["world"] and (given["scene"] != "1" or given["fault"] in ("wall", "height")):
        raise InputError(
            Place("--world"), "it has its own sources and walls. Leave out the others."
        )
    trial = SearchTrial(**given)
    check_simulator(trial.sim, trial.drift)
    with staged(trial, batch.first_seed) as scenario:
        area_of(trial, scenario)
        scenario.true_field(stride=max(scenario.grid.shape) // 3)
    run_trial(batch, trial, run_search, SearchOutcome, report, bulky=("track", "frames"))
