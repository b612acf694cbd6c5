"""A tracking trial's figures, as numbers, a table and a page."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import to_png
from radiation_missions.trials.statistics import median
from radiation_missions.trials.tables import Summary, settings_table
from radiation_missions.trials.track.figure import draw
from radiation_missions.trials.track.trial import TrackOutcome, TrackTrial

_SIMULATORS = {"gazebo": "Gazebo", "kinematic": "the model that was fitted to Gazebo"}
_LEGEND = (
    "A skid-steer is driven by wheel torques at 20 Hz, on {sim}. Its controllers get odometry with"
    " no drift or noise. RMSE is of the distance to where the robot should be at each time, as a"
    " median over the seeds."
)


def summarise(outcomes: Sequence[TrackOutcome]) -> Summary:
    """Return each method's medians, failed runs included, and its RMSE on each kind of path."""
    summary = {}
    for method in dict.fromkeys(run.method for run in outcomes):
        runs = [run for run in outcomes if run.method == method]
        figures: dict[str, Any] = {"runs": len(runs), "successes": sum(r.success for r in runs)}
        for name in ("rmse", "path_rmse", "dose", "time"):
            figures |= median(name, [getattr(run, name) for run in runs])
        figures["highest_rmse"] = max(run.rmse for run in runs)
        figures["worst"] = max(run.worst for run in runs)
        figures["rmse_by_path"] = {
            path: float(np.median([run.rmse for run in runs if run.path == path]))
            for path in dict.fromkeys(run.path for run in runs)
        }
        summary[method] = figures
    return summary


def _results(summary: Summary) -> PageTable:
    columns = list(summary.values())
    lengths = {"RMSE": [figures["rmse"] for figures in columns]}
    for path in columns[0]["rmse_by_path"]:
        lengths[f"RMSE on {path}"] = [figures["rmse_by_path"][path] for figures in columns]
    for label, name in (
        ("RMSE of the worst seed", "highest_rmse"),
        ("RMSE from the path, at any time", "path_rmse"),
        ("Largest error", "worst"),
    ):
        lengths[label] = [figures[name] for figures in columns]
    rows = [[f"{label} (cm)", *(f"{100 * m:.1f}" for m in row)] for label, row in lengths.items()]
    rows.append(["Succeeded", *(f"{each['successes']} of {each['runs']}" for each in columns)])
    return PageTable("Results", ["", *summary], rows)


def _warnings(outcomes: Sequence[TrackOutcome]) -> list[str]:
    return [
        f"{run.method}, seed {run.seed}: "
        + ("it touched an obstacle" if run.collided else f"it strayed by {run.worst:.2f} m")
        for run in outcomes
        if not run.success
    ]


def page(
    trial: TrackTrial, outcomes: Sequence[TrackOutcome], summary: Summary, folder: Path
) -> Page:
    png = to_png(draw(outcomes))
    chosen = {
        "simulator": trial.sim,
        "world": trial.world or "open ground",
        **dataclasses.asdict(trial.limits),
        "feedforward": "on" if trial.feedforward else "off",
    }
    sections: list[PageTable | Picture] = [
        _results(summary),
        Picture("Paths, errors and speeds", png, "The first seed of each kind of path."),
        settings_table(chosen, outcomes),
    ]
    legend = _LEGEND.format(sim=_SIMULATORS[trial.sim])
    return Page("Following waypoints", legend, sections, _warnings(outcomes))
