"""What the predicting estimators share: when to fit, and never to show less than was read."""

import abc
import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.readings import Measurement, Readings
from radiation_core.transforms import Floats
from radiation_layer.estimator import CellEstimator, Cells
from radiation_layer.inference.pooling import Counts, RunningPool
from radiation_layer.prediction import interpolation
from radiation_layer.prediction.blocks import Blocks
from radiation_layer.settings import LayerSettings

_PERIOD = 0.95  # s of the readings' time between fits; under 1, for a 1 Hz detector's jitter
_BATCH = 10  # This many new readings call for a fit too.
_SIGNIFICANT = 2.0  # standard deviations
_NOMINAL_COUNTS = 50.0  # in a reading at the upper threshold, as in West et al. (2022)


class Predictor(CellEstimator):
    """A `Fitted` estimator. Unless told to earlier, it fits when it is asked for rates.

    Where the interpolated readings are significantly above the model, they take its place. That
    floor, and the saturated cells, follow every reading at once.
    """

    def __init__(self, grid: Grid, settings: LayerSettings) -> None:
        self.grid, (_, upper, unit, _) = grid, settings.thresholds()
        self._measured = interpolation.from_settings(grid, settings)
        self._pool = RunningPool(DetectorModel(unit, calibration=_NOMINAL_COUNTS / upper))
        self._predicted = np.empty((2, 0, 0))  # rates and uncertainties in the window
        self._window = slice(0, 0), slice(0, 0)
        self._stamp, self._fitted_at = 0.0, math.inf
        self._new, self._is_expired = Readings(), False

    @property
    def saturated(self) -> NDArray[np.bool_]:
        return self._measured.saturated

    def add(self, measurement: Measurement) -> bool:
        self._new.append(measurement)
        self._stamp = measurement.reading.time
        return self._measured.add(measurement)

    def begin_fit(self) -> Callable[[], None] | None:
        new, is_late = self._new, abs(self._stamp - self._fitted_at) >= _PERIOD
        if not (self._is_expired or len(new) >= _BATCH or (new and is_late)):
            return None
        self._new, self._is_expired, self._fitted_at = Readings(), False, self._stamp
        return functools.partial(self._fit, new)

    def cells(self) -> Cells:
        self._refresh()
        return self.latest_cells()

    def latest_cells(self) -> Cells:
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

    @abc.abstractmethod
    def _predict(self, data: Counts, blocks: Blocks, z: float) -> tuple[Floats, Floats]:
        """Fit the model. Return its rates and their standard deviations on the blocks, at `z`."""

    def _expire(self) -> None:
        """Have the model fitted again, if it ever was, when it is next asked for."""
        self._is_expired = self._fitted_at < math.inf

    def _refresh(self) -> None:
        if fit := self.begin_fit():
            fit()

    def _fit(self, new: Readings) -> None:
        self._pool.add(new)
        data = self._pool.counts()
        blocks = Blocks(self.grid, data.places)
        if blocks.xs.size and blocks.ys.size:
            z = float(np.average(data.places[:, 2], weights=data.exposures))
            predicted = self._predict(data, blocks, z)
            self._predicted = np.stack([blocks.on_cells(values) for values in predicted])
            self._window = blocks.window
