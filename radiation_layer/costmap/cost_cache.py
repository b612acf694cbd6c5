"""The costs of an estimate's cells, redrawn only where the estimate has changed."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import UNKNOWN
from radiation_core.transforms import Floats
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
        range: The rates between which the costs now rise.
    """

    def __init__(self, estimate: Estimator, settings: LayerSettings) -> None:
        self.estimate, self.grid = estimate, estimate.grid
        self.costs = np.full(self.grid.shape, UNKNOWN, dtype=np.int8)
        self.hot = np.zeros(self.grid.shape, dtype=np.bool_)
        self.range, self._upper = settings.cost_range(), settings.thresholds().upper
        self._settings = settings
        self._is_drawn = False

    def update(self, detectors: Floats) -> None:
        """Follow the estimate as of its last fit, and the detectors, which are at places (n, 2)."""
        estimate, everywhere = self.estimate, whole(self.grid)
        watched = detectors[self.grid.contains(detectors) & bool(self._settings.headroom)]
        at = [np.s_[r : r + 1, c : c + 1] for r, c in zip(*self.grid.cell_of(watched), strict=True)]
        if not isinstance(estimate, Incremental):
            cells = estimate.latest_cells() if isinstance(estimate, Fitted) else estimate.cells()
            rates = np.full(self.grid.shape, np.nan)
            rates.put(cells.indices, cells.rates)
            self._follow([rates[cell] for cell in at])
            self._draw(everywhere, rates, estimate.saturated)
            return
        changes = [overlap(window, everywhere) for window in estimate.take_changes()]
        if self._follow([estimate.steering(cell)[0] for cell in at]):
            changes += _around(self.costs >= 0)
        for rows, columns in filter(area, changes if self._is_drawn else [everywhere]):
            step = max(_CELLS_AT_ONCE // (columns.stop - columns.start), 1)
            for first in range(rows.start, rows.stop, step):
                strip = slice(first, min(first + step, rows.stop)), columns
                self._draw(strip, *estimate.steering(strip))
        self._is_drawn = True

    def _follow(self, rates: list[Floats]) -> bool:
        """Set the range for the rates at the detectors. Return whether it has changed."""
        before = self.range
        self.range = self._settings.cost_range(float(np.nan_to_num(rates).max(initial=0.0)))
        return self.range != before

    def _draw(
        self, window: Window, rates: NDArray[np.float64], saturated: NDArray[np.bool_]
    ) -> None:
        costs = cost_mask(rates, self.range)
        costs += (costs < 0) & (rates >= 0)
        costs[saturated] = HIGHEST
        self.costs[window], self.hot[window] = costs, saturated | (rates >= self._upper)


def _around(marked: NDArray[np.bool_]) -> list[Window]:
    """Return the window that holds all marked cells, if there are any."""
    rows, columns = (np.flatnonzero(marked.any(axis=axis)).tolist() for axis in (1, 0))
    return [np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]] if rows else []
