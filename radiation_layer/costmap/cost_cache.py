"""The costs of an estimate's cells, redrawn only where the estimate has changed."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import UNKNOWN
from radiation_layer.costmap.cost import HIGHEST, cost_mask
from radiation_layer.estimator import Estimator, Fitted, Incremental, Window
from radiation_layer.prediction.windows import area, overlap, whole
from radiation_layer.settings import LayerSettings

_CELLS_AT_ONCE = 1_000_000


class CostCache:
    """Follows one estimator on one grid.

    Attributes:
        costs: 1 to 99, 0 where a cell is known to be clean, and -1 where it has no rate.
        hot: The cells that are saturated, or at the upper threshold.
    """

    def __init__(self, estimate: Estimator, settings: LayerSettings) -> None:
        self.estimate, self.grid = estimate, estimate.grid
        self.costs = np.full(self.grid.shape, UNKNOWN, dtype=np.int8)
        self.hot = np.zeros(self.grid.shape, dtype=np.bool_)
        self._range, self._upper = settings.cost_range(), settings.thresholds().upper
        self._is_drawn = False

    def update(self) -> None:
        """Follow the estimate, as of its last fit."""
        estimate, everywhere = self.estimate, whole(self.grid)
        if not isinstance(estimate, Incremental):
            cells = estimate.latest_cells() if isinstance(estimate, Fitted) else estimate.cells()
            rates = np.full(self.grid.shape, np.nan)
            rates.put(cells.indices, cells.rates)
            self._draw(everywhere, rates, estimate.saturated)
            return
        changes = [overlap(window, everywhere) for window in estimate.take_changes()]
        for rows, columns in filter(area, changes if self._is_drawn else [everywhere]):
            step = max(_CELLS_AT_ONCE // (columns.stop - columns.start), 1)
            for first in range(rows.start, rows.stop, step):
                strip = slice(first, min(first + step, rows.stop)), columns
                self._draw(strip, *estimate.steering(strip))
        self._is_drawn = True

    def _draw(
        self, window: Window, rates: NDArray[np.float64], saturated: NDArray[np.bool_]
    ) -> None:
        costs = cost_mask(rates, self._range)
        costs += (costs < 0) & (rates >= 0)
        costs[saturated] = HIGHEST
        self.costs[window], self.hot[window] = costs, saturated | (rates >= self._upper)
