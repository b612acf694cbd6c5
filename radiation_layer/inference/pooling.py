"""A survey of any length as a bounded number of counts, so that a fit never grows slower."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from radiation_core.detector.model import DetectorModel
from radiation_core.readings import Readings
from radiation_core.transforms import Floats

BATCH_BINS = 2000
USUAL_NOISE = 0.1
"""The relative standard deviation of a bin's rate about any model, beyond counting noise."""


class Counts(NamedTuple):
    """Pooled readings, and how they come about. The compiled likelihood reads this.

    Attributes:
        exposures: The counts that a rate of 1 would give, with no dead time.
        saturated: The bins that are only lower bounds.
        numbers: Over how many readings each bin averages the noise beyond counting.
        path: The way, in m, along which a reading is a mean.
        dead_time: In s, for rates in cps.
        shapes: Those of the counts' negative binomial distributions: 1 / their noise².
        tails: The deviance beyond which a bin is taken to be one that no model explains.
    """

    places: Floats
    counts: Floats
    exposures: Floats
    saturated: NDArray[np.bool_]
    numbers: Floats
    path: float
    dead_time: float
    paralysable: bool
    shapes: Floats
    tails: float = 10.0

    @property
    def rates(self) -> Floats:
        """The rates with half a count added, since an empty bin does not prove a rate of zero."""
        return (self.counts + 0.5) / self.exposures


class BatchPool:
    """Keeps every reading as counts, and pools them in cubes only if a fit would have too many.

    Attributes:
        detector: Its `calibration` stands until the readings show their counts.
        size: The number of readings that were added.
        exposure: That of the latest.
    """

    def __init__(self, detector: DetectorModel) -> None:
        self.detector = detector
        self.size, self.exposure = 0, 1.0
        self._calibrations: dict[str, float] = {}
        self._rows = np.empty((0, 6))  # x, y, z, counts, exposure, and whether it is a lower bound

    def add(self, readings: Readings) -> None:
        if len(readings):
            exposures, bounds = self.exposures(readings), self.detector.lower_bounds(readings)
            new = np.column_stack([readings.points, readings.values * exposures, exposures, bounds])
            self._rows = np.vstack([self._rows, new])
            self.size, self.exposure = self.size + len(readings), float(exposures[-1])

    def exposures(self, readings: Readings) -> Floats:
        """Return the counts that a rate of 1 would have given, as each detector last showed."""
        is_timed = readings.durations > 0
        seconds = np.where(is_timed, readings.durations, 1.0)
        gains = np.where(is_timed & (readings.unit == "cps"), 1.0, self.detector.calibration or 1.0)
        for name in set(readings.detectors):
            own = np.flatnonzero(readings.detectors == name)
            shown = own[(readings.counts[own] > 0) & (readings.values[own] > 0)]
            known = readings.counts[shown] / readings.values[shown] / seconds[shown]
            known = np.r_[self._calibrations.get(name, np.nan), known]
            latest = known[np.searchsorted(shown, own, "right")]
            gains[own] = np.where(np.isnan(latest), gains[own], latest)
            self._calibrations[name] = known[-1]
        return gains * seconds

    def counts(self) -> Counts:
        rows, numbers, path = self._pooled()
        columns = rows[:, :3].copy(), rows[:, 3].copy(), rows[:, 4].copy(), rows[:, 5] > 0
        dead_time = float(self.detector.dead_time.seconds), self.detector.dead_time.paralysable
        return Counts(*columns, numbers, path, *dead_time, numbers / USUAL_NOISE**2)

    def _pooled(self) -> tuple[Floats, Floats, float]:
        """Return a row for each bin, and the `numbers` and the `path` of `Counts`."""
        rows = self._rows
        steps = np.linalg.norm(np.diff(rows[:, :2], axis=0), axis=1)
        nearest = KDTree(rows[:, :2]).query(rows[:: len(rows) // 500 + 1, :2], 2)[0][:, 1]
        # Rows that jump about are in no order, and were each taken at one place.
        path = float(np.median(steps)) if steps.size else 0.0
        path = path if path < 1 or path < 3 * np.median(nearest) else 0.0
        if len(rows) <= BATCH_BINS:
            return rows, np.ones(len(rows)), min(path, 1.0)
        side = 0.02
        while True:
            cells = np.floor((rows[:, :3] - rows[:, :3].min(axis=0)) / side)
            keys = cells @ np.r_[1, np.cumprod(cells.max(axis=0)[:2] + 1)] * 2 + rows[:, 5]
            _, index, numbers = np.unique(keys, return_inverse=True, return_counts=True)
            if len(numbers) <= BATCH_BINS:
                break
            side *= max((len(numbers) / BATCH_BINS) ** 0.5, 1.2)
        weighted = rows * np.where([True, True, True, False, False, True], rows[:, 4:5], 1)
        sums = np.column_stack([np.bincount(index, column) for column in weighted.T]).astype(float)
        sums[:, :3] /= sums[:, 4:5]
        return sums, numbers.astype(np.float64), max(min(path, 1.0), side)
