"""What a user knows of each detector, and the true rates that follow from its readings."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError, Place, unknown
from radiation_core.reading import Flag, Reading
from radiation_core.readings import Readings
from radiation_core.units import ANGLE, TIME, parse_quantity
from radiation_layer.survey.topics import split_options

_KEYS = ("dead_time", "paralysable", "efficiency", "fwhm", "leakage")
_ANSWERS = {"true": True, "false": False}
_LEAKAGE = 0.05


@dataclass(frozen=True)
class Response:
    """One detector's figures.

    Attributes:
        dead_time: None if it is not known.
        efficiency: What it shows where the layer should show 1.
        sharpness, leakage: As in `Count`. A sharpness of 0 sees all round.
    """

    dead_time: DeadTime | None = None
    efficiency: float = 1.0
    sharpness: float = 0.0
    leakage: float = 0.0

    @classmethod
    def parse(cls, options: dict[str, str], place: Place) -> "Response":
        answer = options.get("paralysable", "true").lower()
        if answer not in _ANSWERS:
            raise unknown(place, "value of paralysable", answer, _ANSWERS)
        dead_time, sharpness = None, 0.0
        if "dead_time" in options:
            seconds = parse_quantity(options["dead_time"], TIME, place)
            if seconds < 0:
                raise InputError(place, f"dead_time={options['dead_time']} is negative")
            dead_time = DeadTime(seconds, _ANSWERS[answer])
        if "fwhm" in options:
            width = parse_quantity(options["fwhm"], ANGLE, place)
            if not 0 < width <= math.tau:
                raise InputError(place, f"fwhm={options['fwhm']} is not above 0 and up to 360 deg")
            sharpness = math.log(2) / (1 - math.cos(width / 2))
        for key, needed in (("paralysable", "dead_time"), ("leakage", "fwhm")):
            if key in options and needed not in options:
                raise InputError(place, f"{key} means nothing without {needed}")
        leakage = _number(options, "leakage", _LEAKAGE, 1.0, place) if sharpness else 0.0
        return cls(dead_time, _number(options, "efficiency", 1.0, 1e9, place), sharpness, leakage)

    def true(self, reading: Reading, gain: float) -> Reading:
        """Return the true rate, with the counts that give it its variance.

        Args:
            gain: The counts a second for each unit of the reading, or 0 if that is not known.
        """
        value, counts, flags = reading.value, reading.counts, reading.flags
        if self.dead_time and self.dead_time.seconds and value and gain:
            model = DetectorModel(dead_time=self.dead_time)
            shown = Readings(values=[value * gain], counts=counts, durations=reading.duration)
            corrected = model.corrected(shown)
            value, counts = float(corrected.values[0]) / gain, float(corrected.counts[0])
            flags |= Flag.SATURATED if model.uncorrectable(shown)[0] else Flag.NONE
        elif self.efficiency == 1:
            return reading
        elif not counts and reading.unit == "cps":
            counts = reading.dose
        value /= self.efficiency
        return dataclasses.replace(reading, value=value, counts=counts, flags=flags)


class Responses:
    """Reads entries such as `geiger dead_time=190us paralysable=false efficiency=0.25`.

    A name is a detector's topic or its last parts, such as `gamma` for `/robot/radiation/gamma`.
    """

    def __init__(self, entries: Iterable[str], place: Place) -> None:
        split = (split_options(entry, _KEYS, place) for entry in entries if entry)
        self._given = {name: Response.parse(options, place) for name, options in split}
        self._found: dict[str, Response] = {}

    def of(self, detector: str) -> Response:
        if detector not in self._found:
            names = sorted((name for name in self._given if _names(name, detector)), key=len)
            self._found[detector] = self._given[names[-1]] if names else Response()
        return self._found[detector]

    def unused(self, detectors: Iterable[str]) -> list[str]:
        """Return the names that fit none of the detectors."""
        known = list(detectors)
        return [name for name in self._given if not any(_names(name, each) for each in known)]


def _names(name: str, detector: str) -> bool:
    """Tell if a name fits a detector, which the node calls by its topic and any field."""
    return any(
        f"/{own}".endswith(f"/{name.lstrip('/')}") for own in (detector, *detector.split()[:1])
    )


def _number(options: dict[str, str], key: str, default: float, most: float, place: Place) -> float:
    try:
        number = float(options.get(key, default))
    except ValueError:
        number = math.nan
    if not 0 < number <= most:
        raise InputError(place, f"{key}={options[key]} is not a number above 0 and up to {most:g}")
    return number
