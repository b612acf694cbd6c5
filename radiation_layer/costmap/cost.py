"""From a rate to a value of the mask that Nav2's keepout filter reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN

HIGHEST = OCCUPIED - 1
"""The highest value of the mask. One more is lethal, and could wall a robot in."""


@dataclass(frozen=True)
class Thresholds:
    """The rates between which cost rises, in `unit`, which is a reading's unit."""

    lower: float
    upper: float
    unit: str
    logarithmic: bool = False

    def mask(self, rates: NDArray[np.float64]) -> NDArray[np.int8]:
        """Return 99 (rate - lower) / (upper - lower), rounded, and at most 99.

        This is equation 4 of West et al. (2022), Front. Robot. AI 9:862067, on the mask's scale.
        If `logarithmic`, the logarithms of the three rates take their places.
        A cell with no cost, or with NaN for a rate, is -1: the filter skips that value, whereas
        it would take 0 as proof that unknown space is free.
        """
        costly = rates > self.lower
        above = np.minimum(rates[costly], self.upper)
        if self.logarithmic:
            share = np.log(above / self.lower) / np.log(self.upper / self.lower)
        else:
            share = (above - self.lower) / (self.upper - self.lower)
        values = np.rint(HIGHEST * share)
        mask = np.full(rates.shape, UNKNOWN, dtype=np.int8)
        mask[costly] = np.where(values > 0, values, UNKNOWN)
        return mask
