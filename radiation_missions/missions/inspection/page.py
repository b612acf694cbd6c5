"""The latest visit as a page: findings, the map, the containers and their photographs."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Patch, Polygon

from radiation_core.report.page import Gallery, Page, PageTable, Picture, figure_text
from radiation_core.report.plots import draw_plan, new_figure, to_png
from radiation_core.units import activity_text
from radiation_missions.missions.inspection.containers import SEEN, Container
from radiation_missions.missions.inspection.findings import COLOURS, Finding, standing
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.piles import Pile

_AROUND = 2.0  # m


def write_page(
    inventory: Inventory, visits: list[Visit], found: list[Finding], doubts: list[str], path: Path
) -> None:
    sections: list[PageTable | Picture | Gallery] = []
    summary = "No visit is on record."
    if visits:
        visit = visits[-1]
        read = sum(bool(c.id) and c.state == SEEN for c in visit.containers)
        summary = (
            f"Visit {visit.number}, begun {visit.started}: {read} plates read."
            " A strength is the container's own rate at 1 m, as if nothing shielded. An activity"
            " allows for the shielding of all the containers. Each has its 90% interval."
        )
        if found:
            rows = [[f.id or "", f.kind, f.detail] for f in found]
            sections.append(PageTable("Findings", ["ID", "Finding", "Detail"], rows, is_prose=True))
        figure = new_figure(10, 7)
        draw_visit(figure.add_subplot(), inventory, visit, found)
        caption = "Each container as it was placed, with a dot on its plate. Piles are dashed."
        ordered = sorted(visit.containers, key=lambda c: (c.id is None, c.id or ""))
        views = [(c.id or "unread", inventory.view(visit, c)) for c in ordered]
        sections += [
            Picture("Map", to_png(figure), caption),
            _table(ordered, visits[:-1]),
            Gallery("Photographs", [(name, view[0]) for name, view in views if view]),
        ]
    Page("Container inventory", summary, sections, doubts).write(path)


def draw_visit(axes: Axes, inventory: Inventory, visit: Visit, found: list[Finding]) -> None:
    if stored := inventory.map(visit):
        grid, occupancy, outlines = stored
        draw_plan(axes, grid, occupancy > 0)
        for outline in outlines:
            axes.add_patch(Polygon(Pile(np.array(outline)).hull, fill=False, ls="--", ec="#888"))
        if len(known := grid.centre_of(*np.nonzero(occupancy >= 0))):
            low, high = known.min(axis=0) - 0.3, known.max(axis=0) + 0.3
            if outlines:  # A large hall is cut down to its piles.
                low = np.maximum(low, np.vstack(outlines).min(axis=0) - _AROUND)
                high = np.minimum(high, np.vstack(outlines).max(axis=0) + _AROUND)
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    shown = set()
    for container in sorted(visit.containers, key=lambda c: c.z):
        shown.add(status := standing(container, found))
        kind = container.kind
        style: dict[str, Any] = {"fc": COLOURS[status], "ec": "black", "lw": 0.6, "alpha": 0.75}
        middle, plate = container.centre[:2], container.plate[:2]
        if kind.plate == "end":
            side = kind.radius * np.array([-math.sin(container.yaw), math.cos(container.yaw)])
            back = 2 * middle - plate
            axes.add_patch(Polygon([plate + side, plate - side, back - side, back + side], **style))
        else:
            share = 1 if container.z < kind.length else 0.75  # so that the one below shows
            axes.add_patch(Circle(tuple(middle), share * kind.radius, **style))
        axes.plot(*plate, ".", color="black", ms=4)
        turn = math.remainder(math.degrees(container.yaw), 180)
        # One that lies on others has its name further back than theirs, and one that stands, above.
        if kind.plate == "end":
            x, y, _ = container.ahead(kind.depth / 5 * (1 if container.z < 2 * kind.radius else -1))
        else:
            x, y, turn = *middle, 0.0
            y += kind.radius / 3 * (-1 if container.z < kind.length else 1)
        name = container.id or "?"
        axes.text(x, y, name, rotation=turn, size=6, ha="center", va="center", parse_math=False)
    if shown:
        keys = [
            Patch(color=colour, label=name) for name, colour in COLOURS.items() if name in shown
        ]
        axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")


def _table(containers: list[Container], earlier: list[Visit]) -> PageTable:
    pasts = [{c.id: c for c in visit.containers if c.id} for visit in earlier[-3:]]
    header = ["ID", "x (m)", "y (m)", "z (m)", "Facing (°)", "Strength (cps)"]
    has_activities = any(c.activity is not None for c in containers)
    header[5:5] = ["Activity"] * has_activities
    rows = [
        [
            c.id or "unread",
            *(f"{part:.2f}" for part in c.centre),
            f"{math.degrees(c.yaw):.0f}",
            *[_activity(c)] * has_activities,
            _strength(c),
            *(_strength(past[c.id]) if c.id in past else "" for past in pasts),
        ]
        for c in containers
    ]
    return PageTable("Containers", [*header, *(f"Visit {v.number}" for v in earlier[-3:])], rows)


def _activity(container: Container) -> str:
    if container.activity is None or container.activity_interval is None:
        return ""
    low, high = map(activity_text, container.activity_interval)
    return f"{activity_text(container.activity)} ({low} to {high})"


def _strength(container: Container) -> str:
    if container.strength is None or container.interval is None:
        return "" if container.state == SEEN else container.state
    low, high = map(figure_text, container.interval)
    return f"{figure_text(container.strength)} ({low} to {high})"
