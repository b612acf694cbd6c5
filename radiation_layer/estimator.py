"""What the layer asks of a method that turns measurements into rates."""

import abc
from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.readings import Measurement

Window = tuple[slice, slice]
"""Some rows and columns of a grid."""


class Cells(NamedTuple):
    """The cells that have a rate, in any order. `indices` are flat, as for `numpy.put`."""

    indices: NDArray[np.intp]
    rates: NDArray[np.float64]
    uncertainties: NDArray[np.float64]


@runtime_checkable
class WallAware(Protocol):
    """An estimator that the layer tells of the map's walls."""

    def set_walls(self, occupied: NDArray[np.bool_]) -> None:
        """Take the map's occupied cells, on the estimator's grid."""


@runtime_checkable
class Fitted(Protocol):
    """An estimator whose fit is slow, and can be made on another thread."""

    @property
    def doubts(self) -> list[str]:
        """A sentence for each reason not to trust the last fit."""

    def begin_fit(self) -> Callable[[], None] | None:
        """Return the fit, if one is due. While it runs, ask for no rates."""

    def latest_cells(self) -> Cells:
        """Return the `cells` as of the last fit, and do not fit."""


@runtime_checkable
class Incremental(Protocol):
    """An estimator that spares the layer all work on cells that have not changed."""

    def regrid(self, grid: Grid) -> bool:
        """Move to another grid, with no need for the survey. Return False if that cannot be."""

    def take_changes(self) -> list[Window]:
        """Return where rates may have changed since the last call."""

    def steering(self, window: Window) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return the rates to steer by, as of the last fit, and the saturated cells."""


class Estimator(Protocol):
    """Rates on one grid. The layer makes a new one, and replays the survey, to change anything."""

    @property
    def grid(self) -> Grid:
        """Where the cells lie."""

    @property
    def saturated(self) -> NDArray[np.bool_]:
        """The cells whose rate is only a lower bound, because of a saturated reading."""

    def add(self, measurement: Measurement) -> bool:
        """Take in one measurement, and return whether it bears on any cell."""

    def cells(self) -> Cells:
        """Return the cells that have a rate. On a large map they are few, and quick to publish."""

    def rates(self) -> NDArray[np.float64]:
        """Return each cell's rate, in the readings' unit. NaN where nothing is known."""

    def uncertainties(self) -> NDArray[np.float64]:
        """Return the standard deviation of each rate. NaN where it is not known."""


class CellEstimator(abc.ABC):
    """A base for estimators, which makes the whole grids from `cells`."""

    grid: Grid

    @abc.abstractmethod
    def cells(self) -> Cells:
        """See `Estimator`."""

    def rates(self) -> NDArray[np.float64]:
        return self._on_grid(self.cells(), "rates")

    def uncertainties(self) -> NDArray[np.float64]:
        return self._on_grid(self.cells(), "uncertainties")

    def _on_grid(self, cells: Cells, column: str) -> NDArray[np.float64]:
        values = np.full(self.grid.shape, np.nan)
        values.put(cells.indices, getattr(cells, column))
        return values
