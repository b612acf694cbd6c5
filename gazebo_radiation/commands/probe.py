"""`gzrad probe`: the expected value at points."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import Question, field_options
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
    as_json: bool,
    **options: Any,
) -> None:
    """Print the expected value at points of a world, with no noise.

    Example: gzrad probe worlds/slabs.sdf --at 1 0 0.5 --explain
    """
    import numpy as np

    from radiation_core.tables import read_table

    if bool(at) == bool(points):
        raise InputError(None, "give either --at X Y Z or --points CSV")
    places = read_table(points, "xyz").points() if points else np.array(at)
    question = Question(world, **options)
    values, unit = question.values(places).tolist(), question.unit
    result: dict[str, Any] = {"values": values, "unit": unit, "points": places.tolist()}
    if explain:
        result["explain"] = [[_as_dict(*share) for share in question.explain(p)] for p in places]
    lines = []
    for index, (x, y, z) in enumerate(result["points"]):
        lines.append(f"({x:.10g}, {y:.10g}, {z:.10g}): {values[index]:.6g} {unit}")
        for share in result["explain"][index] if explain else ():
            lines += _as_lines(share, unit)
    emit(as_json, result | {"warnings": question.warnings}, "\n".join(lines))


def _as_dict(share: "Contribution", uncollided: float) -> dict[str, Any]:
    crossed = [
        {"solid": solid.name, "material": str(solid.material), "length": length}
        for solid, length in share.crossed
    ]
    return vars(share) | {"source": share.source.name, "uncollided": uncollided, "crossed": crossed}


def _as_lines(share: dict[str, Any], unit: str) -> list[str]:
    text = f"  {share['source']}, {share['distance']:.6g} m away: {share['value']:.6g} {unit}"
    if share["value"] > share["uncollided"] > 0:
        buildup = share["value"] / share["uncollided"]
        text += f" = {share['uncollided']:.6g} uncollided × {buildup:.4g} build-up"
    crossed = [
        f"    {c['length']:.6g} m of {c['solid']}: {c['material']}" for c in share["crossed"]
    ]
    return [text, *crossed]
