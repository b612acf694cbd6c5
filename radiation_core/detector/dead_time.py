"""The counts that a counter loses while it recovers from each pulse."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radiation_core.transforms import Floats


def observed_rate(true_rate: Any, seconds: float, paralysable: bool) -> Any:
    """Return m = n exp(-n τ) if paralysable, else n / (1 + n τ). numba can compile it."""
    busy = true_rate * seconds
    return true_rate * np.exp(-np.minimum(busy, 200.0)) if paralysable else true_rate / (1 + busy)


def observed_slope(true_rate: Any, seconds: float, paralysable: bool) -> Any:
    """Return the derivative of `observed_rate` by the true rate."""
    busy = true_rate * seconds
    return np.exp(-np.minimum(busy, 200.0)) * (1 - busy) if paralysable else (1 + busy) ** -2


@dataclass(frozen=True)
class DeadTime:
    """The two models of Knoll, Radiation Detection and Measurement, chapter 4. Rates are in 1/s.

    Attributes:
        seconds: The time τ for which a pulse blinds the counter.
        paralysable: Whether a pulse that is lost blinds it anew.
    """

    seconds: float = 0.0
    paralysable: bool = True

    def observed(self, true_rate: ArrayLike) -> Floats:
        """Return the rate that is counted. If paralysable, it falls again past n = 1 / τ."""
        return observed_rate(np.asarray(true_rate, np.float64), self.seconds, self.paralysable)

    def true_rates(self, shown: ArrayLike) -> Floats:
        """Return the true rates behind counted ones: the lower of the two, if paralysable."""
        m = np.asarray(shown, dtype=np.float64)
        if self.seconds and self.paralysable:
            from scipy.special import lambertw

            busy = np.minimum(m * self.seconds, 0.3678)  # just under 1 / e
            return np.abs(lambertw(-busy).real) / self.seconds
        return m / (1 - np.minimum(m * self.seconds, 0.999))

    @property
    def highest(self) -> float:
        """The highest rate that is counted: 1 / (e τ) if paralysable, else 1 / τ."""
        return 1 / self.seconds / (np.e if self.paralysable else 1) if self.seconds else np.inf

    def slope(self, true_rate: ArrayLike) -> Floats:
        """Return the derivative of the counted rate by the true one."""
        return observed_slope(np.asarray(true_rate, np.float64), self.seconds, self.paralysable)

    def variance(self, true_rate: ArrayLike) -> Floats:
        """Return the variance of the counts for each second of a window that is much longer than τ.

        Dead time spaces the pulses more evenly than chance: m (1 - 2 m τ) if paralysable, else
        m (1 - m τ)².
        """
        m = self.observed(true_rate)
        busy = m * self.seconds
        return m * (1 - 2 * busy) if self.paralysable else m * (1 - busy) ** 2

    def __str__(self) -> str:
        return f"{self.seconds * 1e6:g} µs, {'' if self.paralysable else 'non-'}paralysable"
