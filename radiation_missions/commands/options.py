"""The options that all of `gzrad trial` shares."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from radiation_core.cli import PATH, json_option
from radiation_core.errors import InputError, Place, unknown
from radiation_core.files import check_folder
from radiation_core.settings import NOT_NEGATIVE, Range, Setting
from radiation_core.units import LENGTH, TIME, parse_number

_FURTHEST = 1e5  # m
_PATIENCE = Setting(
    "60 s", "The longest that your own code may take over a step.", Range(0.1, 1e6), kind=TIME
)


class Batch(NamedTuple):
    """Which runs to make, where, and what becomes of them."""

    seeds: int
    first_seed: int
    methods: list[str]
    workers: int | None
    scheduler: str | None
    output: Path
    as_json: bool
    mission: tuple[str, ...]
    patience: float
    record: bool
    node: str | None = None


def choice(name: str, choices: list[str], description: str) -> Any:
    """Return an option whose default is the first of its choices."""
    kind = click.Choice(choices)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=description)


def quantity_option(flag: str, setting: Setting) -> Any:
    return click.option(
        flag,
        default=setting.default,
        metavar=setting.kind.name.upper() if setting.kind else None,
        callback=lambda _, __, text: setting.parse(text, Place(flag)),
        help=setting.description,
        show_default=True,
    )


def place_option(name: str) -> Any:
    """Return an option for a point on the ground."""

    def checked(_: click.Context, __: click.Parameter, point: tuple[float, float] | None) -> Any:
        if not all(abs(part) < _FURTHEST for part in point or ()):
            cause = "it needs two finite numbers, within 100 km of the origin"
            raise InputError(Place(name), cause)
        return point

    return click.option(name, type=float, nargs=2, metavar="X Y", callback=checked, help="In m.")


def _corners(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    words = (text or "").replace(",", " ").split()
    return tuple(parse_number(word, Place("--area")) for word in words) or None


area_option = click.option(
    "--area", metavar="'X Y X Y …'", callback=_corners, help="The corners of the area, in m."
)


def _name_or_file(_: click.Context, __: click.Parameter, text: str | None) -> Path | str | None:
    if not text:
        return None
    from radiation_missions.simulation.worlds import WORLDS

    if text in WORLDS:
        return text
    if text.isidentifier() and not Path(text).is_file():
        raise unknown(Place("--world"), "world", text, WORLDS)
    return Path(text)


world_option = click.option(
    "--world", metavar="W", callback=_name_or_file, help="A file, or a shipped world such as arena."
)


robot_option = click.option(
    "--robot", type=PATH, metavar="FILE", help="Your own: a URDF, SDF or xacro with its detectors."
)
node_option = click.option(
    "--node", metavar="COMMAND", help="Enter the ROS node that this starts, as the method node."
)
drift_option = quantity_option(
    "--drift",
    Setting(
        "0 cm", "The usual error of the robot's place, such as 10cm.", NOT_NEGATIVE, kind=LENGTH
    ),
)
record_option = click.option("--record", is_flag=True, help="Write an MCAP bag of each run.")


def trial_options(methods: Sequence[str], *own: Any) -> Callable[[Any], Any]:
    """Return the `batch_options` of one trial, with its seeds, its methods and `sim`."""

    def listed(_: click.Context, __: click.Parameter, text: str) -> list[str]:
        names = [name.strip() for name in text.split(",")]
        for name in names:
            if name not in methods:
                raise unknown(Place("--methods"), "method", name, methods)
        return [name for name in methods if name in names]

    shown: dict[str, Any] = {"show_default": True}
    return batch_options(
        click.option(
            "--seeds",
            type=click.IntRange(1, 100_000),
            default=5,
            metavar="N",
            help="How many to run.",
            **shown,
        ),
        click.option(
            "--first-seed",
            type=click.IntRange(0, 2**30),
            default=0,
            metavar="K",
            help="The others follow it.",
            **shown,
        ),
        click.option(
            "--methods",
            default=",".join(methods),
            callback=listed,
            metavar="LIST",
            help="Parted by commas.",
            **shown,
        ),
        choice("--sim", ["kinematic", "gazebo"], "The simulator."),
        *own,
    )


def batch_options(*own: Any, output: str = "radiation_trial") -> Callable[[Any], Any]:
    """Call a command with a `Batch`, and with its `own` options by name.

    Their paths are made absolute, since a worker may run in another folder.
    """
    options = [
        *own,
        click.option(
            "--mission",
            multiple=True,
            metavar="MODULE:CLASS",
            help="Enter your own as one more method. It may be given again.",
        ),
        quantity_option("--patience", _PATIENCE),
        record_option,
        click.option("--workers", type=click.IntRange(1), metavar="N", help="[default: the cores]"),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option(
            "-o",
            "--output",
            type=PATH,
            default=output,
            metavar="DIR",
            help="Folder for the report and the runs. Those that it holds are not repeated.",
            show_default=True,
        ),
        json_option,
    ]

    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def command(**given: Any) -> None:
            batch = Batch(*(given.pop(name, None) for name in Batch._fields))
            check_folder(batch.output)
            paths = {k: v.absolute() for k, v in given.items() if isinstance(v, Path)}
            function(batch, **given | paths)

        decorated: Any = command
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
