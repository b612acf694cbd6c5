"""`gzrad probe`: the expected value at points."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import compute, field_options, open_scene
from radiation_core.cli import PATH, emit, json_option
from radiation_core.errors import InputError

if TYPE_CHECKING:
    from gazebo_radiation.scene.field import Contribution


@click.command("probe")
@click.argument("world", type=PATH)
@click.option("--at", type=float, nargs=3, multiple=True, metavar="X Y Z", help="A point, in m.")
@click.option("--points", type=PATH, metavar="CSV", help="A file with the columns x, y and z.")
@click.option("--explain", is_flag=True, help="Show each source's distance and what it crosses.")
@field_options
@json_option
def command(
    world: Path,
    at: tuple[tuple[float, float, float], ...],
    points: Path | None,
    explain: bool,
    config: Path | None,
    detector: str | None,
    as_json: bool,
) -> None:
    """Print the expected value at points of a world, with no noise.

    Example: gzrad probe worlds/slabs.sdf --at 1 0 0.5 --explain
    """
    import numpy as np

    from radiation_core.tables import read_table

    if bool(at) == bool(points):
        raise InputError(None, "give either --at X Y Z or --points CSV")
    places = read_table(points, "xyz").points() if points else np.array(at)
    scene, warnings = open_scene(world, config)
    values = compute(scene, places, detector, warnings).tolist()
    unit = "cps"
    result: dict[str, Any] = {"values": values, "unit": unit, "points": places.tolist()}
    if explain:
        result["explain"] = [list(map(_as_dict, scene.explain(p, detector))) for p in places]
    lines = []
    for index, (x, y, z) in enumerate(result["points"]):
        lines.append(f"({x:.10g}, {y:.10g}, {z:.10g}): {values[index]:.6g} {unit}")
        for share in result["explain"][index] if explain else ():
            lines += _as_lines(share, unit)
    emit(as_json, result | {"warnings": warnings}, "\n".join(lines))


def _as_dict(share: "Contribution") -> dict[str, Any]:
    crossed = [
        {"solid": solid.name, "material": str(solid.material), "length": length}
        for solid, length in share.crossed
    ]
    return vars(share) | {"source": share.source.name, "crossed": crossed}


def _as_lines(share: dict[str, Any], unit: str) -> list[str]:
    return [
        f"  {share['source']}, {share['distance']:.6g} m away: {share['value']:.6g} {unit} = "
        f"{share['unshielded']:.6g} unshielded × {share['transmission']:.4g} transmitted",
        *(f"    {c['length']:.6g} m of {c['solid']}: {c['material']}" for c in share["crossed"]),
    ]
