"""What the commands that compute a field share."""

import functools
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.cli import config_option, progress, seed_option, transport_option, warn
from radiation_core.errors import InputError, OutOfDataWarning, Place
from radiation_core.units import SHARE, parse_quantity

if TYPE_CHECKING:
    from gazebo_radiation.description.records import View
    from gazebo_radiation.transport.field import Estimate, Explanation
    from radiation_core.transforms import Floats

_SHADOW_SAMPLES = 5000
time_option = click.option(
    "--time",
    type=float,
    metavar="T",
    help="The simulation time in s, for sources that follow a schedule. [default: 0]",
)


def parse_tolerance(_: click.Context, __: click.Parameter, text: str) -> float:
    if not 0 < (share := parse_quantity(text, SHARE, Place("--tolerance"))) <= 1:
        raise InputError(Place("--tolerance"), f"{text} is not above 0% and at most 100%")
    return share


_OPTIONS = [
    click.option(
        "--quantity",
        type=click.Choice(["cps", "fluence", "kerma", "h10", "silicon"], case_sensitive=False),
        help="In cps, 1/(cm² s), µGy/h in air, µSv/h, or µGy/h in silicon. "
        "[default: the detector's or sources', or h10]",
    ),
    click.option(
        "--detector", metavar="NAME", help="Use this detector's response, turned as in the world."
    ),
    click.option(
        "--buildup",
        type=click.Choice(["on", "off"]),
        default="on",
        show_default=True,
        help="Whether scattered photons count.",
    ),
    transport_option,
    click.option(
        "--tolerance",
        default="5%",
        show_default=True,
        callback=parse_tolerance,
        metavar="SHARE",
        help="The share of a value that two standard errors of its scatter should be within.",
    ),
    seed_option,
    click.option("--date", metavar="YYYY-MM-DD", help="Decay the sources to this day."),
    time_option,
    config_option,
]


def field_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that `FieldQuery` takes."""
    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), function)


class FieldQuery:
    """A world, and what the command line asks of it. Warnings are printed, and kept.

    Args:
        changes: A second YAML file, whose settings stand after those of `config`.
        transport: `Scene.field`'s arguments of that name, `tolerance` and `seed`.
    """

    def __init__(
        self,
        world: Path,
        quantity: str | None,
        detector: str | None,
        buildup: str,
        date: str | None,
        config: Path | None,
        time: float | None = None,
        changes: Path | None = None,
        **transport: Any,
    ) -> None:
        from gazebo_radiation.description.tags.yaml_config import read_config
        from gazebo_radiation.scene.scene import read_scene

        settings = read_config(config)
        if changes:
            settings = settings.under(later := read_config(changes))
            date = None if later.date else date
        self.scene = scene = read_scene(world, settings, date)
        scene.files += filter(None, [config])
        self.ask_for(quantity or scene.usual_quantity(detector))
        self.warnings: list[str] = []
        if time is not None and not 0 <= time < math.inf:
            raise InputError(Place("--time"), f"{time:g} is not a time of 0 s or more")
        scene.time = time or 0.0
        if time is None and scene.strengths.schedules:
            self.warn("sources that follow a schedule are as at 0 s. Choose another with --time.")
        self.detector = detector
        self._buildup, self._transport = buildup == "on", transport

    def ask_for(self, quantity: str) -> None:
        from gazebo_radiation.physics.quantities import UNITS

        self.quantity, self.unit = quantity, UNITS[quantity]

    def values(self, points: "Floats") -> "Floats":
        return self.estimate(points).values

    def estimate(self, points: "Floats") -> "Estimate":
        """Return the true values at points (..., 3), with their errors and flags."""
        from gazebo_radiation.physics.quantities import Response

        scene = self.scene
        with (
            warnings.catch_warnings(record=True) as caught,
            progress("field", points.size // 3, "point") as bar,
        ):
            warnings.simplefilter("always", OutOfDataWarning)
            view, pose = self.view()
            found = scene.estimate(points, view, pose, bar.update)
        notes = self.doubts()
        if view.response == Response("h10") and self.detector is None:
            from gazebo_radiation.scene.checks import deep_shadows

            every, values = max(1, found.values.size // _SHADOW_SAMPLES), found.values.ravel()
            notes += deep_shadows(scene, points.reshape(-1, 3)[::every], values[::every])
        for note in notes + [str(w.message) for w in caught if w.category is OutOfDataWarning]:
            self.warn(note)
        return found

    def doubts(self) -> list[str]:
        """Return what is to be said of the world, wherever it is asked about."""
        scene = self.scene
        notes = scene.warnings + ([] if scene.sources else ["the world has no source"])
        if scene.solids and not any(solid.material for solid in scene.solids):
            notes.append("no solid has a material, so nothing shields")
        return notes

    def explain(self, point: "Floats") -> tuple["Explanation", list[float]]:
        """Return the value's parts, and how much of each source's came with no scatter."""
        full, direct = (self.scene.explanation(point, *self.view(each)) for each in (True, False))
        return full, [share.value for share in direct.contributions]

    def view(self, with_scatter: bool = True) -> tuple["View", "Floats"]:
        buildup = self._buildup and with_scatter
        return self.scene.view(self.detector, self.quantity, buildup, **self._transport)

    def warn(self, note: str) -> None:
        if note not in self.warnings:
            self.warnings.append(note)
            warn(note)
