"""From the true value at a detector to what its display is expected to show."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.detector.dead_time import DeadTime
from radiation_core.reading import UNITS
from radiation_core.transforms import Floats

TRUSTED_SHARE = 0.8  # a display that dead time holds below this share of the truth is saturated


@dataclass(frozen=True)
class DetectorModel:
    """A detector's electronics. The default is an ideal counter.

    Attributes:
        unit: A key of `UNITS`. Values, `background` and `saturation` are in it.
        calibration: The counts a second for each unit. None: the meter does not count.
        saturation: The most that the display shows.
        relative_noise: The standard deviation of a factor that is drawn for each window.
        time_constant: That of a ratemeter, in s. Zero: the display is each window's mean.
    """

    unit: str = "cps"
    calibration: float | None = 1.0
    background: float = 0.0
    dead_time: DeadTime = field(default_factory=DeadTime)
    saturation: float = math.inf
    relative_noise: float = 0.0
    time_constant: float = 0.0

    def expected(self, true_values: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
        """Return what steady values are shown as, and where that is not to be trusted."""
        ideal = np.asarray(true_values, dtype=np.float64) + self.background
        gain = self.calibration or 1.0
        shown = self.dead_time.observed(ideal * gain) / gain
        saturated = (shown < TRUSTED_SHARE * ideal) | (shown > self.saturation)
        return np.minimum(shown, self.saturation), saturated

    def describe(self) -> list[str]:
        """Name each way in which this is no ideal counter."""
        unit = UNITS[self.unit][0]
        notes = {
            f"in {unit}": self.unit != "cps",
            f"{self.calibration or 0:.4g} cps for each {unit}": self.unit != "cps"
            and self.calibration,
            f"background {self.background:.4g} {unit}": self.background,
            f"dead time {self.dead_time}": self.dead_time.seconds,
            f"saturation at {self.saturation:.4g} {unit}": self.saturation < math.inf,
            f"relative noise {100 * self.relative_noise:g}%": self.relative_noise,
            f"time constant {self.time_constant:g} s": self.time_constant,
        }
        return [note for note, holds in notes.items() if holds]
