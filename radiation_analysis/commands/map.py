"""`gzrad map`: the true field at one height."""

import io
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import FieldQuery, field_options
from radiation_core.cli import PATH, emit, json_option
from radiation_core.errors import InputError, Place

if TYPE_CHECKING:
    from gazebo_radiation import Scene
    from radiation_core.grid import Grid
    from radiation_core.transforms import Floats

MAX_CELLS = 25_000_000
_MARGIN = 2.0  # m round the solids and sources
_FILES = ("field.png", "field.npy", "errors.npy", "flags.npy", "field.yaml", "field.pgm")


@click.command("map")
@click.argument("world", type=PATH)
@click.option("--z", type=float, required=True, metavar="H", help="The height, in m.")
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Where to write.")
@click.option(
    "--resolution",
    type=float,
    metavar="M",
    help="A cell's side. [default: 0.05, more in a large world]",
)
@click.option("--bounds", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="[default: the world]")
@click.option(
    "--upper",
    metavar="RATE",
    help="That of the Nav2 map's highest cost. [default: a tenth of the cells reach it]",
)
@field_options
@json_option
def command(
    world: Path,
    z: float,
    output: Path,
    resolution: float | None,
    bounds: tuple[float, float, float, float] | None,
    upper: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write the true field as a picture, a NumPy array and a Nav2 map.

    The array is indexed [row, column], with rows going up in y, from the origin in field.yaml.
    errors.npy holds each value's standard error, and flags.npy its flags.
    The Nav2 map's cost rises in a straight line from 0 to 99, which is not lethal.

    Example: gzrad map worlds/demo.sdf --z 0.4 -o field
    """
    import numpy as np

    from gazebo_radiation.physics.quantities import LABELS, RATE_KINDS
    from radiation_core.files import protect_inputs, write_together
    from radiation_core.grid import nav2_map_files
    from radiation_core.units import parse_quantity
    from radiation_layer.costmap.cost import cost_mask
    from radiation_layer.settings import Thresholds

    if resolution is not None and not 0 < resolution < math.inf:
        raise InputError(Place("--resolution"), f"{resolution:g} is not a finite number above zero")
    query = FieldQuery(world, **options)
    top = parse_quantity(upper, RATE_KINDS[query.quantity], Place("--upper")) if upper else None
    if top == 0:
        raise InputError(Place("--upper"), "it cannot be zero")
    scene = query.scene
    protect_inputs([output / name for name in _FILES], scene.files)
    grid = _grid(scene, bounds, resolution)
    points = np.dstack([grid.centres(), np.full(grid.shape, z)])
    found, unit = query.estimate(points), query.unit
    values = found.values
    top = top or float(np.quantile(values, 0.9)) or float(values.max()) or 1.0
    picture = _picture(scene, grid, values, z, LABELS[query.quantity])
    cost = cost_mask(values, Thresholds(0.0, top, unit)).clip(0)  # The truth has no unknown cell.
    arrays = {"field.npy": values, "errors.npy": found.errors, "flags.npy": found.flags}
    files = {output / name: _npy(array) for name, array in arrays.items()}
    files[output / "field.png"] = picture
    write_together(files | nav2_map_files(output / "field.yaml", grid, cost))
    result = {
        "shape": grid.shape,
        "max": float(values.max()),
        "unit": unit,
        "origin": grid.origin,
        "resolution": grid.resolution,
        "upper": top,
        "files": [str(output / name) for name in _FILES],
        "warnings": query.warnings,
    }
    text = (
        f"{grid.shape[1]} × {grid.shape[0]} cells of {grid.resolution:g} m, up to "
        f"{values.max():.4g} {unit}. The Nav2 map's cost is 99 from {top:.4g} {unit}.\n"
        f"Wrote {', '.join(_FILES)} in {output}"
    )
    emit(as_json, result, text)


def _npy(array: Any) -> bytes:
    import numpy as np

    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def _grid(scene: "Scene", bounds: tuple[float, ...] | None, resolution: float | None) -> "Grid":
    import numpy as np

    from gazebo_radiation.scene.floor_plan import solid_bounds
    from radiation_core.grid import Grid

    if bounds is None:
        solids = solid_bounds(scene)
        corners = [scene.pose_of(source)[:3, 3] for source in scene.sources]
        corners += [] if solids is None else list(solids)
        extent = np.array(corners or [np.zeros(3)])[:, :2]
        low, high = np.floor(extent.min(axis=0) - _MARGIN), np.ceil(extent.max(axis=0) + _MARGIN)
    else:
        low, high = np.reshape(bounds, (2, 2))
        if not (np.isfinite(bounds).all() and (low < high).all()):
            raise InputError(Place("--bounds"), "X0 must be less than X1, and Y0 less than Y1")
    resolution = resolution or max(0.05, float(f"{max(high - low) / 1000:.1g}"))
    if (cells := math.prod(((high - low) / resolution).tolist())) > MAX_CELLS:
        cause = f"{cells:.3g} cells are more than the limit of {MAX_CELLS:,}. Use larger cells."
        raise InputError(Place("--resolution"), cause)
    return Grid.covering(low, high, resolution)


def _picture(scene: "Scene", grid: "Grid", values: "Floats", z: float, unit: str) -> bytes:
    from gazebo_radiation.scene.floor_plan import floor_plan
    from radiation_core.report import plots

    rows, columns = grid.shape
    figure = plots.new_figure(9, min(max(7.4 * rows / columns + 0.8, 3), 9))
    axes = figure.subplots()
    image = plots.draw_field(axes, grid, values, plots.log_scale(values, decades=6))
    plots.draw_plan(axes, grid, floor_plan(scene, grid, z, z))
    for source in scene.sources:
        axes.plot(*scene.pose_of(source)[:2, 3], "x", color="#00c8ff", scalex=False, scaley=False)
    axes.set_title(f"{scene.name} at z = {z:g} m (× marks a source)", parse_math=False)
    figure.colorbar(image, label=unit, extend="min")
    return plots.to_png(figure)
