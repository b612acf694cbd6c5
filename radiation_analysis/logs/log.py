"""A whole survey as arrays, whatever file it came from."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from radiation_analysis.logs.projection import LocalFrame
from radiation_analysis.logs.rate_units import LABELS
from radiation_core.readings import Readings


class Log(Readings):
    """The readings of a file. Their `unit` is a key of `LABELS`, and `frame` is empty if unknown.

    Attributes:
        warnings: A sentence for each kind of reading that was left out or is in doubt.
        origin: Where on Earth the frame lies, if the file was in degrees.
    """

    def __init__(
        self, unit: str = "cps", frame: str = "", warnings: Sequence[str] = (), **columns: ArrayLike
    ) -> None:
        super().__init__(unit, frame, **columns)
        self.warnings = list(warnings)
        self.origin: LocalFrame | None = None

    @property
    def label(self) -> str:
        """The unit, as it is written for people."""
        return LABELS[self.unit]
