"""The counts that a counter loses while it recovers from each pulse."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radiation_core.transforms import Floats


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
        """Return the rate that is counted: m = n exp(-n τ) if paralysable, else n / (1 + n τ).

        Past n = 1 / τ the first falls, so a low reading does not prove a weak field.
        """
        n = np.asarray(true_rate, dtype=np.float64)
        return n * np.exp(-n * self.seconds) if self.paralysable else n / (1 + n * self.seconds)

    def true_rate(self, shown: float) -> float:
        """Return the true rate behind a counted one: the lower of the two, if paralysable."""
        return float(self.true_rates(shown))

    def true_rates(self, shown: ArrayLike) -> Floats:
        """Return `true_rate` of each of many."""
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
        busy = np.asarray(true_rate, dtype=np.float64) * self.seconds
        return np.exp(-busy) * (1 - busy) if self.paralysable else (1 + busy) ** -2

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
