"""A reconstruction as JSON, as text, and as a page with pictures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from gazebo_radiation.scene.floor_plan import floor_plan
from radiation_analysis.twin.findings import Finding
from radiation_analysis.twin.reconstruction import Reconstruction
from radiation_analysis.twin.site import SiteModel
from radiation_core.grid import Grid
from radiation_core.report import plots
from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.units import activity_text
from radiation_layer.inference.source_report import UNEXPLAINED

_MOST_LABELS = 20
_METHOD = (
    "Each container is taken to be empty or evenly active. Points and patches are added where the "
    "readings call for them. The intervals hold 90% of the posterior, which allows for 10% in each "
    "solid's density, 5 cm in each reading's place and 4% in the physics. They do not allow for a "
    "wrong nuclide, a wrong calibration, or activity that is uneven within a container."
)


def as_json(found: Reconstruction) -> dict[str, Any]:
    findings, model, agreement = found.findings, found.model, found.agreement
    spot = found.next_reading
    return {
        "sources": [_source(each, agreement.is_good) for each in findings.sources],
        "background": findings.background,
        "background_interval": findings.background_interval,
        "detection_limits": findings.limits,
        "hiding_activity": found.hiding,
        "next_reading": None if spot is None else spot.tolist(),
        "efficiencies": dict(zip(model.data.detectors, model.efficiencies.tolist(), strict=True)),
        "scatter": model.noise,
        "error": agreement.error,
        "held_out_error": agreement.held_out_error,
    }


def _source(finding: Finding, is_good: bool) -> dict[str, Any]:
    first, is_single = finding.members[0], len(finding.members) == 1
    centres = np.array([each.centre for each in finding.members])
    box = (
        np.column_stack([centres.min(axis=0), centres.max(axis=0)])
        if finding.box is None
        else finding.box
    )
    return {
        **dict(zip("xyz", finding.centre.tolist(), strict=True)),
        **{f"{axis}_interval": ends for axis, ends in zip("xyz", box.tolist(), strict=True)},
        "activity": finding.activity,
        "activity_interval": finding.interval,
        "nuclide": " and ".join(dict.fromkeys(each.nuclide for each in finding.members)),
        "object": first.holder if is_single else None,
        "objects": [each.holder for each in finding.members if each.holder],
        "kind": first.kind if is_single else "group",
        "radius": first.radius,
        "probability": finding.probability if is_good else min(finding.probability, UNEXPLAINED),
    }


def _where(finding: Finding) -> str:
    first, place = finding.members[0], "({:.2f}, {:.2f}, {:.2f})".format(*finding.centre)
    if len(finding.members) > 1:
        return f"together in {', '.join(str(each.holder) for each in finding.members)}"
    if first.fills:
        return f"in {first.holder}"
    holder = f" {'in' if first.normal is None else 'on'} {first.holder}" * bool(first.holder)
    return (
        f"within {first.radius:.2g} m of {place}{holder}" if first.radius else f"at {place}{holder}"
    )


def _rows(found: Reconstruction) -> list[list[str]]:
    return [
        [
            str(number),
            activity_text(each.activity),
            " to ".join(map(activity_text, each.interval)),
            each.members[0].nuclide,
            _where(each),
        ]
        for number, each in enumerate(found.findings.sources, 1)
    ]


def as_text(found: Reconstruction, unit: str) -> list[str]:
    lines = ["{1} ({2}) of {3}, {4}".format(*row) for row in _rows(found)]
    none = "No source was found." if found.agreement.is_good else "No source explains the readings."
    return (lines or [none]) + _summary(found, unit)


def _summary(found: Reconstruction, unit: str) -> list[str]:
    findings, agreement = found.findings, found.agreement
    lines = [
        f"The background is {findings.background:.3g} {unit}. The twin's median error is "
        f"{agreement.error:.0%}, and {agreement.held_out_error:.0%} on readings that were held out."
    ]
    if unseen := _unseen(found):
        name, limit = unseen[0]
        lines.append(
            f"Of {len(unseen)} other containers, {name} could hide most: {activity_text(limit)}."
        )
    if found.hiding is not None:
        lines.append(
            f"In sight of the survey, a bare {activity_text(found.hiding)} would mostly have shown."
        )
    if found.next_reading is not None:
        lines.append(
            "One more reading would help most at ({:.2f}, {:.2f}, {:.2f}).".format(
                *found.next_reading
            )
        )
    return lines


def _unseen(found: Reconstruction) -> list[tuple[str, float]]:
    named = {m.holder for each in found.findings.sources for m in each.members if m.fills}
    limits = [pair for pair in found.findings.limits.items() if pair[0] not in named]
    return sorted(limits, key=lambda pair: -pair[1])


def as_page(
    found: Reconstruction, picture: bytes, unit: str, inputs: dict[str, str], warnings: list[str]
) -> Page:
    header = ["source", "activity", "90% interval", "nuclide", "where"]
    caption = (
        "Left: the sources, and each reading over the twin's value. The star is where one more "
        "reading would help most. Right: the twin's values against the readings."
    )
    sections: list[PageTable | Picture] = [
        PageTable("Sources", header, _rows(found), is_prose=True),
        Picture("The fit", picture, caption),
    ]
    if unseen := _unseen(found):
        rows = [[name, activity_text(limit)] for name, limit in unseen]
        sections.append(
            PageTable("Containers in which none was found", ["container", "detection limit"], rows)
        )
    rows = [*map(list, inputs.items()), ["Method", _METHOD]]
    sections.append(PageTable("Inputs and method", ["", ""], rows, is_prose=True))
    return Page("Activities from a survey", " ".join(_summary(found, unit)), sections, warnings)


def as_picture(found: Reconstruction, site: SiteModel, unit: str) -> bytes:
    figure = plots.new_figure(13, 6)
    plan, fit = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw_plan(plan, found, site)
    measured, agreement = found.model.data.values, found.agreement
    high = 1.5 * max(measured.max(), agreement.predicted.max(), 1e-9)
    low = max(min(measured[measured > 0].min(initial=high), high / 10) / 1.5, high / 1e7)
    fit.loglog([low, high], [low, high], color="#8a919b", lw=1)
    fit.loglog(measured.clip(low), agreement.held_out.clip(low), "+", color="C1", label="held out")
    fit.loglog(
        measured.clip(low), agreement.predicted.clip(low), ".", ms=4, color="C0", label="fitted"
    )
    fit.set(xlabel=f"measured ({unit})", ylabel=f"the twin ({unit})", aspect="equal")
    fit.legend()
    return plots.to_png(figure)


def _draw_plan(axes: Axes, found: Reconstruction, site: SiteModel) -> None:
    data, sources = found.model.data, found.findings.sources
    places = np.vstack([data.points, *(m.centre for each in sources for m in each.members)])
    low, high = places.min(axis=0)[:2] - 1.5, places.max(axis=0)[:2] + 1.5
    grid, z = (
        Grid.covering(low, high, float(max(high - low)) / 500),
        float(np.median(data.points[:, 2])),
    )
    if site.cloud is None:
        occupied = floor_plan(site.scene, grid, min(z, places[:, 2].min() + 0.2), z)
    else:
        occupied, near = (
            np.zeros(grid.shape, bool),
            site.cloud[np.abs(site.cloud[:, 2] - z) < 0.4, :2],
        )
        occupied[grid.cell_of(near[grid.contains(near)])] = True
    plots.draw_plan(axes, grid, occupied)
    ratios = (data.values + 1e-30) / (found.agreement.predicted + 1e-30)
    x, y, _ = data.points.T
    dots = axes.scatter(x, y, 22, ratios, cmap="RdBu_r", norm=LogNorm(0.5, 2), lw=0.3, ec="#8a919b")
    bar = axes.figure.colorbar(dots, label="measured over the twin", extend="both", shrink=0.8)
    bar.set_ticks([0.5, 0.7, 1, 1.4, 2], labels=["0.5", "0.7", "1", "1.4", "2"])
    bar.minorticks_off()
    for number, finding in enumerate(sources, 1):
        axes.plot(
            *np.transpose([m.centre[:2] for m in finding.members]), "x", color="#00c8ff", mew=2
        )
        if number <= _MOST_LABELS:
            box = {"fc": "white", "ec": "none", "pad": 1, "alpha": 0.8}
            axes.annotate(
                str(number), tuple(finding.centre[:2]), (5, 5), textcoords="offset points", bbox=box
            )
    if found.next_reading is not None:
        axes.plot(*found.next_reading[:2], "*", ms=14, color="#1a9850")
    axes.set(xlabel="x (m)", ylabel="y (m)", xlim=grid.extent[:2], ylim=grid.extent[2:])
