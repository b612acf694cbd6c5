"""A suite's figures. Two methods, or two folders, are paired seed by seed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from radiation_core.errors import InputError, Place
from radiation_missions.trials.statistics import median, paired_ratio
from radiation_missions.trials.suite.results import SuiteResults, SuiteRun

Row = dict[str, Any]
_Runs = Mapping[int, SuiteRun]


def against_baselines(results: SuiteResults) -> list[Row]:
    """Return a row for each scene and method."""
    rows, baselines = [], dict[str, _Runs]()
    for (scene, method), runs in results.groups().items():
        baseline = baselines.setdefault(scene, runs)
        rows.append({"scene": scene, "method": method} | _own(runs) | _paired(runs, baseline))
    return rows


def between(first: SuiteResults, second: SuiteResults) -> list[Row]:
    """Return a row for each scene and method that both have, with the second over the first."""
    if first.suite != second.suite:
        cause = f"the first is of {first.suite}, and the second of {second.suite}"
        raise InputError(Place("--compare"), cause)
    rows, earlier = [], first.groups()
    for (scene, method), runs in second.groups().items():
        others = earlier.get((scene, method), {})
        if shared := {seed: run for seed, run in runs.items() if seed in others}:
            before = _own({seed: others[seed] for seed in shared})
            rows.append(
                {"scene": scene, "method": method}
                | _own(shared)
                | _paired(shared, others)
                | {f"first_{name}": value for name, value in before.items()}
            )
    if not rows:
        raise InputError(Place("--compare"), "the two have no scene and method in common")
    return rows


def _own(runs: _Runs) -> Row:
    every = list(runs.values())
    row: Row = {"runs": len(every), "successes": sum(run.success for run in every)}
    if broken := sum(run.dose is None for run in every):
        row["broken"] = broken
    if any(run.invented is not None for run in every):
        row["count_right"] = sum(bool(run.is_count_right) for run in every)
        row["invented"] = sum(bool(run.invented) for run in every)
    row |= median("coverage", [run.coverage for run in every])
    return row | median("error", [error for run in every for error in run.errors])


def _paired(runs: _Runs, others: _Runs) -> Row:
    pairs = [(run, others[seed]) for seed, run in runs.items() if seed in others]
    pairs = [pair for pair in pairs if pair[0].dose is not None and pair[1].dose]
    if not pairs:
        return {}
    doses, times = (
        np.array([[getattr(run, name) for run in pair] for pair in pairs]).T
        for name in ("dose", "time")
    )
    worst = float((doses[0] / doses[1]).max())
    return paired_ratio("dose", *doses) | {"worst": worst} | paired_ratio("time", *times)
