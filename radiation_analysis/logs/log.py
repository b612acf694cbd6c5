"""A whole survey as arrays, whatever file it came from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from radiation_analysis.logs.projection import LocalFrame
from radiation_analysis.logs.rate_units import LABELS
from radiation_core.readings import Readings
from radiation_core.transforms import Floats


class Spectra(NamedTuple):
    """Rows of counts between edges in keV, each stamped as its reading is."""

    times: Floats
    edges: Floats
    counts: Floats

    def of(self, times: Floats) -> Floats:
        """Return the counts for some readings' times, and zeros where there are none."""
        order = np.argsort(self.times)
        rows = order[np.searchsorted(self.times[order], times).clip(max=len(order) - 1)]
        return self.counts[rows] * (self.times[rows] == times)[:, None]


class Log(Readings):
    """The readings of a file. Their `unit` is a key of `LABELS`, and `frame` is empty if unknown.

    Attributes:
        warnings: A sentence for each kind of reading that was left out or is in doubt.
        origin: Where on Earth the frame lies, if the file was in degrees.
        spectra: Those that came with the readings, if they were asked for.
    """

    def __init__(
        self, unit: str = "cps", frame: str = "", warnings: Sequence[str] = (), **columns: ArrayLike
    ) -> None:
        super().__init__(unit, frame, **columns)
        self.warnings = list(warnings)
        self.origin: LocalFrame | None = None
        self.spectra: Spectra | None = None

    @property
    def label(self) -> str:
        """The unit, as it is written for people."""
        return LABELS[self.unit]


def edges_around(middles: Floats) -> Floats:
    """Return the edges of channels, given their middles."""
    between = (middles[1:] + middles[:-1]) / 2
    return np.r_[2 * middles[:1] - between[:1], between, 2 * middles[-1:] - between[-1:]]
