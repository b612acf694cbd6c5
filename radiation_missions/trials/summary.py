"""The figures of a trial. Methods are compared seed by seed, since each seed has its own room."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radiation_missions.trials.trial import Outcome

_RESAMPLES = 10_000


def summarise(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    """Return the figures of each method. Failed runs count too, with the dose that they took."""
    runs: dict[str, dict[int, Outcome]] = {}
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


def median(name: str, values: Sequence[float | None]) -> dict[str, Any]:
    """Return the median, and its 95% bootstrap interval if there are five values or more."""
    known = np.array([value for value in values if value is not None])
    if not known.size:
        return {}
    medians = np.median(np.random.default_rng(0).choice(known, (_RESAMPLES, known.size)), axis=1)
    interval = np.quantile(medians, [0.025, 0.975]).tolist() if known.size >= 5 else None
    return {name: float(np.median(known)), f"{name}_interval": interval}


def _ratios(some: dict[int, Outcome], others: dict[int, Outcome], name: str) -> list[float]:
    pairs = [(getattr(some[seed], name), getattr(others[seed], name)) for seed in some]
    return [above / below for above, below in pairs if below]
