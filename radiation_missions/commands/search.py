"""`gzrad trial search`."""

from typing import Any

import click

from radiation_core.cli import config_option
from radiation_core.errors import InputError, Place
from radiation_missions.commands.options import (
    Batch,
    area_option,
    choice,
    place_option,
    trial_options,
    world_option,
)


@click.command("search")
@trial_options(
    ("paper", "boustrophedon", "ours"),
    choice(
        "--scene", ["1", "2", "3", "all", "random"], "A run of the thesis, all three, or random."
    ),
    world_option,
    config_option,
    place_option("--start"),
    area_option,
    choice("--fault", ["none", "position", "wall", "height"], "What the robot is wrong about."),
    click.option("--weakest", default="1000 cps", show_default=True, help="To rule out, at 1 m."),
    click.option("--lanes", default=1.0, show_default=True, help="The sweep's spacing, in m."),
)
def command(batch: Batch, **given: Any) -> None:
    """Find lost sources with a skid-steer robot, as in the thesis of Cihlář.

    Example: gzrad trial search --scene all --seeds 10 --methods boustrophedon,ours
    """
    from radiation_missions.commands.trial_runner import run_trial
    from radiation_missions.trials.search import report
    from radiation_missions.trials.search.running import SearchOutcome, area_of, run_search
    from radiation_missions.trials.search.scenarios import SearchTrial, staged

    trial = SearchTrial(**_settings(given))
    with staged(trial, batch.first_seed) as scenario:
        area_of(trial, scenario)
        scenario.true_field(stride=max(scenario.grid.shape) // 3)
    run_trial(batch, trial, run_search, SearchOutcome, report, bulky=("track", "frames"))


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    from radiation_core.units import COUNT_RATE, parse_quantity

    if given["world"] and (given["scene"] != "1" or given["fault"] in ("wall", "height")):
        raise InputError(
            Place("--world"), "it has its own sources and walls. Leave out the others."
        )
    if not 0.1 <= given["lanes"] <= 100:
        raise InputError(Place("--lanes"), f"{given['lanes']} is not from 0.1 to 100 m")
    if not (weakest := parse_quantity(given["weakest"], COUNT_RATE, Place("--weakest"))):
        raise InputError(Place("--weakest"), "it cannot be zero")
    return given | {"weakest": weakest}
