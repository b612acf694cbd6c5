"""An entry as JSON, as text, and as a page with pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gazebo_radiation.physics.quantities import LABELS, UNITS
from radiation_analysis.permits.pictures import map_picture
from radiation_analysis.permits.reports import sources_tables
from radiation_analysis.permits.view3d import view_of
from radiation_analysis.routes.doses import SUMS
from radiation_analysis.routes.entry import Entry
from radiation_core.report import plots
from radiation_core.report.page import Page, PageTable, Picture, View3D, figure_text

METHOD = (
    "The route is sampled every centimetre, and more closely at the edge of a beam. The dose is "
    "that of one point in the open: the body neither shields nor scatters."
)
_MOST_SOURCES, _MOST_LABELS = 20, 30

Facts = dict[str, Any]


def facts_of(entry: Entry, quantity: str, budget: float | None) -> Facts:
    dose, way, profile = entry.dose, entry.dose.way, entry.dose.profile
    allowed = dose.allowed(budget) if budget is not None else [None] * len(way.names)
    shares = zip(entry.map.scene.sources, dose.sums[3:].tolist(), strict=True)
    return {
        "dose": dose.dose,
        "error": float(dose.sums[1]),
        "unit": SUMS[quantity][0].unit,
        "time": float(profile.times[-1]),
        "length": float(dose.lengths.sum()),
        "peak": float(profile.rates.max()),
        "peak_at": profile.points[profile.rates.argmax()].tolist(),
        "rate_unit": UNITS[quantity],
        "path": way.points.tolist(),
        "legs": [
            {
                "from": way.names[n],
                "to": way.names[n + 1],
                "length": length,
                "dose": own,
                "peak": peak,
            }
            for n, (length, own, peak) in enumerate(
                np.column_stack([dose.lengths, dose.legs[:, 0], dose.peaks]).tolist()
            )
        ],
        "stops": [
            {
                "name": way.names[n],
                "at": way.points[n].tolist(),
                "dwell": float(way.dwells[n]),
                "rate": float(dose.rates[n]),
                "dose": float(dose.stops[n, 0]),
                "allowed": allowed[n],
            }
            for n in np.flatnonzero(way.is_stop).tolist()
        ],
        "sources": [
            {"name": source.name, "dose": own}
            for source, own in sorted(shares, key=lambda p: -p[1])
        ],
        "budget": budget,
    }


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "any"
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{figure_text(seconds / size)} {unit}"


def summary(facts: Sequence[Facts]) -> str:
    first, unit = facts[0], facts[0]["unit"]
    error = f" ± {first['error']:.2g}" * (first["error"] > 0)
    text = (
        f"The route takes {_duration(first['time'])} over {first['length']:.3g} m, and gives "
        f"{figure_text(first['dose'])}{error} {unit}. The peak is {figure_text(first['peak'])} "
        f"{first['rate_unit']}, at " + "({:.2f}, {:.2f}, {:.2f}).".format(*first["peak_at"])
    )
    for other in facts[1:]:
        change = other["dose"] - first["dose"]
        share = f", or {abs(change) / first['dose']:.0%}," if first["dose"] else ""
        text += (
            f" The second gives {figure_text(other['dose'])} {unit}, which is "
            f"{figure_text(abs(change))} {unit}{share} {'more' if change > 0 else 'less'}."
        )
    return text


def tables(facts: Facts, suffix: str = "") -> list[PageTable]:
    """Return the doses by stop, by source and by leg."""
    dose, rate = f"dose ({facts['unit']})", f"({facts['rate_unit']})"

    def cells(part: Facts) -> list[str]:
        return [figure_text(part["dose"]), f"{part['dose'] / (facts['dose'] or 1):.0%}"]

    has_budget = facts["budget"] is not None
    stops = [
        [s["name"], _duration(s["dwell"]), figure_text(s["rate"]), *cells(s)]
        + [_duration(s["allowed"])] * has_budget
        for s in facts["stops"]
    ]
    allowed = [f"allowed within {facts['budget']:g} {facts['unit']}"] if has_budget else []
    sources = facts["sources"][:_MOST_SOURCES]
    if rest := facts["sources"][_MOST_SOURCES:]:
        sources.append({"name": f"{len(rest)} others", "dose": sum(each["dose"] for each in rest)})
    legs = [
        [
            f"{leg['from']} to {leg['to']}",
            f"{leg['length']:.2f}",
            figure_text(leg["peak"]),
            *cells(leg),
        ]
        for leg in facts["legs"]
    ]
    return [
        PageTable(
            f"Stops{suffix}", ["stop", "dwell", f"rate {rate}", dose, "share", *allowed], stops
        ),
        PageTable(
            f"By source{suffix}",
            ["source", dose, "share"],
            [[s["name"], *cells(s)] for s in sources],
        ),
        PageTable(f"By leg{suffix}", ["leg", "length (m)", f"peak {rate}", dose, "share"], legs),
    ]


def route_picture(entries: Sequence[Entry], quantity: str) -> bytes:
    def overlay(axes: Axes, number: int) -> None:
        way = entries[number].dose.way
        axes.plot(*way.points[:, :2].T, color="black", lw=2, scalex=False, scaley=False)
        axes.plot(
            *way.points[way.is_stop, :2].T,
            "o",
            mfc="white",
            mec="black",
            scalex=False,
            scaley=False,
        )
        box = {"fc": "white", "ec": "none", "pad": 1, "alpha": 0.8}
        for n in np.flatnonzero(way.is_stop)[:_MOST_LABELS]:
            place, name = tuple(way.points[n, :2]), way.names[n][:24]
            axes.annotate(
                name, place, (6, 6), textcoords="offset points", bbox=box, parse_math=False
            )

    return map_picture([entry.map for entry in entries], LABELS[quantity], overlay)


def _profile_picture(entries: Sequence[Entry], quantity: str) -> bytes:
    figure = plots.new_figure(9, 5)
    above, below = figure.subplots(2, sharex=True)
    for entry, name in zip(entries, ("first", "second"), strict=False):
        times, rates, _ = entry.dose.profile
        above.plot(times, rates, label=name)
        sums = np.cumsum(np.diff(times) * (rates[1:] + rates[:-1]) / 2) / entry.dose.base
        below.plot(times, np.r_[0, sums])
    above.set(ylabel=LABELS[quantity], ylim=(0, None))
    below.set(xlabel="time (s)", ylabel=f"dose so far ({SUMS[quantity][0].unit})", ylim=(0, None))
    if len(entries) > 1:
        above.legend()
    return plots.to_png(figure)


def route_page(
    entries: Sequence[Entry],
    facts: Sequence[Facts],
    picture: bytes,
    quantity: str,
    inputs: PageTable,
    warnings: list[str],
) -> Page:
    maps = [entry.map for entry in entries]
    caption = (
        f"The route over the field at {maps[0].plane}, on coarse cells, which its dose does not "
        "depend on. Grey places were not worked out."
    )
    profile = _profile_picture(entries, quantity)
    sections: list[PageTable | Picture | View3D] = [
        Picture("The route", picture, caption),
        Picture("Along the route", profile, "The rate and the dose, against time."),
    ]
    for each, suffix in zip(facts, ("", ", in the second"), strict=False):
        sections += [table for table in tables(each, suffix) if table.rows]
    routes = [
        (n, e.dose.way.points) for n, e in zip(("route", "second route"), entries, strict=False)
    ]
    sections += [view_of(maps[-1], LABELS[quantity], routes), *sources_tables(maps), inputs]
    return Page(f"Route through {maps[0].scene.name}", summary(facts), sections, warnings)
