"""`gzrad locate`: sources from readings that were recorded."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_analysis.commands import options
from radiation_core.cli import PATH, emit, json_option, seed_option, warn
from radiation_core.errors import InputError, Place

if TYPE_CHECKING:
    from radiation_layer.inference.source_report import FoundSource


@click.command("locate")
@click.argument("readings", type=PATH)
@options.dead_time_option
@options.non_paralysable_option
@click.option("--height", type=float, metavar="M", help="The z of every source. [default: fitted]")
@click.option("--column", metavar="NAME", help="The column, or a message's field, with the rates.")
@click.option("--unit", metavar="UNIT", help="Their unit, if the file does not say: cpm, uSv/h, …")
@options.height_column_option
@click.option("--topic", metavar="NAME", help="Bag: the topic of the readings.")
@click.option(
    "--frame", metavar="NAME", help="Bag: the sources' frame. [default: map, or the root]"
)
@click.option("--detector-frame", metavar="NAME", help="Bag: for messages that name no frame.")
@click.option("--odometry", metavar="TOPIC", help="Bag: which odometry, if there are several.")
@seed_option
@json_option
def command(
    readings: Path,
    dead_time: str | None,
    non_paralysable: bool,
    height: float | None,
    column: str | None,
    unit: str | None,
    height_column: str | None,
    seed: int,
    as_json: bool,
    **bag: str | None,
) -> None:
    """Find point sources in a survey, with 90% intervals. It takes the files that `survey` does.

    Example: gzrad locate walk.csv --dead-time '19.7 us' --height 0
    """
    import numpy as np

    from radiation_analysis.logs.bag import BagOptions
    from radiation_analysis.logs.formats import read_log
    from radiation_analysis.sources.locate import locate
    from radiation_layer.inference.likelihood import Prior

    counter = options.dead_time_of(dead_time, non_paralysable)
    if height is not None and not abs(height) < 1e6:
        raise InputError(Place("--height"), f"{height} is not a height in m")
    log = read_log(readings, column, unit, BagOptions(**bag), height_column)
    found, hiding, scatter = locate(log, counter, Prior(height), Place(str(readings)), seed)
    warnings, label = log.warnings + found.doubts, log.label
    sources: list[dict[str, Any]] = [dataclasses.asdict(source) for source in found.sources]
    lines = [_described(source, label) for source in found.sources] or ["No source was found."]
    for number, source in enumerate(sources if log.origin else ()):
        assert log.origin is not None
        degrees = log.origin.degrees(np.array(source["x"]), np.array(source["y"]))
        source["latitude"], source["longitude"] = map(float, degrees)
        lines[number] += ", at {latitude:.7f}°, {longitude:.7f}°".format(**source)
    for warning in warnings:
        warn(warning)
    result = {
        "sources": sources,
        "unit": label,
        "background": found.background,
        "background_interval": found.background_interval,
        "hiding": hiding,
        "scatter": scatter,
        "readings": len(log.values),
        "warnings": warnings,
    }
    lines.append(f"The background is {found.background:.3g} {label}.")
    if hiding is not None:
        lines.append(f"A source of up to {hiding:.3g} {label} at 1 m could be hiding.")
    emit(as_json, result, "\n".join(lines))


def _described(source: "FoundSource", label: str) -> str:
    def span(value: float, ends: tuple[float, float], form: str) -> str:
        return f"{value:{form}} ({ends[0]:{form}} to {ends[1]:{form}})"

    form = ".0f" if source.strength >= 100 else ".3g"
    return (
        f"{span(source.strength, source.strength_interval, form)} {label} at 1 m, "
        f"x {span(source.x, source.x_interval, '.2f')}, "
        f"y {span(source.y, source.y_interval, '.2f')}, "
        f"z {span(source.z, source.z_interval, '.2f')}"
    )
