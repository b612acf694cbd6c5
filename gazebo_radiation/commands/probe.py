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
    from gazebo_radiation.transport.field import Contribution, Explanation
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

    from radiation_core.reading import Flag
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
        found = query.estimate(places)._asdict()
        result |= {name: each.tolist() for name, each in found.items()} | {"unit": query.unit}
    values, unit = result["values"], result["unit"]
    truths = result.get("true_values", values)
    if explain:
        parts = [_explained(*query.explain(place)) for place in places]
        result["explain"], result["scatterers"] = zip(*parts, strict=True)
    lines = []
    for index, (x, y, z) in enumerate([] if as_json else result["points"]):
        error, flags = result["errors"][index], Flag(result["flags"][index])
        value = f"{values[index]:.4g} ± {error:.2g}" if error else f"{values[index]:.6g}"
        lines.append(f"({x:.10g}, {y:.10g}, {z:.10g}): {value} {unit}")
        if not math.isclose(truths[index], values[index]):
            lines[-1] += f" shown, of a true {truths[index]:.6g} {unit}"
        if flags & Flag.UNCERTAIN:
            lines[-1] += " (uncertain)"
        if explain:
            lines += _as_lines(result["explain"][index], result["scatterers"][index], query.unit)
    emit(as_json, result | {"warnings": query.warnings}, "\n".join(lines))


def _readings(query: FieldQuery, detector: "Detector", places: "Floats") -> dict[str, Any]:
    """Return what a detector shows, beside the true value of what it claims to show."""
    from gazebo_radiation.physics.quantities import Response
    from radiation_core.reading import UNITS, Flag

    meter, counted = detector.meter, detector.view.response.quantity
    query.ask_for(counted)
    found = query.estimate(places)
    true, errors = found.values * detector.scale, found.errors * detector.scale
    shown, saturated = meter.expected(true)
    errors = abs(meter.expected(true + errors)[0] - shown)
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
        "errors": errors.tolist(),
        "flags": (found.flags | saturated * Flag.SATURATED).tolist(),
        "true_values": true.tolist(),
        "saturated": saturated.tolist(),
        "unit": UNITS[meter.unit][0],
    }


def _explained(parts: "Explanation", uncollided: list[float]) -> tuple[list[Any], list[Any]]:
    """Return each source's share, and the scatter by the solid that last turned it."""
    return list(map(_as_dict, parts.contributions, uncollided)), [
        {"solid": solid.name if solid else None, "value": value}
        for solid, value in parts.scatterers
    ]


def _as_dict(share: "Contribution", uncollided: float) -> dict[str, Any]:
    crossed = [
        {"solid": solid.name, "material": str(solid.material), "length": length}
        for solid, length in share.crossed
    ]
    return vars(share) | {"source": share.source.name, "uncollided": uncollided, "crossed": crossed}


def _as_lines(shares: list[Any], scatterers: list[Any], unit: str) -> list[str]:
    lines = []
    for share in shares:
        value, direct = share["value"], share["uncollided"]
        lines.append(f"  {share['source']}, {share['distance']:.6g} m away: {value:.6g} {unit}")
        if scatterers:
            lines[-1] += f" = {direct:.6g} uncollided + {value - direct:.4g} scattered"
        elif value > direct > 0:
            lines[-1] += f" = {direct:.6g} uncollided × {value / direct:.4g} build-up"
        lines += [
            f"    {c['length']:.6g} m of {c['solid']}: {c['material']}" for c in share["crossed"]
        ]
    whole = sum(each["value"] for each in scatterers)
    return lines + [
        f"  {each['value'] / whole:.0%} of the scatter came last from {each['solid'] or 'the air'}"
        for each in scatterers
        if each["value"] >= 0.02 * whole
    ]
