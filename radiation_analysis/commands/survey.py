"""`gzrad survey`: the layer's maps, from readings that were recorded."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from radiation_analysis.commands import options
from radiation_core.cli import PATH, emit, json_option, warn
from radiation_core.errors import InputError, Place, RunError

if TYPE_CHECKING:
    from radiation_analysis.logs.log import Log
    from radiation_analysis.maps.interpolation import Estimate
    from radiation_layer.settings import Thresholds

_FILES = ("estimate.png", "estimate.csv", "estimate.tif", "mask.yaml", "mask.pgm")


@click.command("survey")
@click.argument("readings", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Where to write.")
@options.dead_time_option
@options.non_paralysable_option
@click.option(
    "--bounds",
    type=float,
    nargs=4,
    metavar="X0 Y0 X1 Y1",
    help="Keep only these, in m or, for a file in degrees, as WEST SOUTH EAST NORTH.",
)
@click.option("--heights", type=float, nargs=2, metavar="LOW HIGH", help="Keep only these, in m.")
@click.option("--lower", metavar="RATE", help="No cost up to here. [default: 10 cps, or 0 uSv/h]")
@click.option(
    "--upper",
    metavar="RATE",
    help="The highest cost. [default: 50 cps, or the dose rate that a tenth of the readings reach]",
)
@click.option("--radius", type=float, metavar="M", help="A reading's reach. [default: 0.5 or more]")
@click.option("--scale", type=float, metavar="M", help="Its weight's width. [default: 0.3 radius]")
@click.option(
    "--resolution", type=float, metavar="M", help="A cell's side. [default: 0.05 or more]"
)
@options.log_options
@json_option
def command(
    readings: Path,
    output: Path,
    column: str | None,
    unit: str | None,
    dead_time: str | None,
    non_paralysable: bool,
    bounds: tuple[float, float, float, float] | None,
    height_column: str | None,
    heights: tuple[float, float] | None,
    lower: str | None,
    upper: str | None,
    radius: float | None,
    scale: float | None,
    resolution: float | None,
    as_json: bool,
    **bag: str | None,
) -> None:
    """Map recorded readings, as a picture, a CSV file, a GeoTIFF and a Nav2 mask.

    READINGS is a ROS 1 or ROS 2 bag, a CSV file with x and y or with latitude and longitude,
    a Safecast log, a Radiacode track or a JSON track.

    Example: gzrad survey walk.csv -o maps --lower '0.5 uSv/h' --upper '10 uSv/h'
    """
    from radiation_analysis.logs.bag import BagOptions
    from radiation_analysis.logs.dead_time import with_dead_time
    from radiation_analysis.logs.formats import read_track
    from radiation_analysis.logs.track import ColumnChoices
    from radiation_analysis.maps import checks
    from radiation_analysis.maps.costs import choose_thresholds, fixed_upper, with_blind_spots
    from radiation_analysis.maps.interpolation import interpolate
    from radiation_analysis.maps.sizing import choose_sizes
    from radiation_core.files import protect_inputs

    protect_inputs([output / name for name in _FILES], [readings])
    counter = options.dead_time_of(dead_time, non_paralysable)
    track = read_track(readings, ColumnChoices(column, unit, height_column), BagOptions(**bag))
    # The way into a blind spot may lie outside the part that is kept.
    log = with_dead_time(track, counter, fixed_upper(upper, track.log)).placed(bounds)
    if heights:
        log = checks.between_heights(log, *heights)
    costs = choose_thresholds(lower, upper, log)
    try:
        grid, radius, scale = choose_sizes(log.points, resolution, radius, scale)
    except InputError as error:
        raise InputError(error.place or Place(str(readings)), error.cause) from None
    estimate = interpolate(log, grid, radius, scale)
    if counter.seconds and counter.paralysable:
        estimate = with_blind_spots(estimate)
    warnings = log.warnings + checks.doubts(log, estimate)
    files = _write(output, estimate, log, costs, readings.name, warnings)
    for warning in warnings:
        warn(warning)
    label, low, high = log.label, float(log.values.min()), float(log.values.max())
    result = {
        "readings": len(log.values),
        "min": low,
        "max": high,
        "unit": label,
        "heights": checks.height_range(log),
        "frame": log.frame or None,
        "shape": grid.shape,
        "origin": grid.origin,
        "resolution": grid.resolution,
        "radius": radius,
        "scale": scale,
        "thresholds": [costs.lower, costs.upper],
        "files": [str(output / name) for name in files],
        "warnings": warnings,
    }
    text = (
        f"{checks.describe(log)}, from {low:.4g} to {high:.4g} {label}, each reaching "
        f"{radius:g} m, on {grid.shape[1]} × {grid.shape[0]} cells of {grid.resolution:g} m.\n"
        + (f"The frame is {result['frame']}.\n" if log.frame else "")
        + (f"The rates are corrected for a dead time of {counter}.\n" if counter.seconds else "")
        + f"The mask's cost rises from {costs.lower:.4g} to {costs.upper:.4g} {label}.\n"
        f"Wrote {', '.join(files)} in {output}"
    )
    emit(as_json, result, text)


def _write(
    output: Path,
    estimate: "Estimate",
    log: "Log",
    costs: "Thresholds",
    name: str,
    warnings: list[str],
) -> list[str]:
    """Write all the files or none, and name them. With no library for GeoTIFF, add a warning."""
    from radiation_analysis.maps.exports import to_csv, to_geotiff
    from radiation_analysis.maps.picture import to_picture
    from radiation_core.files import write_together
    from radiation_core.grid import nav2_map_files
    from radiation_layer.costmap.cost import cost_mask

    files = {
        output / "estimate.png": to_picture(estimate, log, name),
        output / "estimate.csv": to_csv(estimate, log),
    }
    try:
        files[output / "estimate.tif"] = to_geotiff(estimate, log)
    except RunError as error:
        stale = ". The one there is from an earlier run." * (output / "estimate.tif").exists()
        warnings.append(f"estimate.tif was not written: {error}{stale}")
    mask = cost_mask(estimate.rates, costs, estimate.saturated)
    files |= nav2_map_files(output / "mask.yaml", estimate.grid, mask)
    write_together(files)
    return [file for file in _FILES if output / file in files]
