"""A tracking trial's figures, as numbers, a table and a page."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import to_png
from radiation_missions.trials.statistics import median
from radiation_missions.trials.tables import Summary, results_table, settings_table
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


def results(trial: TrackTrial, summary: Summary) -> PageTable:
    cells = {}
    for method, figures in summary.items():
        lengths = {**figures, **figures.get("rmse_by_path", {})}
        texts = {name: f"{100 * m:.1f}" for name, m in lengths.items() if isinstance(m, float)}
        cells[method] = lengths | texts
    paths = [path for figures in summary.values() for path in figures.get("rmse_by_path", ())]
    names = {
        "rmse": "RMSE (cm)",
        **{path: f"RMSE on {path} (cm)" for path in paths},
        "highest_rmse": "RMSE of the worst seed (cm)",
        "path_rmse": "RMSE from the path, at any time (cm)",
        "worst": "Largest error (cm)",
        "successes": "Succeeded",
    }
    return results_table(names, cells)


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
        results(trial, summary),
        Picture("Paths, errors and speeds", png, "The first seed of each kind of path."),
        settings_table(chosen, outcomes),
    ]
    legend = _LEGEND.format(sim=_SIMULATORS[trial.sim])
    return Page("Following waypoints", legend, sections, _warnings(outcomes))
