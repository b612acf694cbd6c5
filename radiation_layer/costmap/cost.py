"""From a rate to a value of the mask that Nav2's keepout filter reads."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN
from radiation_layer.settings import Thresholds

HIGHEST = OCCUPIED - 1
"""The highest value of the mask. One more is lethal, and could wall a robot in."""


def cost_mask(
    rates: NDArray[np.float64], thresholds: Thresholds, saturated: ArrayLike = False
) -> NDArray[np.int8]:
    """Return 99 (rate - lower) / (upper - lower), rounded, and at most 99.

    This is equation 4 of West et al. (2022), Front. Robot. AI 9:862067, on the mask's scale.
    On a logarithmic curve, the logarithms of the three rates take their places. A `saturated` rate
    is only a lower bound, and has the highest cost.

    A cell with no cost, or with NaN for a rate, is -1: the filter skips that value, whereas
    it would take 0 as proof that unknown space is free.
    """
    lower, upper = thresholds.lower, thresholds.upper
    values = np.fmin(np.fmax(rates, lower), upper)  # NaN becomes the lower threshold.
    if thresholds.logarithmic:
        values, lower, upper = np.log(values), np.log(lower), np.log(upper)
    values -= lower
    values /= upper - lower
    values *= HIGHEST
    mask = np.rint(values, out=values).astype(np.int8)
    mask += (mask == 0) * np.int8(UNKNOWN)
    mask[np.asarray(saturated)] = HIGHEST
    return mask
