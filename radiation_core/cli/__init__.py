"""What every `gzrad` command shares: options, output and progress."""

import dataclasses
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from radiation_core.errors import Place
from radiation_core.settings import Settings

PATH = click.Path(path_type=Path)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else, on stdout."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seed of the random numbers."
)
transport_option = click.option(
    "--transport",
    type=click.Choice(["on", "off"]),
    default="on",
    show_default=True,
    callback=lambda _, __, word: word == "on",
    help="Find scatter by Monte Carlo transport, also round corners. off uses build-up factors.",
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="YAML file of sources, materials and detectors."
)


def setting_option(settings: type[Settings], name: str, flag: str = "", **changes: Any) -> Any:
    """Return the option for a setting, which gives its checked value. It may have a new default."""
    declared = dataclasses.replace(settings.declared()[name], **changes)
    flag = flag or "--" + name.replace("_", "-")
    return click.option(
        flag,
        default=declared.default,
        type=click.Choice(list(declared.choices)) if declared.choices else type(declared.default),
        help=declared.description,
        show_default=True,
        callback=lambda _, __, written: declared.parse(written, Place(flag)),
    )


def emit(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    """Print a command's result, as JSON or as text for people."""
    click.echo(json.dumps(result, allow_nan=False) if as_json else text)


def warn(text: str) -> None:
    """Print a warning on stderr."""
    click.echo(f"warning: {text}", err=True)


def progress(description: str, total: float | None, unit: str = "it") -> Any:
    """Return a tqdm bar that shows on a terminal once the work has taken a second."""
    from tqdm import tqdm

    hidden = not sys.stderr.isatty()
    return tqdm(desc=description, total=total, unit=unit, delay=1, leave=False, disable=hidden)
