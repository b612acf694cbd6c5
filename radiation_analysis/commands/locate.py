"""`gzrad locate`: sources from readings that were recorded."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import parse_tolerance
from radiation_analysis.commands import options
from radiation_core.cli import (
    PATH,
    config_option,
    emit,
    json_option,
    seed_option,
    transport_option,
    warn,
)
from radiation_core.errors import InputError, Place

if TYPE_CHECKING:
    from radiation_analysis.logs.log import Log
    from radiation_core.detector.dead_time import DeadTime
    from radiation_layer.inference.source_report import FoundSource


_WORLD_ONLY = (
    *("output", "config", "date", "detector", "nuclides", "candidates", "reading_height"),
    *("offset", "fit_offset", "transport", "tolerance"),
)


@click.command("locate")
@click.argument("readings", type=PATH)
@click.option(
    "--world",
    type=PATH,
    metavar="FILE",
    help="The site, for activities in Bq: a world, its folder, or a PLY, PCD or LAS point cloud.",
)
@click.option("-o", "--output", type=PATH, metavar="DIR", help="World: where to write the twin.")
@click.option(
    "--nuclide",
    "nuclides",
    multiple=True,
    metavar="[PATTERN=]N",
    help="World: the nuclide, of all or of some objects. [default: the spectra's, or Cs-137]",
)
@click.option("--detector", metavar="NAME", help="World: one of its detectors, or a preset.")
@click.option(
    "--candidates",
    multiple=True,
    metavar="PATTERN",
    help="World: only these objects may be active. `points` allows free points too.",
)
@click.option("--reading-height", type=float, metavar="M", help="World: for readings with no z.")
@click.option(
    "--offset",
    type=float,
    nargs=3,
    metavar="X Y YAW",
    help="World: where the survey's frame lies in it, in m and degrees.",
)
@click.option("--fit-offset", is_flag=True, help="World: fit that offset.")
@click.option("--date", metavar="YYYY-MM-DD", help="World: the day from which the twin decays.")
@config_option
@transport_option
@click.option(
    "--tolerance",
    default="10%",
    show_default=True,
    callback=parse_tolerance,
    metavar="SHARE",
    help="World: that of the scatter at each reading.",
)
@options.dead_time_option
@options.non_paralysable_option
@click.option("--height", type=float, metavar="M", help="The z of every source. [default: fitted]")
@options.log_options
@seed_option
@json_option
def command(
    readings: Path,
    world: Path | None,
    dead_time: str | None,
    non_paralysable: bool,
    height: float | None,
    column: str | None,
    unit: str | None,
    height_column: str | None,
    seed: int,
    as_json: bool,
    **rest: Any,
) -> None:
    """Find the sources in a survey, with 90% intervals. It takes the files that `survey` does.

    With no world, they are bare points with a rate at 1 m. With one, they are activities in its
    containers, on its surfaces or at points, and the twin is that world with those sources.

    Example: gzrad locate walk.csv --world store/world.sdf --nuclide Cs-137 -o twin
    """
    from radiation_analysis.logs.bag import BagOptions
    from radiation_analysis.logs.formats import read_log

    _check(click.get_current_context())
    counter = options.dead_time_of(dead_time, non_paralysable)
    asked = {name: rest.pop(name) for name in _WORLD_ONLY}
    log = read_log(readings, column, unit, BagOptions(**rest), height_column, with_spectra=True)
    if world:
        from radiation_analysis.twin.job import Request, make_twin

        request = Request(world, dead_time=counter if dead_time else None, seed=seed, **asked)
        result, lines = make_twin(log, readings, request)
    else:
        result, lines = _bare_points(log, counter, height, Place(str(readings)), seed)
    for warning in result["warnings"]:
        warn(warning)
    emit(as_json, result, "\n".join(lines))


def _check(context: click.Context) -> None:
    given = context.params
    for option in context.command.params:
        name, place = str(option.name), Place(option.opts[-1])
        if context.get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
            continue
        if name in _WORLD_ONLY and not given["world"]:
            raise InputError(place, "it needs --world")
        numbers = given[name] if name == "offset" else [given[name]]
        if name in ("height", "reading_height", "offset") and not all(
            abs(n) < 1e7 for n in numbers
        ):
            raise InputError(place, f"{given[name]} is not a length in m")
    if given["world"] and given["height"] is not None:
        raise InputError(Place("--height"), "in a world, heights are always fitted. Leave it out.")


def _bare_points(
    log: "Log", counter: "DeadTime", height: float | None, place: Place, seed: int
) -> tuple[dict[str, Any], list[str]]:
    import numpy as np

    from radiation_analysis.sources.locate import locate
    from radiation_layer.inference.likelihood import Prior

    found, hiding, scatter, efficiencies, nuclides = locate(
        log, counter, Prior(height), place, seed
    )
    warnings, label = log.warnings + found.doubts, log.label
    sources: list[dict[str, Any]] = [dataclasses.asdict(source) for source in found.sources]
    lines = [_described(source, label) for source in found.sources] or ["No source was found."]
    for number, source in enumerate(sources if log.origin else ()):
        assert log.origin is not None
        degrees = log.origin.degrees(np.array(source["x"]), np.array(source["y"]))
        source["latitude"], source["longitude"] = map(float, degrees)
        lines[number] += ", at {latitude:.7f}°, {longitude:.7f}°".format(**source)
    for number, nuclide in enumerate(nuclides):
        sources[number]["nuclide"] = nuclide
        lines[number] += f", {nuclide or 'of no known nuclide'}"
    result = {
        "sources": sources,
        "unit": label,
        "background": found.background,
        "background_interval": found.background_interval,
        "hiding": hiding,
        "scatter": scatter,
        "efficiencies": efficiencies,
        "readings": len(log.values),
        "warnings": warnings,
    }
    lines.append(f"The background is {found.background:.3g} {label}.")
    if hiding is not None:
        lines.append(f"A source of up to {hiding:.3g} {label} at 1 m could be hiding.")
    lines += [
        f"{name!r} reads {e:.3g} times as much." for name, e in list(efficiencies.items())[1:]
    ]
    return result, lines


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
