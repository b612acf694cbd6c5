"""The rate in each cell, as a weighted mean of the readings near it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats
from radiation_layer.estimator import CellEstimator, Cells, Window
from radiation_layer.prediction.tiles import Indices, Tiles
from radiation_layer.prediction.windows import area, include, overlap, shape_of, whole
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.footprint import Footprint

_CLOCK_RESET = 5.0  # s. A stamp that is further back than this starts a new stretch of time.
_SATURATION_LASTS = 10  # half-lives
_WIDEST = 200  # cells. A reading that reaches further is drawn on the grid alone.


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
        grid: Where the cells lie. The sums stay on the cells of the first, continued without end.
    """

    _EXTRA = 0  # arrays of the tiles, for a subclass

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
        self.grid = self._lattice = grid
        self._offset = 0, 0  # the lattice's row and column of the grid's first cell
        self._radius = footprint.reach if footprint else radius
        self._is_cropped = self._radius > _WIDEST * grid.resolution
        self._scale = scale
        self._power = power
        self._footprint = footprint
        self._half_life = half_life
        # The sums of w, w v and w² variance; 1 + the age at the last saturation; and the age at
        # the last visit.
        self._tiles = Tiles(4 + bool(half_life) + self._EXTRA)
        self._changes: list[Window] = []
        # Ages are in half-lives since the first reading, and never run backwards.
        self._age, self._stamp = 0.0, math.inf

    @classmethod
    def from_settings(cls: type[Any], grid: Grid, settings: LayerSettings, **more: Any) -> Any:
        """Make the estimator as the settings describe it."""
        power = settings.power if settings.weighting == "inverse_distance" else None
        shape = {"power": power, "footprint": settings.polygon(), "half_life": settings.half_life}
        return cls(grid, settings.radius, settings.scale, **shape, **more)

    @property
    def saturated(self) -> NDArray[np.bool_]:
        """The cells reached by a saturated reading, whose rate is only a lower bound."""
        slots, indices = self._used(whole(self.grid))
        cells = np.zeros(self.grid.shape, dtype=np.bool_)
        cells.put(indices, self._tiles.arrays[3].take(slots) > 0)
        return cells

    def add(self, measurement: Measurement) -> bool:
        """Take in one measurement, and return whether it reached any cell of the grid."""
        (rows, dy), (columns, dx) = self._span(0, measurement.y), self._span(1, measurement.x)
        dy = dy[:, None]
        if self._footprint:
            near = self._footprint.covers(dx, dy, measurement.yaw)
        else:
            near = dy**2 + dx**2 <= self._radius**2
        self._draw(measurement, self._tiles.slots(rows, columns)[near], dx, dy, near)
        top, left = rows.start - self._offset[0], columns.start - self._offset[1]
        reach = slice(top, top + len(rows)), slice(left, left + len(columns))
        if not area(shown := overlap(reach, whole(self.grid))):
            return False
        include(self._changes, shown)
        down, across = shown
        return bool(
            near[down.start - top : down.stop - top, across.start - left : across.stop - left].any()
        )

    def cells(self) -> Cells:
        """Return the cells that a reading has reached."""
        return self.within(whole(self.grid))[0]

    def within(self, window: Window) -> tuple[Cells, NDArray[np.bool_]]:
        """Return a window's cells that have a rate, counted within it, and which are saturated."""
        return self._at(*self._used(window))

    def regrid(self, grid: Grid) -> bool:
        """Move to a grid of the same resolution. Each cell takes the sums of the nearest."""
        if self._is_cropped or not math.isclose(
            grid.resolution, self.grid.resolution, rel_tol=1e-6
        ):
            return False
        x, y = np.rint(np.subtract(grid.origin, self._lattice.origin) / grid.resolution).tolist()
        self.grid, self._offset, self._changes = grid, (int(y), int(x)), []
        return True

    def take_changes(self) -> list[Window]:
        changes, self._changes = self._changes, []
        return changes

    def steering(self, window: Window) -> tuple[Floats, NDArray[np.bool_]]:
        cells, are_saturated = self.within(window)
        rates, saturated = np.full(shape_of(window), np.nan), np.zeros(shape_of(window), np.bool_)
        rates.put(cells.indices, cells.rates)
        saturated.put(cells.indices, are_saturated)
        return rates, saturated

    def _used(self, window: Window) -> tuple[Indices, Indices]:
        """Return the slots of a window's cells that have a rate, and their flat indices in it."""
        spans = (range(s.start + o, s.stop + o) for s, o in zip(window, self._offset, strict=True))
        return self._tiles.used(*spans)

    def _at(self, slots: Indices, indices: Indices) -> tuple[Cells, NDArray[np.bool_]]:
        weights, values, variances, held = (sums.take(slots) for sums in self._tiles.arrays[:4])
        return Cells(indices, values / weights, np.sqrt(variances) / weights), held > 0

    def _span(self, axis: int, middle: float) -> tuple[range, Floats]:
        """Return the lattice's rows or columns about a coordinate, and their offsets from it."""
        origin, side = self._lattice.origin[1 - axis], self._lattice.resolution
        first, last = (
            math.floor((middle - origin + r) / side) for r in (-self._radius, self._radius)
        )
        if self._is_cropped:
            first, last = max(first, 0), min(last, self.grid.shape[axis] - 1)
        return range(first, last + 1), origin + (np.arange(first, last + 1) + 0.5) * side - middle

    def _draw(
        self,
        measurement: Measurement,
        slots: Indices,
        dx: Floats,
        dy: Floats,
        near: NDArray[np.bool_],
    ) -> None:
        """Add to the slots of the `near` cells, which are at `dx` and `dy` from the measurement."""
        reading, weights = measurement.reading, self._weigh((dy**2 + dx**2)[near])
        if self._half_life:
            self._forget(slots, reading.time)
        totals, values, variances, saturated_at = self._tiles.arrays[:4]
        np.add.at(totals, slots, weights)
        np.add.at(values, slots, weights * reading.value)
        np.add.at(variances, slots, weights**2 * measurement.variance)
        if reading.flags and reading.flags & Flag.SATURATED:
            saturated_at[slots] = 1 + self._age

    def _weigh(self, squares: Floats) -> Floats:
        if self._power is None:
            return np.exp(squares / (-2 * self._scale**2))
        return np.maximum(squares, (self.grid.resolution / 2) ** 2) ** (-self._power / 2)

    def _forget(self, slots: Indices, stamp: float) -> None:
        """Fade the sums in `slots`, and end the saturations that are old enough."""
        if not self._stamp - _CLOCK_RESET < stamp < self._stamp:
            self._age += max(stamp - self._stamp, 0.0) / self._half_life
            self._stamp = stamp
        weights, values, variances, saturated_at, visited_at = self._tiles.arrays
        kept = np.exp2(visited_at[slots] - self._age)
        visited_at[slots] = self._age
        weights[slots] *= kept
        values[slots] *= kept
        variances[slots] *= kept**2
        saturated_at[slots] *= 1 + self._age - saturated_at[slots] <= _SATURATION_LASTS
