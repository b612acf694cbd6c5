"""The estimate as a cache of the survey: which grid it lies on, and what is drawn into it."""

import dataclasses
import math
import pkgutil
from collections.abc import Callable

import numpy as np

from radiation_core.grid import Grid
from radiation_core.readings import Measurement
from radiation_layer.estimator import Estimator
from radiation_layer.prediction.corrector import Corrector
from radiation_layer.settings import ESTIMATORS, LayerSettings

MakeEstimator = Callable[[Grid, LayerSettings], Estimator]

_MARGIN = 5.0  # m. With no map, the grid reaches this far beyond the readings, to grow seldom.
_MOST_CELLS = 4000**2  # With no map, the grid grows no larger.


def named_estimator(grid: Grid, settings: LayerSettings) -> Estimator:
    """Make the empty estimator that the settings name. Some are slow to import, so only then."""
    return pkgutil.resolve_name(ESTIMATORS[settings.estimator])(grid, settings)


class EstimateCache:
    """Feeds an estimator with true rates, as far as each detector's figures are known.

    Attributes:
        size: How many measurements it has had.
    """

    def __init__(self, estimate: Estimator, settings: LayerSettings) -> None:
        self.estimate, self.size = estimate, 0
        self._settings, self._responses = settings, settings.figures()
        self._correctors: dict[str, Corrector] = {}

    @property
    def unused_responses(self) -> list[str]:
        """The names in the parameter `responses` that fit no detector, once one has been heard."""
        return self._responses.unused(self._correctors) if self._correctors else []

    def add(self, measurement: Measurement) -> tuple[bool, bool]:
        """Return whether the measurement reached any cell, and whether its detector was blind."""
        self.size += 1
        if (name := measurement.detector) not in self._correctors:
            self._correctors[name] = Corrector(self._responses.of(name), self._settings)
        place = measurement.x, measurement.y, measurement.z
        reading, is_blind = self._correctors[name].correct(measurement.reading, place)
        if reading is not measurement.reading:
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
