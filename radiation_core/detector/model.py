"""A detector, forwards from the field to its display, and backwards from its readings."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.sensitivity import Sensitivity
from radiation_core.errors import InputError, Place
from radiation_core.reading import UNITS
from radiation_core.readings import AnyReadings, Readings
from radiation_core.transforms import Floats

TRUSTED_SHARE = 0.8  # a display that dead time holds below this share of the truth is saturated
_USUAL_OVERLOAD = {"cps": 1000.0}  # A counter with 200 µs of dead time peaks at 1,839 cps.
_DOSE_OVERLOAD = 50.0  # µSv/h or µGy/h
# These are shares of the highest rate that a counter with dead time can show.
_IMPOSSIBLE = 1.6  # Counting noise does not reach so far.
_AMBIGUOUS = 0.5  # From here, a paralysable counter may as well be past its peak.
_WATCHED = 0.25  # A survey in long steps may have no reading nearer to the peak.
_PINNED = 0.9  # From here, the correction of a non-paralysable counter is mostly noise.


@dataclass(frozen=True)
class DetectorModel:
    """How a detector responds. The default is an ideal counter.

    Attributes:
        unit: A key of `UNITS`. Values, `background` and `saturation` are in it.
        calibration: The counts a second for each unit. None: the meter does not count.
        saturation: The most that the display shows.
        relative_noise: The standard deviation of a factor that is drawn for each window.
        time_constant: That of a ratemeter, in s. Zero: the display is each window's mean.
        sensitivity: Its response by direction. None: it sees all round. The simulator traces this
            with the rays, and so keeps it in the detector's view.
    """

    unit: str = "cps"
    calibration: float | None = 1.0
    background: float = 0.0
    dead_time: DeadTime = field(default_factory=DeadTime)
    saturation: float = math.inf
    relative_noise: float = 0.0
    time_constant: float = 0.0
    sensitivity: Sensitivity | None = None

    def expected(self, true_values: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
        """Return what steady values are shown as, and where that is not to be trusted."""
        ideal = np.asarray(true_values, dtype=np.float64) + self.background
        gain = self.calibration or 1.0
        shown = self.dead_time.observed(ideal * gain) / gain
        saturated = (shown < TRUSTED_SHARE * ideal) | (shown > self.saturation)
        return np.minimum(shown, self.saturation), saturated

    def towards(self, axes: Floats, rays: Floats) -> Floats:
        """Return the response (S, P) along rays (S, P, 3) to sources, looking along axes (P, 3).

        A reading does not tell the detector's roll, so the response is taken to be alike all round.
        """
        along = np.einsum("spk,pk->sp", rays, axes) / np.linalg.norm(rays, axis=2)
        if self.sensitivity is None:
            return np.ones(along.shape)
        directions = np.stack([along, np.sqrt(np.maximum(1 - along**2, 0)), 0 * along], axis=2)
        return self.sensitivity(directions.reshape(-1, 3)).reshape(along.shape)

    @property
    def overload(self) -> float:
        """The shown rate from which it may go blind. With no dead time, that of a usual counter."""
        if self.dead_time.seconds:
            return _WATCHED * self.dead_time.highest
        return _USUAL_OVERLOAD.get(self.unit, _DOSE_OVERLOAD)

    def check(self, readings: Readings, place: Place) -> None:
        """Refuse a dead time, given at `place`, that the readings cannot have been taken with."""
        dead_time, top = self.dead_time, readings.values.max()
        if dead_time.seconds and readings.unit != "cps":
            raise InputError(
                place, "it needs counts, and these are dose rates with none beside them"
            )
        if top > _IMPOSSIBLE * dead_time.highest:
            cause = f"with {dead_time}, a detector shows {dead_time.highest:.0f} cps at most"
            raise InputError(place, f"{cause}, and one reading is {top:.0f}")

    def lower_bounds(self, readings: Readings) -> NDArray[np.bool_]:
        """Mark the readings that a likelihood must take as lower bounds.

        With a dead time, it explains a saturated one, unless that is at the end of the range.
        """
        is_flagged = readings.saturated & (not self.dead_time.seconds)
        return is_flagged | (readings.values >= self.saturation)

    def uncorrectable(self, readings: Readings) -> NDArray[np.bool_]:
        """Mark the readings so near the highest that it can show that `corrected` is in doubt."""
        dead_time = self.dead_time
        share = _AMBIGUOUS if dead_time.paralysable else _PINNED
        return readings.values >= share * dead_time.highest

    def corrected(self, readings: AnyReadings) -> AnyReadings:
        """Return the true rates, with the counts that would give them their variances."""
        dead_time = self.dead_time
        if not dead_time.seconds:
            return readings
        rates = dead_time.true_rates(readings.values)
        # Dead time evens out the counts, and the correction magnifies what noise is left.
        some = np.maximum(rates, 1e-9)
        gains = dead_time.variance(some) / dead_time.observed(some) / dead_time.slope(some) ** 2
        counts = np.nan_to_num(rates**2 / (readings.variances * gains))
        return readings.replace(values=rates, counts=counts)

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
