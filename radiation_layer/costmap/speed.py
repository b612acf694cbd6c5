"""A mask for Nav2's speed filter, which keeps a robot from outrunning its detector."""

import numpy as np
from numpy.typing import NDArray

from radiation_layer.costmap.cost_cache import CostCache

NO_LIMIT = 0
"""The value that lifts the limit. The filter logs an error on -1, and keeps the limit it had."""


def speed_mask(costs: CostCache, percent: int) -> NDArray[np.int8]:
    """Return `percent` of full speed where no reading reaches, unless that is predicted to be hot.

    Elsewhere it is `NO_LIMIT`. A limit that rose with the rate would keep the robot longest where
    the dose is highest.
    """
    mask = np.where(costs.hot, NO_LIMIT, np.int8(percent))
    mask.put(getattr(costs.estimate, "measured", costs.estimate).cells().indices, NO_LIMIT)
    return mask
