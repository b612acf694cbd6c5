"""One measurement by one detector, simulated or real."""

import enum
from dataclasses import dataclass

Vector = tuple[float, float, float]

# For each unit of a reading: its label, the label of its sum over time, and the seconds in its
# time base.
UNITS = {"cps": ("cps", "counts", 1.0), "usv_h": ("µSv/h", "µSv", 3600.0)}


class Flag(enum.IntFlag):
    """Reasons to doubt a reading."""

    NONE = 0
    SATURATED = 1  # the true rate is higher than the instrument shows
    STALE = 2  # the mirror was behind the running world
    INCOMPLETE = 4  # a shield or a source could not be mirrored
    OUT_OF_DATA = 8  # the value rests on more than the data cover
    UNCERTAIN = 16  # twice the statistical error of the scatter is over the tolerance
    SCATTER_PENDING = 32  # the scatter is not computed yet, or is that of an earlier world

    def names(self) -> str:
        """Name the flags that are set, as `saturated, stale`."""
        return ", ".join(str(f.name).lower() for f in Flag if f & self) or f"flags {int(self)}"


ROUGH = Flag.UNCERTAIN | Flag.SCATTER_PENDING  #: Such a reading is still the best that is known.


@dataclass(frozen=True)
class Reading:
    """What a detector showed for one counting window.

    Attributes:
        time: The end of the window, in s.
        duration: The length of the window, in s.
        value: The rate as the instrument shows it, with dead time uncorrected.
        unit: A key of `UNITS`.
        counts: The counts in the window: whole numbers, unless noise is off.
        frame: The frame of `position` (m) and `axis`, which is where the detector looks.
    """

    time: float
    duration: float
    value: float
    unit: str = "cps"
    counts: float = 0.0
    frame: str = ""
    position: Vector = (0.0, 0.0, 0.0)
    axis: Vector = (1.0, 0.0, 0.0)
    flags: Flag = Flag.NONE

    @property
    def middle(self) -> float:
        """The middle of the window, in s: the time at which to place the reading."""
        return self.time - self.duration / 2

    @property
    def dose(self) -> float:
        """The value summed over the window: counts for `cps`, µSv for `usv_h`."""
        return self.value * self.duration / UNITS[self.unit][2]
