"""The interpolation, kept from contradicting what was measured."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats
from radiation_layer.estimator import Cells, Window
from radiation_layer.prediction.changes import Spot, Spots
from radiation_layer.prediction.interpolation import Interpolation
from radiation_layer.prediction.tiles import Indices
from radiation_layer.prediction.windows import include, shape_of
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.counting import Count, Counting

_SURE = 2.5  # standard deviations
_NEAREST_SOURCE = 0.3  # m. A field is taken to change no faster than that of a source so near.
_AFFECTED = 10.0  # m about a change
_MEAN_TO_PEAK = 1.25  # A reading is a mean along a path, on which the rate may be this much higher.


class Evidence(NamedTuple):
    """What the readings say of the cells that they reach in a window.

    Attributes:
        least, most: The rates that the counts at the nearest spot allow the cell.
        spots: The x and y of that spot, in m.
        top: The most that the rate can be at the spot.
    """

    cells: Cells
    saturated: NDArray[np.bool_]
    least: Floats
    most: Floats
    spots: tuple[Floats, Floats]
    top: Floats


class Measured(Interpolation):
    """Each cell is held within what the counts at the nearest spot allow.

    So no number of readings beside a beam outvotes one in it. Where the field has changed, the
    older readings within reach are dropped.

    Attributes:
        latest: The last measurement, as counts.
    """

    _EXTRA = 1  # the number of each cell's nearest spot

    def __init__(self, *args: Any, counting: Counting, follows: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.latest: Count | None = None
        self._counting, self._spots = counting, Spots(self._radius if follows else None)
        self._height, self._readings = 0.0, 0
        # For each spot: x, y, z, and the least and the most that its rate can be.
        # Number 0 stands for none.
        self._table = np.full((5, 1), np.inf)

    def within(self, window: Window) -> tuple[Cells, NDArray[np.bool_]]:
        return self.evidence(window)[:2]

    def evidence(self, window: Window) -> Evidence:
        slots, indices = self._used(window)
        (_, means, deviations), saturated = self._at(slots, indices)
        nearest = self._tiles.arrays[-1].take(slots).astype(np.intp)
        x, y, z, least, top = self._table.take(nearest, axis=1)
        rows, columns = np.divmod(indices, max(shape_of(window)[1], 1))
        (left, bottom), side = self._lattice.origin, self._lattice.resolution
        dx = left + side * (columns + window[1].start + self._offset[1] + 0.5) - x
        dy = bottom + side * (rows + window[0].start + self._offset[0] + 0.5) - y
        # A spot stands for its own cell, however large that is.
        distances = (np.sqrt(dx * dx + dy * dy) - side / math.sqrt(2)).clip(0)
        top[saturated] = np.inf
        top *= _steepest(np.abs(z - self._height))
        factors = _steepest(distances)
        least, most = least / factors, top * factors
        rates = means.clip(least, most)
        cells = Cells(indices, rates, np.sqrt(deviations**2 + (rates - means) ** 2))
        return Evidence(cells, saturated, least, most, (x, y), top)

    def _draw(
        self,
        measurement: Measurement,
        slots: Indices,
        dx: Floats,
        dy: Floats,
        near: NDArray[np.bool_],
    ) -> None:
        self.latest = count = self._counting(measurement)
        epoch, (*sums, _, nearest) = self._spots.epoch, self._tiles.arrays
        seconds = measurement.reading.duration or 1.0
        spot, has_changed = self._spots.add(count, measurement.detector, seconds)
        if has_changed:
            for array in (*sums, nearest):
                array[slots] = 0.0
        if count.epoch > epoch:
            # Now the places about it may be hotter than when they were read.
            x, y, *_, tops = self._table
            tops[np.hypot(x - measurement.x, y - measurement.y) < _AFFECTED] = np.inf
            include(
                self._changes,
                self.grid.window(measurement.x, measurement.y, _AFFECTED + self._radius),
            )
        super()._draw(measurement, slots, dx, dy, near)
        self._readings += 1
        self._height += (measurement.z - self._height) / self._readings
        self._note(spot, is_capped=not (count.is_bound or count.sharpness))

        xs, ys = (
            each[near] for each in np.broadcast_arrays(dx + measurement.x, dy + measurement.y)
        )
        rivals = self._table[:2, nearest[slots].astype(np.intp)]
        own, theirs = ((xs - x) ** 2 + (ys - y) ** 2 for x, y in (spot.where[:2], rivals))
        nearest[slots[own <= theirs]] = spot.number

    def _note(self, spot: Spot, is_capped: bool) -> None:
        if spot.number == self._table.shape[1]:
            self._table = np.pad(self._table, [(0, 0), (0, spot.number)])
        least = max(math.sqrt(spot.counts) - _SURE / 2, 0) ** 2
        top = _MEAN_TO_PEAK * (math.sqrt(spot.counts + 1) + _SURE / 2) ** 2
        bounds = least / spot.exposure, top / spot.exposure if is_capped else math.inf
        self._table[:, spot.number] = *spot.where[:3], *bounds


def _steepest(distances: Floats) -> Floats:
    """Return by what factor a rate may differ at some distances, in m."""
    return np.exp(
        np.minimum(2 * distances / _NEAREST_SOURCE + (distances / _NEAREST_SOURCE) ** 2, 50)
    )


def measured(grid: Grid, settings: LayerSettings) -> Measured:
    counting = Counting(settings.thresholds().upper, settings.figures())
    follows = settings.detect_changes != "never"
    return Measured.from_settings(grid, settings, counting=counting, follows=follows)


def interpolation(grid: Grid, settings: LayerSettings) -> Interpolation:
    """Make the estimator of West et al. (2022), which follows change only on request."""
    make = measured if settings.detect_changes == "always" else Interpolation.from_settings
    return make(grid, settings)
