"""Giving an estimator a survey as the layer would have: reading by reading, with fits between."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.log import Log
from radiation_analysis.maps.interpolation import Estimate
from radiation_analysis.replay.recorded_run import TimedMap
from radiation_core.errors import RunError
from radiation_core.grid import WALL, Grid
from radiation_layer import LayerSettings
from radiation_layer.estimator import Fitted, WallAware
from radiation_layer.prediction.estimate_cache import EstimateCache, MakeEstimator

_MOST_FITS = 200  # of a survey that does not tell when it was fitted
_DECIMALS = 6  # of a time in s
_MAP, _READING, _FIT = range(3)  # their order at one time


@dataclass(frozen=True)
class Replay:
    """A survey in the order of its times, and the layer to put it through.

    Attributes:
        maps: All on `grid`.
        fits: The times at which to fit. With none, they are spread evenly over the readings.
    """

    log: Log
    grid: Grid
    settings: LayerSettings
    maps: Sequence[TimedMap] = ()
    fits: Sequence[float] = ()

    def estimate(
        self,
        make: MakeEstimator,
        used: NDArray[np.bool_] | None = None,
        on_reading: Callable[[], object] = lambda: None,
    ) -> tuple[Estimate, list[str]]:
        """Return the last estimate from all readings, or from those `used`, and its doubts."""
        cache = EstimateCache(estimator := make(self.grid, self.settings), self.settings)
        takes_walls, fitted = isinstance(estimator, WallAware), isinstance(estimator, Fitted)
        own: Any = estimator
        for _, kind, given in self._events(self.log if used is None else self.log.select(used)):
            if kind == _READING:
                cache.add(given)
                on_reading()
            elif kind == _MAP and takes_walls:
                own.set_walls(given.occupancy >= WALL)
            elif kind == _FIT and fitted:
                while fit := own.begin_fit():
                    fit()
        arrays = [np.asarray(a) for a in (own.rates(), own.uncertainties(), own.saturated)]
        if any(each.shape != self.grid.shape for each in arrays):
            raise RunError(f"the estimator's arrays are not of its grid's shape, {self.grid.shape}")
        doubts = [
            f"responses names {name!r}, which took no reading" for name in cache.unused_responses
        ]
        return Estimate(self.grid, *arrays), doubts + (own.doubts if fitted else [])

    def _events(self, log: Log) -> Iterator[tuple[float, int, Any]]:
        def readings() -> Iterator[tuple[float, int, Any]]:
            stride = math.ceil(len(log) / _MOST_FITS)
            for number, each in enumerate(log, 1):
                yield each.reading.time, _READING, each
                if not self.fits and number % stride == 0:
                    yield each.reading.time, _FIT, None

        return heapq.merge(
            ((each.time, _MAP, each) for each in self.maps),
            readings(),
            ((time, _FIT, None) for time in self.fits),
            key=lambda event: (round(event[0], _DECIMALS), event[1]),
        )
