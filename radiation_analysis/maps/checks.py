"""What a flat map of means can hide: heights that differ, and a peak that is averaged away."""

import numpy as np

from radiation_analysis.logs.log import Log
from radiation_analysis.maps.interpolation import Estimate
from radiation_core.errors import InputError, Place

_ONE_LEVEL = 1.0  # m


def height_range(log: Log) -> tuple[float, float] | None:
    heights = log.points[~np.isnan(log.points[:, 2]), 2]
    return (float(heights.min()), float(heights.max())) if heights.size else None


def describe(log: Log) -> str:
    """Say how many readings there are, and at what height they hold."""
    text = f"{len(log.values):,} readings"
    if heights := height_range(log):
        text += f" at z = {' to '.join(dict.fromkeys(f'{z:.4g}' for z in heights))} m"
    return text


def between_heights(log: Log, low: float, high: float) -> Log:
    """Return the readings that were taken from `low` to `high`, in m."""
    kept = (log.points[:, 2] >= low) & (log.points[:, 2] <= high)
    if not kept.any():
        heights = height_range(log)
        found = "have no heights" if heights is None else "lie from {:g} to {:g} m".format(*heights)
        cause = f"no reading lies from {low:g} to {high:g} m. They {found}."
        advice = " Name their column with --height-column." * (heights is None)
        raise InputError(Place("--heights"), cause + advice)
    selected = log.select(kept)
    if unknown := np.count_nonzero(np.isnan(log.points[:, 2])):
        lost = f"{unknown:,} of {len(kept):,} readings left out: no height, which --heights needs"
        selected.warnings = [*log.warnings, lost]
    return selected


def doubts(log: Log, estimate: Estimate) -> list[str]:
    """Return a warning for each way in which the map may show less than there is."""
    warnings = []
    if (heights := height_range(log)) and heights[1] - heights[0] > _ONE_LEVEL:
        warnings.append(
            "readings from heights of {:.4g} to {:.4g} m are mixed in one map, and a rate measured "
            "aloft is not the rate on the ground. --heights LOW HIGH keeps one level.".format(
                *heights
            )
        )
    top = int(np.argmax(log.values))
    value, shown = log.values[top], estimate.rates[estimate.grid.cell_of(log.points[top])]
    if shown < value / 2:
        unit, (x, y, _) = log.label, log.points[top]
        warnings.append(
            f"the highest reading, {value:.4g} {unit} at ({x:.2f}, {y:.2f}), is averaged down to "
            f"{shown:.4g} {unit} on the map. A smaller --radius keeps more of a peak."
        )
    return warnings
