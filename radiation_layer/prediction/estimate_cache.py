"""The estimate as a cache of the survey: which grid it lies on, and what is drawn into it."""

import dataclasses
import math
import pkgutil
from collections.abc import Callable

import numpy as np

from radiation_core.detector.paralysis import ParalysisWatch
from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_core.readings import Measurement
from radiation_layer.estimator import Estimator
from radiation_layer.settings import ESTIMATORS, LayerSettings

MakeEstimator = Callable[[Grid, LayerSettings], Estimator]

_MARGIN = 5.0  # m. With no map, the grid reaches this far beyond the readings, to grow seldom.
_MOST_CELLS = 4000**2  # With no map, the grid grows no larger.


def named_estimator(grid: Grid, settings: LayerSettings) -> Estimator:
    """Make the empty estimator that the settings name. Some are slow to import, so only then."""
    return pkgutil.resolve_name(ESTIMATORS[settings.estimator])(grid, settings)


class EstimateCache:
    """Feeds an estimator, and marks as saturated what the detectors themselves did not."""

    def __init__(self, estimate: Estimator, settings: LayerSettings) -> None:
        self.estimate = estimate
        self._overload, self._upper = settings.overload(), settings.thresholds().upper
        self._watches: dict[str, ParalysisWatch] = {}

    def add(self, measurement: Measurement) -> tuple[bool, bool]:
        """Return whether the measurement reached any cell, and whether its detector was blind."""
        reading, detector = measurement.reading, measurement.detector
        if detector not in self._watches:
            self._watches[detector] = ParalysisWatch(self._overload, self._upper)
        place = measurement.x, measurement.y, measurement.z
        is_blind = self._watches[detector].is_blind(place, reading.value)
        # Where a detector was near its limit, no later reading is trusted to bring the cost down.
        if is_blind or reading.value >= max(self._overload, self._upper):
            reading = dataclasses.replace(reading, flags=reading.flags | Flag.SATURATED)
            measurement = dataclasses.replace(measurement, reading=reading)
        return self.estimate.add(measurement), is_blind


def grid_around(
    measurement: Measurement, reach: float, resolution: float, grid: Grid | None
) -> Grid | None:
    """Return `grid`, grown if need be to hold a measurement, unless it would be too large."""
    x, y = measurement.x, measurement.y
    left, right, bottom, top = grid.extent if grid else (math.inf, -math.inf) * 2
    if left <= x - reach and x + reach < right and bottom <= y - reach and y + reach < top:
        return grid
    point = np.array([x, y])
    low = np.minimum(np.floor((point - reach - _MARGIN) / resolution) * resolution, [left, bottom])
    grown = Grid.covering(low, np.maximum(point + reach + _MARGIN, [right, top]), resolution)
    return grown if math.prod(grown.shape) <= _MOST_CELLS else grid
