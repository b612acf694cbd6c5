"""The rate in each cell, as a weighted mean of the readings near it."""

import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_core.readings import Measurement
from radiation_layer.estimator import CellEstimator, Cells
from radiation_layer.prediction.tiles import Tiles
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.footprint import Footprint

_CLOCK_RESET = 5.0  # s. A stamp that is further back than this starts a new stretch of time.
_SATURATION_LASTS = 10  # half-lives


class Interpolation(CellEstimator):
    """The inverse-distance weighting of West et al. (2022), Front. Robot. AI 9:862067.

    A cell's rate is sum(w v) / sum(w) over the readings within `radius` of its middle, where
    w = exp(-d² / (2 scale²)) (equations 5 and 6). The sums are kept, so a reading costs the same
    however large the grid or long the survey. It says nothing of places not yet visited. Its
    uncertainty is that of counting alone. Near a source, the change of the field between a reading
    and the cell is the larger error.

    Args:
        power: If given, w = 1 / d^power instead, with d no less than half a cell.
        footprint: If given, it takes the place of the radius.
        half_life: The time in which a reading loses half its weight against newer ones, in s.
            A cell that is not visited again keeps its rate. Zero forgets nothing.

    Attributes:
        grid: Where the cells lie.
        saturated: The cells reached by a saturated reading, whose rate is only a lower bound.
    """

    def __init__(
        self,
        grid: Grid,
        radius: float,
        scale: float,
        *,
        power: float | None = None,
        footprint: Footprint | None = None,
        half_life: float = 0.0,
    ) -> None:
        self.grid = grid
        self.saturated = np.zeros(grid.shape, dtype=np.bool_)
        self._radius = footprint.reach if footprint else radius
        self._scale = scale
        self._power = power
        self._footprint = footprint
        self._half_life = half_life
        # The sums of w, w v and w² variance; then the ages at the last visit and saturation.
        self._tiles = Tiles(grid.shape, 5 if half_life else 3)
        self._xs = grid.centre_of(0, np.arange(grid.shape[1]))[:, 0]
        self._ys = grid.centre_of(np.arange(grid.shape[0]), 0)[:, 1]
        # Ages are in half-lives since the first reading, and never run backwards.
        self._age, self._stamp = 0.0, math.inf

    def add(self, measurement: Measurement) -> bool:
        """Take in one measurement, and return whether it reached any cell."""
        x, y, reading = measurement.x, measurement.y, measurement.reading
        window = rows, columns = self.grid.window(x, y, self._radius)
        dx, dy = self._xs[columns] - x, self._ys[rows, None] - y
        squares = dy**2 + dx**2
        if self._footprint:
            near = self._footprint.covers(dx, dy, measurement.yaw)
        else:
            near = squares <= self._radius**2
        slots = self._tiles.slots(rows, columns)[near]
        if self._half_life:
            self.saturated[window][near] &= self._forget(slots, reading.time)
        weights = self._weigh(squares[near])
        totals, values, variances = self._tiles.arrays[:3]
        np.add.at(totals, slots, weights)
        np.add.at(values, slots, weights * reading.value)
        np.add.at(variances, slots, weights**2 * measurement.variance)
        if reading.flags and reading.flags & Flag.SATURATED:
            self.saturated[window] |= near
            if self._half_life:
                self._tiles.arrays[-1][slots] = self._age
        return weights.size > 0

    def cells(self) -> Cells:
        """Return the cells that a reading has reached."""
        slots = np.flatnonzero(self._tiles.arrays[0] > 0)
        weights, values, variances = (sums.take(slots) for sums in self._tiles.arrays[:3])
        return Cells(self._tiles.indices(slots), values / weights, np.sqrt(variances) / weights)

    def _weigh(self, squares: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._power is None:
            return np.exp(squares / (-2 * self._scale**2))
        return np.maximum(squares, (self.grid.resolution / 2) ** 2) ** (-self._power / 2)

    def _forget(self, slots: NDArray[np.intp], stamp: float) -> NDArray[np.bool_]:
        """Fade the sums in `slots`, and return where a saturation would still hold."""
        if not self._stamp - _CLOCK_RESET < stamp < self._stamp:
            self._age += max(stamp - self._stamp, 0.0) / self._half_life
            self._stamp = stamp
        weights, values, variances, visited_at, saturated_at = self._tiles.arrays
        kept = np.exp2(visited_at[slots] - self._age)
        visited_at[slots] = self._age
        weights[slots] *= kept
        values[slots] *= kept
        variances[slots] *= kept**2
        return self._age - saturated_at[slots] <= _SATURATION_LASTS


def from_settings(grid: Grid, settings: LayerSettings) -> Interpolation:
    """Make the estimator of West et al. (2022), as the settings describe it."""
    return Interpolation(
        grid,
        settings.radius,
        settings.scale,
        power=settings.power if settings.weighting == "inverse_distance" else None,
        footprint=settings.polygon(),
        half_life=settings.half_life,
    )
