"""The options that `survey` and `locate` share."""

from typing import TYPE_CHECKING

import click

from radiation_core.errors import Place

if TYPE_CHECKING:
    from radiation_core.detector.dead_time import DeadTime

dead_time_option = click.option(
    "--dead-time", metavar="TIME", help="The detector's, with its unit: '19.7 us'."
)
non_paralysable_option = click.option(
    "--non-paralysable", is_flag=True, help="A lost pulse does not prolong the dead time."
)
height_column_option = click.option(
    "--height-column", metavar="NAME", help="The column with the readings' heights."
)


def dead_time_of(text: str | None, non_paralysable: bool) -> "DeadTime":
    from radiation_core.detector.dead_time import DeadTime
    from radiation_core.units import TIME, parse_quantity

    seconds = parse_quantity(text, TIME, Place("--dead-time")) if text else 0.0
    return DeadTime(seconds, not non_paralysable)
