"""Noticing that a detector which sets no flag has been blinded by its dead time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_LEAST_RISE = 2.0  # A smaller factor says too little of how steep the field is.
_LEAST_TRAVEL = 0.05  # m
_STEEPER = 2.0  # The field may fall this many times as steeply as it rose.
_NOISE = 2.0  # A reading may be this many times lower still.
_FAINT = 4.0  # A field this many times below the level is not worth a doubt.


class _RateAt(NamedTuple):
    place: Sequence[float]
    value: float


class ParalysisWatch:
    """Follows one detector, and tells a collapse of its readings from a fall of the field.

    Around a point source, 1 / sqrt(rate) is proportional to distance. So the way in to a peak
    gives a slope, and the slope gives the least that the field can be at any distance from the
    peak. Past n = 1 / τ a paralysable counter shows n exp(-n τ), which falls far faster. So does
    the field behind a thick shield, which is then taken for paralysis: the safe mistake.

    Args:
        overload: The shown rate from which the detector may be near its limit.
        upper: The rate of the highest cost. Readings above it need no doubt.

    Attributes:
        overload: It may be raised, as more is learnt of the detector.
    """

    def __init__(self, overload: float, upper: float) -> None:
        self.overload = overload
        self._level = min(overload, upper)
        self._foot: _RateAt | None = None  # where the climb began
        self._peak: _RateAt | None = None
        self._highest = 0.0
        self._slope = math.inf
        self._previous = 0.0

    def is_blind(self, place: Sequence[float], value: float) -> bool:
        """Take the next place, in m, and the rate shown there. Say if it is too low to believe."""
        is_rising, self._previous = value > self._previous, value
        if value < self._level:
            least = self._least_rate(place)
            if least < self._level / _FAINT:
                self._peak, self._slope = None, math.inf
            elif value < least / _NOISE:
                return True
            self._foot, self._highest = _RateAt(place, value), 0.0
        elif self._foot is None or value < self._foot.value:
            self._foot = _RateAt(place, value)
        elif value >= self.overload and is_rising:
            self._peak = _RateAt(place, value)
            if value > self._highest:
                self._highest = value
                self._measure_slope(self._foot, self._peak)
        return False

    def _measure_slope(self, foot: _RateAt, peak: _RateAt) -> None:
        low, high = max(foot.value, self._level / _FAINT), peak.value
        distance = math.dist(foot.place, peak.place)
        if high >= _LEAST_RISE * low and distance >= _LEAST_TRAVEL:
            self._slope = (low**-0.5 - high**-0.5) / distance

    def _least_rate(self, place: Sequence[float]) -> float:
        if self._peak is None or self._slope == math.inf:
            return 0.0
        fall = _STEEPER * self._slope * math.dist(place, self._peak.place)
        return float((self._peak.value**-0.5 + fall) ** -2)
