"""The options that all of `gzrad trial` shares."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from radiation_core.cli import PATH, json_option
from radiation_core.errors import Place, unknown


def choice(name: str, choices: list[str], description: str) -> Any:
    """Return an option whose default is the first of its choices."""
    kind = click.Choice(choices)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=description)


def trial_options(methods: Sequence[str], *own: Any) -> Callable[[Any], Any]:
    """Give a command `seeds`, `first_seed`, `methods` (a list), `sim`, its `own` options,
    `workers`, `scheduler`, `output` and `as_json`.
    """

    def listed(_: click.Context, __: click.Parameter, text: str) -> list[str]:
        names = [name.strip() for name in text.split(",")]
        for name in names:
            if name not in methods:
                raise unknown(Place("--methods"), "method", name, methods)
        return [name for name in methods if name in names]

    shown: dict[str, Any] = {"show_default": True}
    options = [
        click.option("--seeds", type=click.IntRange(1, 100_000), default=5, metavar="N", **shown),
        click.option("--first-seed", type=click.IntRange(0, 2**30), default=0, metavar="K"),
        click.option(
            "--methods", default=",".join(methods), callback=listed, metavar="LIST", **shown
        ),
        choice("--sim", ["kinematic", "gazebo"], "The simulator."),
        *own,
        click.option("--workers", type=click.IntRange(1), metavar="N", help="[default: the cores]"),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option(
            "-o",
            "--output",
            type=PATH,
            default="radiation_trial",
            metavar="DIR",
            help="Folder for the report and the runs. Those that it holds are not repeated.",
            **shown,
        ),
        json_option,
    ]

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate
