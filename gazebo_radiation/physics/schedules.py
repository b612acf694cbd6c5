"""A source's strength over time, as a factor on the strength that it was given."""

import bisect
import math
from dataclasses import dataclass

LARGEST_FACTOR = 1e12


@dataclass(frozen=True)
class Schedule:
    """Factors at times in s, which start at zero and never fall. The last factor holds.

    Attributes:
        is_linear: Whether the factor runs straight to the next one, or holds until its time.
        period: After so many s it begins again.
    """

    times: tuple[float, ...]
    factors: tuple[float, ...]
    is_linear: bool = False
    period: float = math.inf

    def __str__(self) -> str:
        text = f"a schedule from {min(self.factors):g} to {max(self.factors):g} times that"
        return text + (f", every {self.period:g} s" if self.period < math.inf else "")

    def __call__(self, time: float) -> float:
        """Return the factor. At the very time of a step, that is the new one."""
        time = max(time, 0.0) % self.period
        last = bisect.bisect_right(self.times, time) - 1
        if not self.is_linear or last == len(self.times) - 1:
            return self.factors[last]
        (start, end), (before, after) = self.times[last : last + 2], self.factors[last : last + 2]
        return before + (after - before) * (time - start) / (end - start)

    def corners(self, start: float, end: float) -> list[float]:
        """Return the times from `start` to `end` at which the factor may jump or bend."""
        offsets = [0.0]
        if self.period < math.inf:
            turns = range(
                max(math.floor(start / self.period), 0), math.floor(end / self.period) + 1
            )
            offsets = [turn * self.period for turn in turns]
        found = []
        for offset in offsets:
            first = bisect.bisect_left(self.times, start - offset)
            stop = bisect.bisect_right(self.times, end - offset)
            found += [offset + time for time in self.times[first:stop]]
        return found
