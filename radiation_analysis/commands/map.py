"""`gzrad map`: the true field in a plane or a volume, with its zones."""

from pathlib import Path
from typing import Any

import click

from gazebo_radiation.commands.options import field_options
from radiation_analysis.commands import options as shared
from radiation_core.cli import PATH, emit, json_option
from radiation_core.errors import InputError, Place

_ACROSS_VOLUME = 150  # cells, beyond which the default resolution grows


@click.command("map")
@click.argument("world", type=PATH)
@click.option("--z", type=float, metavar="H", help="The height, in m.")
@click.option("--y", type=float, metavar="Y", help="In place of that, a section along x at this y.")
@click.option("--x", type=float, metavar="X", help="Or a section along y at this x.")
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Where to write.")
@click.option(
    "--resolution",
    type=float,
    metavar="M",
    help="A cell's side. [default: 0.05, more in a large world]",
)
@click.option(
    "--bounds",
    type=float,
    nargs=4,
    metavar="X0 Y0 X1 Y1",
    help="For a section, in its own two axes. [default: the world]",
)
@click.option(
    "--upper",
    metavar="RATE",
    help="That of the Nav2 map's highest cost. [default: a tenth of the cells reach it]",
)
@shared.zones_option
@click.option(
    "--keepout", metavar="ZONE", help="The zone that the keepout mask closes. [default: the lowest]"
)
@click.option("--volume", is_flag=True, help="Write the field between --heights for ParaView too.")
@click.option("--heights", type=float, nargs=2, metavar="Z0 Z1", help="Those of the volume, in m.")
@shared.compare_option
@field_options
@json_option
def command(
    world: Path,
    output: Path,
    resolution: float | None,
    bounds: tuple[float, float, float, float] | None,
    upper: str | None,
    zones: str | None,
    keepout: str | None,
    volume: bool,
    heights: tuple[float, float] | None,
    compare: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write the true field as a report, a picture, a NumPy array and a Nav2 map.

    The array is indexed [row, column], with rows going up in y, from the origin in field.yaml.
    In a section they go up in z. errors.npy holds each value's standard error, and flags.npy its
    flags. The Nav2 map's cost rises in a straight line from 0 to 99, which is not lethal.

    Example: gzrad map worlds/demo.sdf --z 0.4 --zones '2.5 uSv/h, 7.5 uSv/h' -o field
    """
    from gazebo_radiation.physics.quantities import RATE_KINDS
    from radiation_analysis.permits import field_maps
    from radiation_analysis.permits.planes import extent_of, plane_over
    from radiation_analysis.permits.reports import inputs_table
    from radiation_analysis.permits.volumes import layer_heights
    from radiation_analysis.permits.zones import parse_levels
    from radiation_core.files import check_folder, protect_inputs, write_together
    from radiation_core.units import parse_quantity

    axis, at = _plane({name: options.pop(name) for name in "xyz"}, volume, heights)
    queries = shared.queries(world, compare, options)
    first = queries[0]
    top = parse_quantity(upper, RATE_KINDS[first.quantity], Place("--upper")) if upper else None
    if top == 0:
        raise InputError(Place("--upper"), "it cannot be zero")
    levels = parse_levels(zones, first.quantity)
    closed = field_maps.closed_level(levels, keepout)
    extent = extent_of([query.scene for query in queries])
    plane = plane_over(extent, axis, at, bounds, resolution, _ACROSS_VOLUME if volume else 1000)
    layers = layer_heights(*heights, plane.grid) if heights else None
    check_folder(output)
    protect_inputs(
        [output / name for name in field_maps.FILES], [f for q in queries for f in q.scene.files]
    )

    titles = [f"{first.scene.name} at {plane}", f"With {Path(compare or '').name}"]
    maps = [
        field_maps.mapped(q, title, plane, levels)
        for q, title in zip(queries, titles, strict=False)
    ]
    files, result = field_maps.plane_files(maps, first.unit, top, closed)
    if layers is not None:
        files["field.vti"], highest = field_maps.volume_file(queries, plane, layers)
        result |= {"max": highest, "layers": len(layers)}
    warnings = shared.warnings_of(queries)
    given = {"World": str(world), **({"Compared with": compare} if compare else {})}
    inputs = inputs_table(given, options, "Zones are traced through the logarithms of the values.")
    files |= field_maps.report_files(maps, first.quantity, inputs, warnings)
    write_together({output / name: content for name, content in files.items()})

    names = [name for name in field_maps.FILES if name in files]
    result |= {"files": [str(output / name) for name in names], "warnings": warnings}
    emit(as_json, result, "\n".join([*_described(result), f"Wrote {', '.join(names)} in {output}"]))


def _plane(
    given: dict[str, float | None], volume: bool, heights: tuple[float, float] | None
) -> tuple[str, float]:
    planes = [(axis, at) for axis, at in given.items() if at is not None]
    if volume != bool(heights):
        raise InputError(None, "--volume and --heights Z0 Z1 go together")
    if heights and not planes:
        planes = [("z", sum(heights) / 2)]
    if len(planes) != 1 or (volume and planes[0][0] != "z"):
        raise InputError(None, "give one of --z, --y and --x, or else --volume with --heights")
    return planes[0]


def _described(result: dict[str, Any]) -> list[str]:
    (rows, columns), unit, other = result["shape"], result["unit"], result.get("compare")
    sizes = " × ".join(map(str, filter(None, [columns, rows, result.get("layers")])))
    lines = [f"{sizes} cells of {result['resolution']:g} m, up to {result['max']:.4g} {unit}."]
    if result["upper"]:
        lines[0] += f" The Nav2 map's cost is 99 from {result['upper']:.4g} {unit}."
    for number, zone in enumerate(result["zones"]):
        lines.append(f"{zone['name']}: {zone['area']:.4g} m²")
        lines[-1] += f", and {other['zones'][number]['area']:.4g} m² in the second" if other else ""
    if other:
        low, high = other["difference"]
        lines.append(f"The second differs by {low:+.4g} to {high:+.4g} {unit}.")
    return lines
