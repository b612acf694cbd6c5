"""A mask for Nav2's speed filter, which keeps a robot from outrunning its detector."""

import numpy as np
from numpy.typing import NDArray

from radiation_layer.estimator import Estimator
from radiation_layer.layer import Layer
from radiation_layer.prediction.estimate_cache import interpolation

NO_LIMIT = 0
"""The value that lifts the limit. The filter logs an error on -1, and keeps the limit it had."""


class SpeedMask:
    """Limits the speed on ground that no reading reaches, unless it is predicted to be hot.

    A limit that rose with the rate would keep the robot longest where the dose is highest.
    """

    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self._follows: Estimator | None = None
        self._measured: Estimator | None = None  # The layer's estimate may hold predictions too.
        self._drawn = 0

    def values(self, percent: int) -> NDArray[np.int8]:
        """Return `percent` of full speed, or `NO_LIMIT`, for each cell of the layer's grid."""
        layer = self._layer
        if (estimate := layer.estimate) is None:
            return np.empty((0, 0), dtype=np.int8)
        if self._measured is None or estimate is not self._follows:  # The layer has redrawn.
            self._measured = interpolation(estimate.grid, layer.settings)
            self._follows, self._drawn = estimate, 0
        for measurement in layer.survey[self._drawn :]:
            self._measured.add(measurement)
        self._drawn = len(layer.survey)
        mask = np.full(estimate.grid.shape, percent, dtype=np.int8)
        mask.put(self._measured.cells().indices, NO_LIMIT)
        cells = estimate.cells()
        mask.put(cells.indices[cells.rates >= layer.thresholds.upper], NO_LIMIT)
        return mask
