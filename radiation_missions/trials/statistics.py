"""Medians and ratios over the seeds of a trial, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radiation_core.transforms import Floats

_RESAMPLES = 10_000


def median(name: str, values: Sequence[float | None]) -> dict[str, Any]:
    """Return the median, and its 95% bootstrap interval if there are five values or more."""
    known = np.array([value for value in values if value is not None])
    if not known.size:
        return {}
    medians = np.median(np.random.default_rng(0).choice(known, (_RESAMPLES, known.size)), axis=1)
    interval = np.quantile(medians, [0.025, 0.975]).tolist() if known.size >= 5 else None
    return {name: float(np.median(known)), f"{name}_interval": interval}


def paired_ratio(name: str, above: Floats, below: Floats) -> dict[str, Any]:
    """Return the ratio of two sums, and its 95% interval from resampling five pairs or more."""
    picks = np.random.default_rng(0).integers(len(above), size=(_RESAMPLES, len(above)))
    ratios = above[picks].sum(axis=1) / below[picks].sum(axis=1)
    interval = np.quantile(ratios, [0.025, 0.975]).tolist() if len(above) >= 5 else None
    return {name: float(above.sum() / below.sum()), f"{name}_interval": interval}
