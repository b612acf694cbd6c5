"""The rate in each cell, as a weighted mean of the readings near it."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_layer.survey import Measurement


class Interpolation:
    """The inverse-distance weighting of West et al. (2022), Front. Robot. AI 9:862067.

    A cell's rate is sum(w v) / sum(w) over the readings within `radius` of its middle, where
    w = exp(-d² / (2 scale²)) (equations 5 and 6). The sums are kept, so a reading costs the same
    however large the grid or long the survey. It says nothing of places not yet visited.

    Attributes:
        grid: Where the cells lie.
        saturated: The cells reached by a saturated reading, whose rate is only a lower bound.
    """

    def __init__(self, grid: Grid, radius: float, scale: float) -> None:
        self.grid = grid
        self.saturated = np.zeros(grid.shape, dtype=np.bool_)
        self._radius = radius
        self._scale = scale
        self._weights = np.zeros(grid.shape)
        self._values = np.zeros(grid.shape)
        self._variances = np.zeros(grid.shape)
        self._xs = grid.centre_of(0, np.arange(grid.shape[1]))[:, 0]
        self._ys = grid.centre_of(np.arange(grid.shape[0]), 0)[:, 1]

    def add(self, measurement: Measurement) -> bool:
        """Take in one measurement, and return whether it reached any cell."""
        x, y = measurement.x, measurement.y
        window = rows, columns = self.grid.window(x, y, self._radius)
        squares = (self._ys[rows, None] - y) ** 2 + (self._xs[columns] - x) ** 2
        near = squares <= self._radius**2
        weights = np.exp(squares[near] / (-2 * self._scale**2))
        self._weights[window][near] += weights
        self._values[window][near] += weights * measurement.reading.value
        self._variances[window][near] += weights**2 * measurement.variance
        if measurement.reading.flags & Flag.SATURATED:
            self.saturated[window] |= near
        return weights.size > 0

    def rates(self) -> NDArray[np.float64]:
        """Return each cell's rate, in the readings' unit. NaN where no reading reaches."""
        return self._per_weight(self._values)

    def uncertainties(self) -> NDArray[np.float64]:
        """Return the standard deviation that counting noise gives each rate.

        It leaves out how the field changes between a reading and the cell, which near a source
        is the larger error.
        """
        return self._per_weight(np.sqrt(self._variances))

    def _per_weight(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        unknown = np.full(self.grid.shape, np.nan)
        return np.divide(sums, self._weights, out=unknown, where=self._weights > 0)
