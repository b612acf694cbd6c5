"""A measurement as counts, which is how a likelihood and a test for change must see it."""

from dataclasses import dataclass

from radiation_core.reading import Flag, Vector
from radiation_core.readings import Measurement
from radiation_layer.survey.responses import Responses

_NOMINAL_COUNTS = 50.0  # in a reading at the upper threshold, as in West et al. (2022)


@dataclass(slots=True)
class Count:
    """What one reading counted.

    Attributes:
        exposure: The counts that a rate of 1 would have given.
        is_bound: Whether the true rate may be any higher.
        sharpness, leakage: At θ from `axis`, the detector's response is
            leakage + (1 - leakage) exp(sharpness (cos θ - 1)).
        epoch: How many changes of the field had been noticed by then.
    """

    place: Vector
    counts: float
    exposure: float
    is_bound: bool = False
    axis: Vector = (1.0, 0.0, 0.0)
    sharpness: float = 0.0
    leakage: float = 0.0
    epoch: int = 0


class Counting:
    """Remembers each detector's counts for a unit of rate, since an empty reading does not tell.

    Args:
        upper: The upper threshold, by which a dose rate with no counts is weighted.
    """

    def __init__(self, upper: float, responses: Responses) -> None:
        self._nominal, self._responses = _NOMINAL_COUNTS / upper, responses
        self._gains: dict[str, float] = {}

    def __call__(self, measurement: Measurement) -> Count:
        m, reading = measurement, measurement.reading
        seconds, response = reading.duration or 1.0, self._responses.of(m.detector)
        if reading.counts > 0 and reading.value > 0:
            self._gains[m.detector] = reading.counts / reading.value / seconds
        is_counter = reading.duration > 0 and reading.unit == "cps"
        usual = response.efficiency if is_counter else self._nominal
        exposure = self._gains.get(m.detector, usual) * seconds
        is_bound = bool(reading.flags) and Flag.SATURATED in reading.flags
        view = m.axis, response.sharpness, response.leakage
        return Count((m.x, m.y, m.z), reading.value * exposure, exposure, is_bound, *view)
