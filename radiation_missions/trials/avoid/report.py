"""A trial's figures as a table, and as a page."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from radiation_core.reading import UNITS
from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import to_png
from radiation_missions.trials.avoid.figure import draw
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.statistics import median
from radiation_missions.trials.tables import (
    Summary,
    failed_runs,
    results_table,
    settings_table,
)

_TITLES = {"avoid": "Avoiding radiation", "explore": "Exploring among sources"}
_LEGEND = (
    "Medians over the seeds, with 95% bootstrap intervals. All methods have one planner."
    " The unaware robot ignores its readings, and paper interpolates them and charges between"
    " thresholds, as West et al. (2022) do. Ours predicts the field from them, and oracle is told"
    " the true field. Both charge in proportion to the rate."
)


def dose_unit(trial: AvoidTrial) -> str:
    return UNITS[trial.layer("paper").thresholds().unit][1]


def results(trial: AvoidTrial, summary: Summary) -> PageTable:
    names = {
        "dose": f"Dose ({dose_unit(trial)})",
        "cut": "Times less than unaware",
        "dose_to_oracle": "Times the oracle's dose",
        "worst": "Worst seed, times unaware",
        "no_worse": "No worse than unaware",
        "time": "Time (s)",
        "coverage": "Share of the floor mapped",
        "successes": "Succeeded",
    }
    return results_table(names, summary)


def page(
    trial: AvoidTrial, outcomes: Sequence[AvoidOutcome], summary: Summary, folder: Path
) -> Page:
    png = to_png(draw(trial, outcomes))
    caption = (
        "The robot starts at the white dot. Dose is summed from the true rate at its detector."
    )
    sections: list[PageTable | Picture] = [
        results(trial, summary),
        Picture("Paths and doses", png, caption),
        settings_table(dataclasses.asdict(trial), outcomes),
    ]
    return Page(
        _TITLES[trial.mission],
        _LEGEND,
        sections,
        failed_runs([run for run in outcomes if not run.success]),
    )


def summarise(outcomes: Sequence[AvoidOutcome]) -> dict[str, dict[str, Any]]:
    """Return the figures of each method. Failed runs count too, with the dose that they took.

    Methods are compared seed by seed, since each seed has its own room.
    """
    runs: dict[str, dict[int, AvoidOutcome]] = {}
    for outcome in outcomes:
        runs.setdefault(outcome.method, {})[outcome.seed] = outcome
    summary = {}
    for method, own in runs.items():
        figures: dict[str, Any] = {
            "runs": len(own),
            "successes": sum(run.success for run in own.values()),
        }
        for name in ("dose", "time", "coverage"):
            figures |= median(name, [getattr(run, name) for run in own.values()])
        if unaware := runs.get("unaware"):
            shares = _ratios(own, unaware, "dose")
            figures |= median("cut", _ratios(unaware, own, "dose"))
            figures["no_worse"] = sum(run.dose <= unaware[seed].dose for seed, run in own.items())
            figures["worst"] = max(shares, default=None)
            figures |= median("coverage_to_unaware", _ratios(own, unaware, "coverage"))
        if oracle := runs.get("oracle"):
            figures |= median("dose_to_oracle", _ratios(own, oracle, "dose"))
        summary[method] = figures
    return summary


def _ratios(
    some: dict[int, AvoidOutcome], others: dict[int, AvoidOutcome], name: str
) -> list[float]:
    pairs = [
        (getattr(some[seed], name), getattr(others[seed], name)) for seed in some if seed in others
    ]
    return [above / below for above, below in pairs if below]
