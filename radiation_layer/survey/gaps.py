"""Counting the readings that never came, from the gaps in a detector's stamps."""

from collections import deque

_REMEMBERED = 5  # intervals
_LONGEST = 3600.0  # s. A longer gap is a jump of the clock.
_STEADY = 1.25  # Intervals that differ by less than this factor make a period.


class Gaps:
    """Follows one detector. One that keeps no steady period is never said to have missed any."""

    def __init__(self) -> None:
        self._last: float | None = None
        self._intervals: deque[float] = deque(maxlen=_REMEMBERED)

    def missed_before(self, time: float) -> int:
        """Take the next reading's stamp, in s, and return how many are missing before it."""
        last, self._last = self._last, time
        if last is None or not 0 < time - last < _LONGEST:
            return 0
        usual = sorted(self._intervals)
        self._intervals.append(time - last)
        if len(usual) < _REMEMBERED or usual[_REMEMBERED // 2] > _STEADY * usual[0]:
            return 0
        return max(round((time - last) / usual[_REMEMBERED // 2] - 0.25) - 1, 0)
