"""`gzrad route`: the dose of an entry, along given waypoints or the way of least dose."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazebo_radiation.commands.options import field_options
from radiation_analysis.commands import options as shared
from radiation_core.cli import PATH, emit, json_option
from radiation_core.errors import InputError, Place

if TYPE_CHECKING:
    from radiation_analysis.routes.entry import Entry, Errand

_FILES = (
    *("report.html", "route.png", "route.csv", "waypoints.yaml", "readings.csv"),
    *("other_route.csv", "other_waypoints.yaml"),
)
_PERSON = 1.8  # m
_CELLS = 600  # along a side, beyond which the default resolution grows
_ERRAND = ("waypoints", "start", "goal", "z", "speed", "radius", "body_height", "through", "dwell")


@click.command("route")
@click.argument("world", type=PATH)
@click.option("--speed", type=float, required=True, metavar="V", help="In m/s.")
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Where to write.")
@click.option("--waypoints", type=PATH, metavar="CSV", help="With x, y, z and dwell, in m and s.")
@click.option("--start", type=float, nargs=2, metavar="X Y", help="Or find the way from here…")
@click.option("--goal", type=float, nargs=2, metavar="X Y", help="…to here.")
@click.option("--z", type=float, metavar="Z", help="The height at which the dose is taken, in m.")
@click.option("--dwell", metavar="TIME", help="The time at the goal, with its unit: '5 min'.")
@click.option("--return", "is_return", is_flag=True, help="Come back the same way.")
@click.option(
    "--radius", type=float, default=0.3, show_default=True, metavar="M", help="The room to keep."
)
@click.option(
    "--body-height",
    type=float,
    metavar="M",
    help="Solids above it are passed under. [default: 1.8 for H*(10), and otherwise just over Z]",
)
@click.option(
    "--through", multiple=True, metavar="PATTERN", help="Solids that can be passed, such as doors."
)
@click.option(
    "--bounds",
    type=float,
    nargs=4,
    metavar="X0 Y0 X1 Y1",
    help="Where the way may go. [default: the world, and room to go round]",
)
@click.option("--resolution", type=float, metavar="M", help="That of the search. [default: 0.05]")
@click.option("--budget", metavar="DOSE", help="Give the time allowed at each stop: '50 uSv'.")
@click.option("--readings", is_flag=True, help="Write the survey that --detector would log.")
@shared.zones_option
@shared.compare_option
@field_options
@json_option
def command(
    world: Path,
    output: Path,
    is_return: bool,
    bounds: tuple[float, float, float, float] | None,
    resolution: float | None,
    budget: str | None,
    readings: bool,
    zones: str | None,
    compare: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Give the dose of a route, by leg, by stop and by source, and write it for Nav2.

    It is that of a person, in H*(10), or of a robot's electronics with --quantity silicon.

    Example: gzrad route worlds/demo.sdf --start -6 0 --goal 6 0 --z 1 --speed 1 -o route
    """
    import numpy as np

    from radiation_analysis.permits.planes import extent_of, plane_over
    from radiation_analysis.permits.reports import inputs_table
    from radiation_analysis.permits.zones import parse_levels
    from radiation_analysis.routes import report
    from radiation_analysis.routes.doses import SUMS
    from radiation_analysis.routes.entry import enter, readings_csv
    from radiation_core.files import check_folder, protect_inputs, write_together
    from radiation_core.units import parse_quantity

    asked = {name: options.pop(name) for name in _ERRAND}
    if readings and (not options["detector"] or options["quantity"]):
        raise InputError(Place("--readings"), "it needs a --detector, and no --quantity")
    queries = shared.queries(world, compare, options)
    first, quantity = queries[0], queries[0].quantity
    errand, notes = _errand(quantity, is_return, **asked)
    levels = parse_levels(zones, quantity)
    most = parse_quantity(budget, SUMS[quantity][0], Place("--budget")) if budget else None
    inputs = [*(file for query in queries for file in query.scene.files), asked["waypoints"]]
    check_folder(output)
    protect_inputs([output / name for name in _FILES], filter(None, inputs))
    points = errand.way.points if errand.way else np.asarray(errand.ends)
    room = 0.0 if errand.way else 0.6 * math.dist(*points) * np.array([1, 1, 0])
    around = np.vstack([points, points.mean(axis=0) - room, points.mean(axis=0) + room])
    extent = extent_of([query.scene for query in queries], around)
    plane = plane_over(extent, "z", float(np.median(points[:, 2])), bounds, resolution, _CELLS)

    titles = [f"{first.scene.name} at {plane}", f"With {Path(compare or '').name}"]
    entries = [
        enter(q, errand, plane, title, levels) for q, title in zip(queries, titles, strict=False)
    ]
    seen = extent_of([q.scene for q in queries], np.vstack([e.dose.way.points for e in entries]))
    entries = [replace(e, map=e.map.cropped(seen[0, :2] - 1, seen[1, :2] + 1)) for e in entries]
    facts = [report.facts_of(entry, quantity, most) for entry in entries]
    for note in notes:
        first.warn(note)
    for query, own in zip(queries, facts, strict=True):
        if most is not None and own["dose"] > most:
            query.warn(f"the route gives {own['dose']:.3g} {own['unit']}, which is over the budget")
    warnings, picture = shared.warnings_of(queries), report.route_picture(entries, quantity)
    given = {"World": str(world), **({"Compared with": compare} if compare else {})}
    given["Route"] = str(asked["waypoints"] or f"that of least dose, {errand.radius:g} m clear")
    given["Speed"] = f"{errand.speed:g} m/s" + ", and back the same way" * is_return
    table = inputs_table(given, options, report.METHOD)
    page = report.route_page(entries, facts, picture, quantity, table, warnings)
    files: dict[str, str | bytes] = {"report.html": page.html(), "route.png": picture}
    for entry, own, prefix in zip(entries, facts, ("", "other_"), strict=False):
        files |= _way_files(entry, own, prefix)
    if readings:
        detector = first.scene.detector(options["detector"])
        files["readings.csv"] = readings_csv(entries[0].dose, detector, options["seed"])
    write_together({output / name: content for name, content in files.items()})

    result = facts[0] | {"files": [str(output / name) for name in files], "warnings": warnings}
    for other in facts[1:]:
        result["compare"] = other | {"difference": other["dose"] - result["dose"]}
    lines = [report.summary(facts), *(each.text() for each in report.tables(facts[0])[:2])]
    emit(as_json, result, "\n\n".join([*lines, f"Wrote {', '.join(files)} in {output}"]))


