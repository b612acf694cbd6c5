"""One detector's readings, summed to a dose. What is not known is charged high, and noted."""

import math

from radiation_core.reading import UNITS, Flag, Reading

_SMOOTHING = 1.0  # s, the time constant of `rate`
_LEAD = 3.0  # s for which a rise is carried on: the lag of a 1 Hz detector and of the smoothing
_JITTER = 1.5  # A reading with no window may cover this many times the interval before it.
_NOTABLE = 0.5  # s. A shorter gap or overlap is charged like any other, but needs no warning.


class DoseIntegrator:
    """Sums readings in counts or µSv. `now` is the time by the listener's clock, in s.

    Attributes:
        dose: The sum up to the last reading.
        rate: The dose a second of late, smoothed against counting noise. None before a reading.
        doubts: The latest reason of each kind why the sum may be wrong.
    """

    def __init__(self) -> None:
        self.dose = 0.0
        self.rate: float | None = None
        self.doubts: dict[str, str] = {}
        self._stamp = self._arrival = self._last_rate = self._interval = self._earlier = 0.0

    @property
    def expected(self) -> float:
        """The dose a second to reckon with: `rate`, or more while that is rising."""
        rate = self.rate or 0.0
        return rate + max(rate - self._earlier, 0.0) * _LEAD / _SMOOTHING

    def reset(self) -> None:
        """Count from zero, with no gap."""
        self.dose = 0.0
        self.doubts.clear()

    def add(self, reading: Reading, now: float) -> None:
        """Add a reading's whole window, and any gap before it at the higher rate of its ends."""
        rate = reading.value / UNITS[reading.unit][2]
        if self.rate is None:
            self.rate = self._earlier = self._last_rate = rate
            elapsed = reading.duration
        elif (elapsed := reading.time - self._stamp) <= 0:
            elapsed = max(now - self._arrival, reading.duration)
            self.doubts["time"] = f"the stamps stood still or went back, at {reading.time:.1f} s"
        window = reading.duration or min(elapsed, _JITTER * self._interval)
        gap = elapsed - window
        if gap >= _NOTABLE and window:
            self.doubts["gap"] = f"a gap of {gap:.1f} s was charged at the higher rate of its ends"
        elif gap <= -_NOTABLE:
            self.doubts["overlap"] = "counting windows overlapped, and each was charged in full"
        if flags := reading.flags & ~(Flag.SATURATED | Flag.UNCERTAIN):
            self.doubts["flags"] = f"a reading was flagged as {Flag(flags).names()}"
        self.dose += rate * window + max(rate, self._last_rate) * max(gap, 0.0)
        share = -math.expm1(-max(elapsed, window) / _SMOOTHING)
        self._earlier += (self.rate - self._earlier) * share
        self.rate += (rate - self.rate) * share
        self._stamp, self._arrival = reading.time, now
        self._last_rate, self._interval = rate, elapsed
