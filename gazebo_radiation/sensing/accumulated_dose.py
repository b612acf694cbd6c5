"""The dose that a dosimeter has gathered, and which of its limits that has passed."""

from gazebo_radiation.description.records import Detector, Dosimeter
from radiation_core.reading import Flag, Reading

_ROUNDING = 1e-6  # s
_HOUR = 3600.0  # s


class AccumulatedDose:
    """One dosimeter's record since its last reset. Doses are in its unit, and rates per hour.

    Attributes:
        flags: Every doubt that the dose rests on. A stretch with no readings counts as stale.
    """

    def __init__(self, dosimeter: Dosimeter) -> None:
        self._dosimeter = dosimeter
        self.reset()

    def reset(self) -> None:
        self.dose = self.rate = self.peak_rate = self._unreported = 0.0
        self.flags = Flag.NONE
        self._time: float | None = None

    def add(self, reading: Reading) -> None:
        if self._time is not None and reading.time - reading.duration > self._time + _ROUNDING:
            self.flags |= Flag.STALE
        self._time, self.rate = reading.time, reading.value
        self.dose += reading.value * reading.duration / _HOUR
        self.flags |= reading.flags
        self.peak_rate = max(self.peak_rate, self.rate)
        self._unreported = max(self._unreported, self.rate)

    @property
    def has_failed(self) -> bool:
        return self.dose >= self._dosimeter.fault_dose

    def silences(self, detector: Detector) -> bool:
        """Tell whether a fault here stops a detector: one on the same top-level model."""
        return (
            self.has_failed
            and not isinstance(detector, Dosimeter)
            and detector.body.partition("::")[0] == self._dosimeter.body.partition("::")[0]
        )

    def take_alarms(self) -> list[str]:
        """Return what is wrong, worst first. A rate that was high since the last call counts."""
        limits, rate, self._unreported = self._dosimeter, self._unreported, self.rate
        passed = [
            ("fault", self.dose, limits.fault_dose, limits.dose_unit),
            ("dose alarm", self.dose, limits.dose_alarm, limits.dose_unit),
            ("rate alarm", rate, limits.rate_alarm, f"{limits.dose_unit}/h"),
        ]
        return [
            f"{name}: {value:.4g} {unit} is past the limit of {limit:g} {unit}"
            for name, value, limit, unit in passed
            if value >= limit
        ]
