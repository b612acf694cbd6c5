"""From what one detector shows to the true rate, or to a lower bound if it may be blind."""

import dataclasses
import math

from radiation_core.detector.model import DetectorModel
from radiation_core.detector.paralysis import ParalysisWatch
from radiation_core.reading import Flag, Reading, Vector
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.responses import Response

_NEAR_PEAK = 0.5  # of the highest rate that a detector has shown, and so can show
_STANDING, _PAUSE = 0.05, 0.5  # A detector that stays within so many m for so many s is standing.


class Corrector:
    """Follows one detector.

    With `overload_rate: auto`, a reading is never doubted for its size alone. A collapse is, if
    it comes from a rate that could be this detector's peak.
    """

    def __init__(self, response: Response, settings: LayerSettings) -> None:
        self._response, self._is_auto = response, settings.overload_rate == "auto"
        self._overload, self._hot = settings.overload(), settings.thresholds().upper
        self._ceiling = settings.cost_range().upper
        self._watch = ParalysisWatch(self._overload, self._ceiling)
        self._peak: tuple[Vector, float] | None = None  # where and when it was last overloaded
        self._gain = 1.0 if settings.thresholds().unit == "cps" else 0.0  # cps for each unit
        self._highest = 0.0
        self._watched = DetectorModel(dead_time=response.dead_time or DetectorModel().dead_time)

    def correct(self, reading: Reading, place: Vector) -> tuple[Reading, bool]:
        """Return the next reading as an estimator should take it, and whether it was blind."""
        if reading.counts > 0 and reading.value > 0 and reading.duration > 0:
            self._gain = reading.counts / reading.value / reading.duration
        self._highest = max(self._highest, reading.value)
        self._watch.overload = self._level() if self._is_auto else self._overload
        is_blind = self._watch.is_blind(place, reading.value) | self._fell_standing(reading, place)
        # Where a detector was near its limit, no later reading is trusted to bring the cost down.
        is_near_limit = not self._is_auto and reading.value >= max(self._overload, self._hot)
        reading = self._response.true(reading, self._gain)
        if is_blind or is_near_limit:
            reading = dataclasses.replace(reading, flags=reading.flags | Flag.SATURATED)
        return reading, is_blind

    def _fell_standing(self, reading: Reading, place: Vector) -> bool:
        """Tell a collapse at one place. The source may have gone, or come too near."""
        if reading.value >= self._watch.overload:
            self._peak = place, reading.time
        elif self._peak and math.dist(place, self._peak[0]) > _STANDING:
            self._peak = None
        elif self._peak and reading.value < min(self._ceiling, self._watch.overload) / 2:
            return abs(reading.time - self._peak[1]) >= _PAUSE
        return False

    def _level(self) -> float:
        """Return the shown rate from which a collapse may be paralysis."""
        dead_time = self._response.dead_time
        if dead_time and not (dead_time.seconds and dead_time.paralysable):
            return math.inf
        usual = self._watched.overload / self._gain if self._gain else self._overload
        return usual if dead_time else max(usual, _NEAR_PEAK * self._highest)
