"""A mask for Nav2's speed filter, which keeps a robot from outrunning its detector."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.readings import Readings
from radiation_layer.estimator import Cells, Estimator
from radiation_layer.prediction import interpolation
from radiation_layer.settings import LayerSettings

NO_LIMIT = 0
"""The value that lifts the limit. The filter logs an error on -1, and keeps the limit it had."""


class SpeedMask:
    """Limits the speed on ground that no reading reaches, unless it is predicted to be hot.

    A limit that rose with the rate would keep the robot longest where the dose is highest.
    """

    def __init__(self) -> None:
        self._follows: Estimator | None = None
        self._measured: Estimator | None = None  # The layer's estimate may hold predictions too.
        self._drawn = 0

    def values(
        self,
        estimate: Estimator,
        cells: Cells,
        survey: Readings,
        settings: LayerSettings,
        percent: int,
    ) -> NDArray[np.int8]:
        """Return `percent` of full speed, or `NO_LIMIT`, for each cell of a layer's estimate."""
        if self._measured is None or estimate is not self._follows:  # The layer has redrawn.
            self._measured = interpolation.from_settings(estimate.grid, settings)
            self._follows, self._drawn = estimate, 0
        for measurement in survey[self._drawn :]:
            self._measured.add(measurement)
        self._drawn = len(survey)
        mask = np.full(estimate.grid.shape, percent, dtype=np.int8)
        mask.put(self._measured.cells().indices, NO_LIMIT)
        mask.put(cells.indices[cells.rates >= settings.thresholds().upper], NO_LIMIT)
        return mask
