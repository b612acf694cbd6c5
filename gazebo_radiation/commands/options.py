"""What the commands that compute a field share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.cli import config_option, warn

if TYPE_CHECKING:
    from gazebo_radiation import Scene


def field_options(function: Callable[..., Any]) -> Callable[..., Any]:
    detector = click.option(
        "--detector", metavar="NAME", help="Use this detector's response, turned as in the world."
    )
    return config_option(detector(function))


def open_scene(world: Path, config: Path | None) -> tuple["Scene", list[str]]:
    """Load a world, and print the warnings that bear on its field."""
    from gazebo_radiation import load_scene

    scene = load_scene(world, config)
    warnings = scene.warnings + ([] if scene.sources else ["the world has no source"])
    if scene.solids and not any(solid.material for solid in scene.solids):
        warnings.append("no solid has a material, so nothing shields")
    for warning in warnings:
        warn(warning)
    return scene, warnings