def _errand(
    quantity: str,
    is_return: bool,
    waypoints: Path | None,
    start: tuple[float, float] | None,
    goal: tuple[float, float] | None,
    z: float | None,
    speed: float,
    radius: float,
    body_height: float | None,
    through: tuple[str, ...],
    dwell: str | None,
) -> tuple["Errand", list[str]]:
    import numpy as np

    from radiation_analysis.routes.entry import Errand
    from radiation_analysis.routes.waypoints import read_waypoints
    from radiation_core.units import TIME, parse_quantity

    if (start or goal or dwell) if waypoints else not (start and goal and z is not None):
        raise InputError(None, "give either --waypoints CSV, or --start, --goal and --z")
    if not 1e-6 <= speed < 1e6:
        raise InputError(Place("--speed"), f"{speed:g} is not a speed above zero, in m/s")
    for name, size in (("radius", radius), ("body-height", body_height or 0)):
        if not 0 <= size < 1e3:
            raise InputError(Place(f"--{name}"), f"{size:g} is not a length of 0 m or more")
    way, notes = read_waypoints(waypoints, z) if waypoints else (None, [])
    ends = np.array([(*start, z), (*goal, z)], float) if start and goal else None
    if ends is not None and not (np.abs(ends) < 1e7).all():
        raise InputError(None, "--start, --goal and --z need finite numbers, in m")
    height = _PERSON * (quantity == "h10") if body_height is None else body_height
    stay = parse_quantity(dwell, TIME, Place("--dwell")) if dwell else 0.0
    return Errand(speed, way, ends, radius, height, through, stay, is_return), notes


def _way_files(entry: "Entry", facts: dict[str, Any], prefix: str) -> dict[str, str]:
    import numpy as np

    from radiation_analysis.routes.waypoints import to_csv, to_nav2_goal

    dose = entry.dose
    more = {
        "arrival (s)": dose.arrivals,
        f"rate ({facts['rate_unit']})": dose.rates,
        f"dose ({facts['unit']})": np.cumsum(dose.stops[:, 0] + np.r_[0, dose.legs[:, 0]]),
    }
    goal = to_nav2_goal(dose.way.points)
    return {f"{prefix}route.csv": to_csv(dose.way, more), f"{prefix}waypoints.yaml": goal}
