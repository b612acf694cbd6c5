"""The interpolation of West et al. (2022) for many readings at once, compiled."""

import math
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.log import Log
from radiation_core.cli import progress
from radiation_core.compiled import compiled
from radiation_core.grid import Grid
from radiation_core.transforms import Floats

_CHUNK = 50_000  # readings between two looks at the progress bar and at Ctrl-C


@dataclass(frozen=True)
class Estimate:
    """What `Interpolation` holds once every reading is added. NaN where none reaches."""

    grid: Grid
    rates: Floats
    uncertainties: Floats
    saturated: NDArray[np.bool_]


def interpolate(log: Log, grid: Grid, radius: float, scale: float) -> Estimate:
    """Return sum(w v) / sum(w) over readings within `radius`, with w = exp(-d² / (2 scale²))."""
    xs = np.ascontiguousarray(grid.centre_of(0, np.arange(grid.shape[1]))[:, 0])
    ys = np.ascontiguousarray(grid.centre_of(np.arange(grid.shape[0]), 0)[:, 1])
    weights, values, variances = (np.zeros(grid.shape) for _ in range(3))
    saturated = np.zeros(grid.shape, dtype=np.bool_)
    # Readings that are near each other go in together, so that their cells stay in the cache.
    tiles = np.floor((log.points[:, :2] - grid.origin) / max(*grid.shape) / grid.resolution * 64)
    tiles = tiles.clip(0, 63).astype(np.uint16)
    order = np.argsort(tiles[:, 1] * np.uint16(64) + tiles[:, 0], kind="stable")
    readings = np.column_stack([log.points[:, :2], log.values, log.variances, log.saturated])
    with progress("survey", len(order), "reading") as bar:
        for start in range(0, len(order), _CHUNK):
            chunk = readings.take(order[start : start + _CHUNK], axis=0)
            _add(chunk, xs, ys, float(radius), float(scale), weights, values, variances, saturated)
            bar.update(len(chunk))
    weights[weights == 0] = np.nan
    values /= weights
    np.sqrt(variances, out=variances)
    variances /= weights
    return Estimate(grid, values, variances, saturated)


@compiled
def _add(
    readings: Floats,
    xs: Floats,
    ys: Floats,
    radius: float,
    scale: float,
    weights: Floats,
    values: Floats,
    variances: Floats,
    saturated: NDArray[np.bool_],
) -> None:
    """The weight is a product of one factor for x and one for y, so a cell needs no exp."""
    squares, factors = np.empty(len(xs)), np.empty(len(xs))
    limit, decay, reach = radius**2, -0.5 / scale**2, radius * (1 + 1e-6)
    for index in range(len(readings)):
        x, y, value, variance, flagged = readings[index]
        left, right = np.searchsorted(xs, x - reach), np.searchsorted(xs, x + reach, "right")
        for column in range(left, right):
            squares[column] = (xs[column] - x) ** 2
            factors[column] = math.exp(decay * squares[column])
        for row in range(np.searchsorted(ys, y - reach), np.searchsorted(ys, y + reach, "right")):
            square = (ys[row] - y) ** 2
            factor = math.exp(decay * square)
            # Unsigned indices cannot wrap round, which lets the loop use vector instructions.
            for cell in range(numba.uintp(left), numba.uintp(right)):
                near = square + squares[cell] <= limit
                weight = factor * factors[cell] if near else 0.0
                weights[row, cell] += weight
                values[row, cell] += weight * value
                variances[row, cell] += weight * weight * variance if near else 0.0
            if flagged:
                for column in range(left, right):
                    saturated[row, column] |= square + squares[column] <= limit
