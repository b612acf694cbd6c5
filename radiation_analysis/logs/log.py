"""A whole survey as arrays, whatever file it came from."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.projection import LocalFrame
from radiation_analysis.logs.rate_units import LABELS
from radiation_core.transforms import Floats


@dataclass(frozen=True)
class Log:
    """Readings with their places.

    Attributes:
        points: x, y and z in m, with shape (n, 3). z is NaN where the file gives no height.
        values: The rates, in `unit`, which is a key of `LABELS`.
        variances: The Poisson variance of each value, or NaN where its counts are not known.
        saturated: Where the value is only a lower bound.
        frame: The name of the points' frame, or where on Earth it lies, if either is known.
        warnings: A sentence for each kind of reading that was left out or is in doubt.
    """

    points: Floats
    values: Floats
    unit: str
    variances: Floats
    saturated: NDArray[np.bool_]
    frame: LocalFrame | str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        """The unit, as it is written for people."""
        return LABELS[self.unit]

    def select(self, kept: NDArray[np.bool_]) -> "Log":
        return replace(
            self,
            points=self.points[kept],
            values=self.values[kept],
            variances=self.variances[kept],
            saturated=self.saturated[kept],
        )


def count_variances(rates: Floats, durations: Floats | float) -> Floats:
    """Return the Poisson variance of count rates. An empty window is given that of one count."""
    durations = np.where(np.asarray(durations) > 0, durations, np.nan)
    return np.maximum(rates * durations, 1.0) / durations**2
