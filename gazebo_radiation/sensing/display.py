"""What an instrument shows, window after window."""

import math
import operator
from collections.abc import Sequence

import numpy as np

from gazebo_radiation.sensing.counting import draw_counts
from radiation_core.detector.model import TRUSTED_SHARE, DetectorModel
from radiation_core.transforms import Floats


def weighted_mean(values: Sequence[float], shares: Sequence[float]) -> float:
    return math.fsum(map(operator.mul, values, shares)) / math.fsum(shares)


class Display:
    """A meter with its memory. With no random stream it shows expected values."""

    def __init__(self, meter: DetectorModel, random: np.random.Generator | None) -> None:
        self._meter = meter
        self._random = random
        self._is_ideal = meter == DetectorModel(meter.unit, meter.calibration)
        # A ratemeter's needle; where it would be with no noise; and with no dead time either.
        self._needles: Floats | None = None

    def show(
        self, values: Sequence[float], shares: Sequence[float], duration: float
    ) -> tuple[float, float, bool]:
        """Return a window's value, its counts, and whether it is saturated.

        Args:
            values: The true value at instants of the window, in order, in the meter's unit.
            shares: The share of the window that each stands for.
            duration: The window's length, in s.
        """
        meter, gain = self._meter, self._meter.calibration or 1.0
        if self._is_ideal:
            counts = self._draw(weighted_mean(values, shares) * gain * duration)
            return counts / duration / gain, counts if meter.calibration else 0.0, False
        ideal, steps = (np.array(values) + meter.background) * gain, np.array(shares) * duration
        if 0 in shares:
            ideal, steps = ideal[steps > 0], steps[steps > 0]
        rates, factor = meter.dead_time.observed(ideal), self._factor()
        means, variances = rates * steps * factor, meter.dead_time.variance(ideal) * steps * factor
        if meter.time_constant:
            drawn = [self._draw(*pair) for pair in zip(means, variances, strict=True)]
            counts = sum(drawn)
            shown, mean, true = self._follow(
                np.column_stack([np.divide(drawn, steps), rates, ideal]), steps
            )
        else:
            counts = self._draw(means.sum(), variances.sum())
            shown, mean, true = (
                counts / duration,
                rates @ steps / duration,
                ideal @ steps / duration,
            )
        most = meter.saturation * gain
        saturated = (
            mean < TRUSTED_SHARE * true
            or rates @ steps < TRUSTED_SHARE * (ideal @ steps)
            or ideal.max() * meter.dead_time.seconds > 1
            or max(shown, mean, counts / duration) > most
        )
        if counts > most * duration:
            counts = most * duration if self._random is None else math.floor(most * duration + 1e-9)
        value = min(shown / gain, meter.saturation)
        return float(value), float(counts) if meter.calibration else 0.0, bool(saturated)

    def _factor(self) -> float:
        """Draw the relative noise. A gamma distribution is nearly normal, and never negative."""
        variance = self._meter.relative_noise**2
        if self._random is None or not variance:
            return 1.0
        return float(self._random.gamma(1 / variance, variance))

    def _draw(self, mean: float, variance: float | None = None) -> float:
        if self._random is None or self._meter.calibration is None:
            return mean
        return draw_counts(mean, self._random, variance)

    def _follow(self, rows: Floats, steps: Floats) -> Floats:
        """Let the needles follow each row. They start settled, at the first window's mean."""
        needles = steps @ rows / steps.sum() if self._needles is None else self._needles
        for rates, memory in zip(rows, np.exp(-steps / self._meter.time_constant), strict=True):
            needles = rates + (needles - rates) * memory
        self._needles = needles
        return needles
