"""An inspection trial's figures and page, and each run's inventory."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.files import write_atomic
from radiation_core.report.page import Page, PageTable, Picture, figure_text
from radiation_core.report.plots import new_figure, to_png
from radiation_missions.missions.inspection.exports import export
from radiation_missions.missions.inspection.findings import Finding
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.page import draw_visit
from radiation_missions.trials.inspect.running import AIMED, PLACED, InspectOutcome
from radiation_missions.trials.inspect.scenarios import InspectTrial
from radiation_missions.trials.statistics import median
from radiation_missions.trials.tables import Summary, results_table, settings_table, shortfalls

_ROWS = {
    "successes": "Runs with all read and placed",
    "recorded": "Plates recorded, of those that can be seen",
    "placed": f"Placed within {PLACED * 100:g} cm and {AIMED:g}°",
    "wrong_ids": "Wrong IDs",
    "duplicates": "Duplicates",
    "worst_error": "Worst position error (m)",
    "worst_angle": "Worst angle (°)",
    "strength_error": "Median strength error (%)",
    "activity_error": "Median activity error (%)",
    "held": "90% intervals that hold",
    "flagged": "Emptied containers flagged",
    "false_flags": "Full ones flagged",
    "longest_count": "Longest count (s)",
    "time": "Median time (s)",
    "dose": "Median dose (counts)",
}
_LEGEND = (
    "A robot maps a store, circles its piles, reads each plate and measures each container. At a"
    " second visit it reports what changed. Each seed's own report and inventory are in seed_N/."
)


def summarise(outcomes: Sequence[InspectOutcome]) -> Summary:
    methods = dict.fromkeys(run.method for run in outcomes)
    return {name: _figures([run for run in outcomes if run.method == name]) for name in methods}


def _figures(outcomes: Sequence[InspectOutcome]) -> dict[str, Any]:
    visits = [visit for run in outcomes for visit in run.visits]

    def total(name: str) -> int:
        return sum(part.get(name, 0) for part in (*visits, *(run.flags for run in outcomes)))

    def every(name: str) -> np.ndarray:
        return np.array([value for visit in visits for value in visit.get(name, ())])

    errors, angles = every("errors"), every("angles")
    figures: dict[str, Any] = {
        "runs": len(outcomes),
        "successes": sum(run.success for run in outcomes),
        "recorded": [total("recorded"), total("visible")],
        "placed": [int(((errors <= PLACED) & (angles <= AIMED)).sum()), len(errors)],
        "wrong_ids": total("wrong_ids"),
        "duplicates": total("duplicates"),
        "worst_error": float(errors.max(initial=0)),
        "worst_angle": float(angles.max(initial=0)),
        "longest_count": float(every("seconds").max(initial=0)),
        "flagged": [total("flagged"), total("emptied")],
        "false_flags": [total("false_flags"), total("sound")],
        "changes": {
            kind: np.sum([run.changes[kind] for run in outcomes if run.changes], axis=0).tolist()
            for kind in dict.fromkeys(kind for run in outcomes for kind in run.changes)
        },
    }
    for name, key in (("strength", "strengths"), ("activity", "activities")):
        true, measured, low, high = every(key).reshape(-1, 4).T
        if true.any():
            errors = np.abs(measured[true > 0] / true[true > 0] - 1)
            figures[f"{name}_error"] = 100 * float(np.median(errors))
            figures["held"] = [int(((low <= true) & (true <= high)).sum()), len(true)]
    for name in ("time", "dose"):
        figures |= median(name, [getattr(run, name) for run in outcomes])
    return figures


def results(trial: InspectTrial, summary: Summary) -> PageTable:
    names, cells = dict(_ROWS), {}
    for method, figures in summary.items():
        cells[method] = own = {k: figures.get(k) for k in ("runs", "successes", "broken")}
        for name in _ROWS.keys() - own.keys():
            if isinstance(value := figures.get(name), list) and value[1]:
                own[name] = f"{value[0]} of {value[1]}"
            elif isinstance(value, int | float):
                own[name] = figure_text(value)
        for kind, (true, found, false) in figures.get("changes", {}).items():
            if true or false:
                names[kind] = f"Changes found: {kind}"
                own[kind] = f"{found} of {true}" + f", {false} false" * bool(false)
    return results_table(names, cells)


def page(
    trial: InspectTrial, outcomes: Sequence[InspectOutcome], summary: Summary, folder: Path
) -> Page:
    figure = new_figure(7 * len(outcomes[0].tracks), 5.5)
    for run in outcomes:
        own = folder if run.method == "ours" else folder / run.method.replace(":", ".")
        path = own / f"seed_{run.seed}" / "inventory.db"
        write_atomic(path, run.database())
        with contextlib.closing(Inventory(path)) as inventory:
            visits = run.with_activities(inventory.visits())
            export(inventory, visits, path.parent, run.listed(), [])
            if run is outcomes[0]:
                panels = figure.subplots(1, len(run.tracks), squeeze=False)[0]
                parts = panels, visits, run.tracks, run.visits
                for axes, visit, track, score in zip(*parts, strict=True):
                    found = [Finding(**finding) for finding in score["findings"]]
                    axes.plot(*np.transpose(track), color="#0b63c5", lw=0.6)
                    draw_visit(axes, inventory, visit, found)
                    axes.set_title(f"seed {run.seed}, visit {visit.number}")
    png = to_png(figure)
    sections: list[PageTable | Picture] = [
        results(trial, summary),
        Picture("The first run", png, "The robot's own map and inventory, and its true path."),
        settings_table(dataclasses.asdict(trial), outcomes),
    ]
    return Page("Inspecting a container store", _LEGEND, sections, shortfalls(outcomes))
