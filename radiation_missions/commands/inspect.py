"""`gzrad trial inspect`."""

from pathlib import Path
from typing import Any

import click

from radiation_core.cli import PATH, transport_option
from radiation_core.errors import InputError, Place, unknown
from radiation_core.settings import NOT_NEGATIVE, Setting
from radiation_core.units import ANGLE
from radiation_missions.commands.options import (
    Batch,
    area_option,
    drift_option,
    place_option,
    quantity_option,
    trial_options,
)

_WORLDS = ("field", "random", "stacks", "drum_store")
_YAW_DRIFT = Setting("0 deg", "That of its heading, such as 1deg.", NOT_NEGATIVE, kind=ANGLE)


@click.command("inspect")
@trial_options(
    ("ours",),
    click.option(
        "--world",
        default="field",
        show_default=True,
        metavar="W",
        help=f"{', '.join(_WORLDS)}, or a folder from `gzrad world`.",
    ),
    click.option(
        "--later", type=PATH, metavar="DIR", help="That folder's world at the next visit."
    ),
    click.option(
        "--visits",
        type=click.IntRange(1, 2),
        default=2,
        show_default=True,
        help="1 leaves out the update.",
    ),
    place_option("--start"),
    area_option,
    transport_option,
    drift_option,
    quantity_option("--yaw-drift", _YAW_DRIFT),
    click.option("--manifest", type=PATH, metavar="CSV", help="The operator's, for activities."),
    click.option("--finder", metavar="NAME", help="Of plates: an ONNX file, or module:function."),
)
def command(batch: Batch, world: str, **given: Any) -> None:
    """Make the inventory of an unknown container store, then go in again and say what changed.

    Example: gzrad trial inspect --world random --seeds 3
    """
    from radiation_missions.commands.trial_runner import run_trial
    from radiation_missions.trials.inspect import report
    from radiation_missions.trials.inspect.running import InspectOutcome, check, run_inspection
    from radiation_missions.trials.inspect.scenarios import InspectTrial

    if world not in _WORLDS and not Path(world).exists():
        raise unknown(Place("--world"), "world", world, _WORLDS)
    if given["later"] and (world in _WORLDS or given["visits"] < 2):
        raise InputError(Place("--later"), "it needs a folder as --world, and two visits")
    given["world"] = world
    if given["finder"] and Path(given["finder"]).is_file():
        given["finder"] = Path(given["finder"]).absolute()
    if world not in _WORLDS:
        folder = Path(world).absolute()
        given["world"] = (folder if folder.is_dir() else folder.parent) / "world.sdf"
        given["visits"] = 2 if given["later"] else 1
    trial = InspectTrial(**given)
    check(trial, batch.first_seed)
    run_trial(batch, trial, run_inspection, InspectOutcome, report, bulky=("tracks", "inventory"))
