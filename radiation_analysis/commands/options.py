"""The options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.errors import Place, unknown
from radiation_core.user_code import is_reference
from radiation_layer.settings import ESTIMATORS

if TYPE_CHECKING:
    from gazebo_radiation.commands.options import FieldQuery
    from radiation_core.detector.dead_time import DeadTime

dead_time_option = click.option(
    "--dead-time", metavar="TIME", help="The detector's, with its unit: '19.7 us'."
)
non_paralysable_option = click.option(
    "--non-paralysable", is_flag=True, help="A lost pulse does not prolong the dead time."
)
_LOG_OPTIONS = [
    click.option(
        "--column", metavar="NAME", help="The column, or a message's field, with the rates."
    ),
    click.option(
        "--unit", metavar="UNIT", help="Their unit, if the file does not say: cpm, uSv/h, …"
    ),
    click.option("--height-column", metavar="NAME", help="The column with the readings' heights."),
    click.option("--topic", metavar="NAME", help="Bag: the topic of the readings."),
    click.option(
        "--frame", metavar="NAME", help="Bag: the frame of the results. [default: map, or the root]"
    ),
    click.option("--detector-frame", metavar="NAME", help="Bag: for messages that name no frame."),
    click.option("--odometry", metavar="TOPIC", help="Bag: which odometry, if there are several."),
]


def log_options(command: Any) -> Any:
    """Add the options that say how to read a survey."""
    for option in reversed(_LOG_OPTIONS):
        command = option(command)
    return command


class _Estimator(click.ParamType):
    name = "estimator"
    choices = tuple(ESTIMATORS)

    def convert(self, value: Any, *_: Any, **__: Any) -> str:
        if value not in self.choices and not is_reference(value):
            raise unknown(Place("--estimator"), "estimator", value, [*self.choices, "module:Class"])
        return str(value)


def estimator_option(description: str, default: str | None) -> Any:
    return click.option(
        "--estimator",
        type=_Estimator(),
        default=default,
        show_default=True,
        metavar="NAME",
        help=f"{description}: {', '.join(ESTIMATORS)}, or your own module:Class.",
    )


def dead_time_of(text: str | None, non_paralysable: bool) -> "DeadTime":
    from radiation_core.detector.dead_time import DeadTime
    from radiation_core.units import TIME, parse_quantity

    seconds = parse_quantity(text, TIME, Place("--dead-time")) if text else 0.0
    return DeadTime(seconds, not non_paralysable)


compare_option = click.option(
    "--compare",
    metavar="OTHER",
    help="Show the difference that another world, a YAML file of changes, or a date would make.",
)
zones_option = click.option(
    "--zones",
    metavar="LEVELS",
    help="Rates from which zones hold, with any names: 'Supervised=7.5 uSv/h, 25 uSv/h'.",
)


def queries(world: Path, compare: str | None, options: dict[str, Any]) -> list["FieldQuery"]:
    """Return the world, and any other that is to be compared with it, in the same quantity."""
    from gazebo_radiation.commands.options import FieldQuery

    first = FieldQuery(world, **options)
    if compare is None:
        return [first]
    options, other = options | {"quantity": first.quantity}, Path(compare)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", compare):
        options["date"] = compare
        return [first, FieldQuery(world, **options)]
    if other.suffix.lower() in (".yaml", ".yml"):
        return [first, FieldQuery(world, changes=other, **options)]
    return [first, FieldQuery(other, **options)]


def warnings_of(asked: list["FieldQuery"]) -> list[str]:
    later = [
        text for query in asked[1:] for text in query.warnings if text not in asked[0].warnings
    ]
    return asked[0].warnings + [f"in the second: {text}" for text in later]
