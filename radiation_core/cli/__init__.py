"""What every `gzrad` command shares: options, output and progress."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else, on stdout."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seed of the random numbers."
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="YAML file of sources, materials and detectors."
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
