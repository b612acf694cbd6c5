"""What the predicting estimators share: when to fit, and never to show less than was read."""

import abc
import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats
from radiation_layer.estimator import Cells
from radiation_layer.inference.pooling import Bins, Counts
from radiation_layer.prediction.blocks import Blocks
from radiation_layer.prediction.estimate_cache import interpolation
from radiation_layer.settings import LayerSettings

_PERIOD = 0.95  # s of the readings' time between fits; under 1, for a 1 Hz detector's jitter
_BATCH = 10  # This many new readings call for a fit too.
_SIGNIFICANT = 2.0  # standard deviations


class Predictor(abc.ABC):
    """An `Estimator` that fits a model when it is asked for rates, so that adding stays cheap.

    Where the interpolated readings are significantly above the model, they take its place. That
    floor, and the saturated cells, follow every reading at once.
    """

    def __init__(self, grid: Grid, settings: LayerSettings) -> None:
        self.grid = grid
        self._measured = interpolation(grid, settings)
        self._bins = Bins(settings.thresholds().upper)
        self._predicted = np.empty((2, 0, 0))  # rates and uncertainties in the window
        self._window = slice(0, 0), slice(0, 0)
        self._stamp, self._fitted_at = 0.0, math.inf
        self._new = 0

    @property
    def saturated(self) -> NDArray[np.bool_]:
        return self._measured.saturated

    def add(self, measurement: Measurement) -> bool:
        self._bins.add(measurement)
        self._stamp = measurement.reading.time
        self._new += 1
        return self._measured.add(measurement)

    def cells(self) -> Cells:
        self._refresh()
        rows, columns = self._window
        indices, measured, noise = self._measured.cells()
        row, column = np.divmod(indices, self.grid.shape[1])
        inside = (row >= rows.start) & (row < rows.stop)
        inside &= (column >= columns.start) & (column < columns.stop)
        within = row[inside] - rows.start, column[inside] - columns.start
        rates, uncertainties = self._predicted.copy()
        model = np.full(len(indices), np.nan)
        model[inside] = rates[within]

        margin = np.where(self.saturated.take(indices), 0, _SIGNIFICANT * np.nan_to_num(noise))
        higher = ~(model >= measured - margin)  # also where the model has no rate
        misfit = np.where(np.isnan(model), noise, np.hypot(np.nan_to_num(noise), measured - model))
        rates[within] = np.where(higher, np.nan, model)[inside]
        kept = ~np.isnan(rates)
        numbers = np.r_[rows][:, None] * self.grid.shape[1] + np.r_[columns]
        return Cells(
            np.r_[numbers[kept], indices[higher]],
            np.r_[rates[kept], measured[higher]],
            np.r_[uncertainties[kept], misfit[higher]],
        )

    def rates(self) -> Floats:
        cells = self.cells()
        return self._on_grid(cells.indices, cells.rates)

    def uncertainties(self) -> Floats:
        cells = self.cells()
        return self._on_grid(cells.indices, cells.uncertainties)

    @abc.abstractmethod
    def _predict(self, data: Counts, lattice: Blocks) -> tuple[Floats, Floats]:
        """Fit the model. Return its rates and their standard deviations on the blocks."""

    def _expire(self) -> None:
        """Have the model fitted again, if it ever was, when it is next asked for."""
        if self._fitted_at < math.inf:
            self._new = _BATCH

    def _refresh(self) -> None:
        is_due = self._new >= _BATCH or abs(self._stamp - self._fitted_at) >= _PERIOD
        if self._new and is_due:
            data = self._bins.counts()
            lattice = Blocks(self.grid, data.places)
            if lattice.xs.size and lattice.ys.size:
                predicted = self._predict(data, lattice)
                self._predicted = np.stack([lattice.on_cells(values) for values in predicted])
                self._window = lattice.window
            self._new, self._fitted_at = 0, self._stamp

    def _on_grid(self, indices: NDArray[np.intp], values: Floats) -> Floats:
        array = np.full(self.grid.shape, np.nan)
        array.put(indices, values)
        return array
