"""What the predicting estimators share: when to fit, and never to contradict what was read."""

import abc
import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats
from radiation_layer.estimator import CellEstimator, Cells, Window
from radiation_layer.inference.running_pool import rows_of
from radiation_layer.prediction.districts import District, Districts, Model
from radiation_layer.prediction.measured import Evidence, measured
from radiation_layer.prediction.windows import area, include, overlap, shape_of, whole
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.counting import Count

_PERIOD = 0.95  # s of the readings' time between fits; under 1, for a 1 Hz detector's jitter
_BATCH = 10  # This many new readings call for a fit too.
_ALIKE = 1.5  # A cell within this factor of a spot, by the model, is as wrong as the spot.
_SIGNIFICANT = 2.0  # standard deviations


class Predictor(CellEstimator):
    """A `Fitted` and `Incremental` estimator. Unless told to earlier, it fits when asked for rates.

    Where the readings are significantly above or below the model, they take its place. That, and
    the saturated cells, follow every reading at once.

    Attributes:
        measured: What the readings say by themselves.
    """

    def __init__(self, grid: Grid, settings: LayerSettings) -> None:
        self.grid = grid
        self.measured = measured(grid, settings)
        middle = np.reshape(grid.extent, (2, 2)).mean(axis=1)
        self._districts = Districts(middle, self._make_model)
        self._fitted: list[District] = []  # the latest last
        self._due: list[District] = []
        self._walls: NDArray[np.bool_] | None = None
        self._redrawn: list[Window] = []
        self._stamp, self._fitted_at = 0.0, math.inf
        self._new: list[tuple[Count, str]] = []
        self._is_expired = False

    @abc.abstractmethod
    def _make_model(self) -> Model:
        """Return an empty model, for one more district."""

    @property
    def saturated(self) -> NDArray[np.bool_]:
        return self.measured.saturated

    @property
    def doubts(self) -> list[str]:
        latest = [district.prediction for district in self._districts.occupied]
        return [doubt for prediction in latest if prediction for doubt in prediction.doubts]

    def add(self, measurement: Measurement) -> bool:
        reached = self.measured.add(measurement)
        assert self.measured.latest is not None
        self._new.append((self.measured.latest, measurement.detector))
        self._stamp = measurement.reading.time
        return reached

    def regrid(self, grid: Grid) -> bool:
        if is_done := self.measured.regrid(grid):
            self.grid, self._walls = grid, None
            self._expire()
        return is_done

    def begin_fit(self) -> Callable[[], None] | None:
        new, is_late = self._new, abs(self._stamp - self._fitted_at) >= _PERIOD
        if not (self._is_expired or self._due or len(new) >= _BATCH or (new and is_late)):
            return None
        fit = functools.partial(self._fit, new, self.grid, self._walls, self._is_expired)
        self._new, self._is_expired, self._fitted_at = [], False, self._stamp
        return fit

    def cells(self) -> Cells:
        self._refresh()
        return self.latest_cells()

    def latest_cells(self) -> Cells:
        window = whole(self.grid)
        rates, deviations = self._painted(window, "rates"), self._painted(window, "deviations")
        evidence = self.measured.evidence(window)
        indices, _, noise = evidence.cells
        model = rates.take(indices)
        shown = _corrected(model, self._at_spots(evidence, "rates"), evidence)
        # A model that had to be raised is in doubt by as much. One that was lowered is refuted.
        doubt = np.where(
            shown < model, np.fmax(shown, noise), np.hypot(np.nan_to_num(noise), shown - model)
        )
        doubt = np.where(shown == model, deviations.take(indices), doubt)
        rates.put(indices, shown)
        deviations.put(indices, np.where(np.isnan(model), noise, doubt))
        known = np.flatnonzero(~np.isnan(rates))
        return Cells(known, rates.take(known), deviations.take(known))

    def take_changes(self) -> list[Window]:
        changes, self._redrawn = self._redrawn, []
        for window in self.measured.take_changes():
            include(changes, window)
        return changes

    def steering(self, window: Window) -> tuple[Floats, NDArray[np.bool_]]:
        rates, saturated = self._painted(window, "steering"), np.zeros(shape_of(window), np.bool_)
        evidence = self.measured.evidence(window)
        indices, at_spots = evidence.cells.indices, self._at_spots(evidence, "steering")
        rates.put(indices, _corrected(rates.take(indices), at_spots, evidence))
        saturated.put(indices, evidence.saturated)
        return rates, saturated

    def _at_spots(self, evidence: Evidence, values: str) -> Floats:
        """Return one of the predictions' `values` at each cell's nearest spot."""
        found = np.full(len(evidence.top), np.nan)
        for prediction in filter(None, (district.prediction for district in self._fitted)):
            prediction.lattice.sample(getattr(prediction, values), *evidence.spots, found)
        return found

    def _painted(self, window: Window, values: str) -> Floats:
        """Return one of the predictions' `values` in a window. Later fits cover earlier ones."""
        painted, grid = np.full(shape_of(window), np.nan), self.grid
        top, left = window[0].start, window[1].start
        for prediction in filter(None, (district.prediction for district in self._fitted)):
            rows, columns = part = overlap(window, prediction.lattice.window(grid))
            if area(part):
                xs, ys = (
                    grid.centre_of(0, np.r_[columns])[:, 0],
                    grid.centre_of(np.r_[rows], 0)[:, 1],
                )
                within = np.s_[
                    rows.start - top : rows.stop - top, columns.start - left : columns.stop - left
                ]
                painted[within] = prediction.lattice.interpolate(
                    getattr(prediction, values), xs, ys
                )
        return painted

    def _expire(self) -> None:
        """Have the model fitted again, if it ever was, when it is next asked for."""
        self._is_expired = self._fitted_at < math.inf

    def _refresh(self) -> None:
        while fit := self.begin_fit():
            fit()

    def _fit(
        self,
        new: list[tuple[Count, str]],
        grid: Grid,
        walls: NDArray[np.bool_] | None,
        is_expired: bool,
    ) -> None:
        counts, detectors = [count for count, _ in new], [name for _, name in new]
        visited, occupied = (
            self._districts.add(rows_of(counts), detectors, grid),
            self._districts.occupied,
        )
        # After a whole survey, the robot's own district comes first, and the others one at a time.
        self._due = [each for each in dict.fromkeys([*self._due, *visited]) if each not in occupied]
        now = [each for each in occupied if each in visited or is_expired]
        if self._due and (self._fitted or not now):
            now.insert(0, self._due.pop())
        for district in now:
            district.fit(grid, walls, self._districts.detectors)
            self._fitted = [*(each for each in self._fitted if each is not district), district]
            if district.prediction:
                include(self._redrawn, district.prediction.lattice.window(grid))


def _corrected(model: Floats, at_spots: Floats, evidence: Evidence) -> Floats:
    """Return the model's rates, or the readings' where those say otherwise."""
    _, means, noise = evidence.cells
    margin = np.where(evidence.saturated, 0, _SIGNIFICANT * np.nan_to_num(noise))
    # About a spot that read far less than the model, only what the model has far hotter stays.
    is_refuted = at_spots > evidence.top
    lowered = np.maximum(model - _ALIKE * at_spots, means)
    rates = np.where(is_refuted, lowered, model).clip(evidence.least, evidence.most)
    return np.where(rates >= means - margin, rates, means)  # also where the model has no rate
