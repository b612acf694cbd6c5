"""The lift that carries the camera and the detector. The readings' places tell how high it is."""

import math

import numpy as np

from radiation_missions.missions.inspection.driving import Driver, Steps
from radiation_missions.robot.records import Command

_LEVELS = 0.65  # m between two views at most, so that every plate is whole in one
_THERE = 0.01  # m
_AT_REST = 1.5  # s
_PATIENCE = 30.0  # s


class Lift:
    """Attributes:
    wanted: The height to which it is told to go, in m over its lowest.
    has_failed: Whether it did not get there. It is then left alone.
    """

    def __init__(self, driver: Driver, reach: float) -> None:
        self.wanted, self.has_failed = 0.0, False
        self._driver, self._reach = driver, reach
        self._lowest: float | None = None  # the detector's height

    @property
    def levels(self) -> list[float]:
        """The heights from which a pile is looked at."""
        return np.linspace(0, self._reach, math.ceil(self._reach / _LEVELS) + 1).tolist()

    def bring_detector_to(self, height: float) -> Steps[None]:
        yield from self._find_lowest()
        yield from self.move(height - (self._lowest or 0.0))

    def move(self, height: float) -> Steps[None]:
        yield from self._find_lowest()
        if self._lowest is None or (height := min(max(height, 0.0), self._reach)) == self.wanted:
            return
        self.wanted, deadline = height, self._driver.now.time + _PATIENCE
        while not any(abs(z - self._lowest - height) < _THERE for z in self._heights()):
            if self._driver.now.time > deadline:
                self.wanted, self._reach, self.has_failed = 0.0, 0.0, True
                return
            yield Command()

    def _find_lowest(self) -> Steps[None]:
        """Wait until it has come down, for a visit may begin with it up."""
        began = since = self._driver.now.time
        last = math.inf
        while self._reach and self._lowest is None:
            yield Command()
            now = self._driver.now.time
            for height in self._heights():
                if abs(height - last) > _THERE / 10:
                    last, since = height, now
                elif now - since >= _AT_REST:
                    self._lowest = height
            if now > began + _PATIENCE:
                self._reach, self.has_failed = 0.0, True

    def _heights(self) -> list[float]:
        return [reading.position[2] for reading in self._driver.now.readings]
