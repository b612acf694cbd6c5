"""What the commands that compute a field share."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.cli import config_option, progress, warn
from radiation_core.errors import OutOfDataWarning

if TYPE_CHECKING:
    from gazebo_radiation import Scene


def field_options(function: Callable[..., Any]) -> Callable[..., Any]:
    detector = click.option(
        "--detector", metavar="NAME", help="Use this detector's response, turned as in the world."
    )
    return config_option(detector(function))


def compute(scene: "Scene", points: Any, detector: str | None, notes: list[str]) -> Any:
    """Return the field at points, with a progress bar. Its warnings are printed, and noted."""
    with (
        warnings.catch_warnings(record=True) as caught,
        progress("field", points.size // 3, "point") as bar,
    ):
        warnings.simplefilter("always", OutOfDataWarning)
        values = scene.field(points, detector, bar.update)
    for text in (str(w.message) for w in caught if w.category is OutOfDataWarning):
        notes.append(text)
        warn(text)
    return values


def open_scene(world: Path, config: Path | None) -> tuple["Scene", list[str]]:
    """Load a world, and print the warnings that bear on its field."""
    from gazebo_radiation import load_scene

    scene = load_scene(world, config)
    notes = scene.warnings + ([] if scene.sources else ["the world has no source"])
    if scene.solids and not any(solid.material for solid in scene.solids):
        notes.append("no solid has a material, so nothing shields")
    for warning in notes:
        warn(warning)
    return scene, notes
