"""`gzrad probe`: the expected value at points."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import FieldQuery, field_options
from radiation_core.cli import PATH, emit, json_option
from radiation_core.errors import InputError

if TYPE_CHECKING:
    from gazebo_radiation.description.records import Detector
    from gazebo_radiation.transport.field import Contribution
    from radiation_core.transforms import Floats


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

    With --detector, that is what its display shows, with background and dead time.

    Example: gzrad probe worlds/slabs.sdf --at 1 0 0.5 --explain
    """
    import numpy as np

    from radiation_core.tables import read_table

    if bool(at) == bool(points):
        raise InputError(None, "give either --at X Y Z or --points CSV")
    places = read_table(points, "xyz").points() if points else np.array(at)
    query = FieldQuery(world, **options)
    # Tuples, since a list for each point keeps the garbage collector busier than the tracer.
    result: dict[str, Any] = {"points": list(zip(*places.T.tolist(), strict=True))}
    detector = query.scene.detector(options["detector"]) if options["detector"] else None
    if detector and options["quantity"] in (None, "cps" if detector.meter.unit == "cps" else "h10"):
        result |= _readings(query, detector, places)
    else:
        result |= {"values": query.values(places).tolist(), "unit": query.unit}
    values, unit = result["values"], result["unit"]
    truths = result.get("true_values", values)
    if explain:
        result["explain"] = [[_as_dict(*share) for share in query.explain(p)] for p in places]
    lines = []
    for index, (x, y, z) in enumerate([] if as_json else result["points"]):
        lines.append(f"({x:.10g}, {y:.10g}, {z:.10g}): {values[index]:.6g} {unit}")
        if not math.isclose(truths[index], values[index]):
            lines[-1] += f" shown, of a true {truths[index]:.6g} {unit}"
        for share in result["explain"][index] if explain else ():
            lines += _as_lines(share, query.unit)
    emit(as_json, result | {"warnings": query.warnings}, "\n".join(lines))


def _readings(query: FieldQuery, detector: "Detector", places: "Floats") -> dict[str, Any]:
    """Return what a detector shows, beside the true value of what it claims to show."""
    from gazebo_radiation.physics.quantities import Response
    from radiation_core.reading import UNITS

    meter, counted = detector.meter, detector.view.response.quantity
    query.ask_for(counted)
    true = query.values(places) * detector.scale
    shown, saturated = meter.expected(true)
    if count := saturated.sum():
        query.warn(
            f"{detector.name} is saturated at {count} of {len(shown)} points, and shows too little"
        )
    is_calibrated = counted == "cps" and meter.unit != "cps"
    if is_calibrated and not query.scene.placed_field().errors(Response("h10")):
        query.ask_for("h10")
        true = query.values(places)
        query.ask_for(counted)
    return {
        "values": shown.tolist(),
        "true_values": true.tolist(),
        "saturated": saturated.tolist(),
        "unit": UNITS[meter.unit][0],
    }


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
