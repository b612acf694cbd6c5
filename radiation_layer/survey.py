"""Readings with their places on the map. The grids are caches of a list of these."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiation_core.reading import Reading
from radiation_core.transforms import apply


@dataclass(frozen=True, slots=True)
class Measurement:
    """A reading, and where in the map's frame the detector was half-way through it, in m."""

    x: float
    y: float
    z: float
    reading: Reading

    @classmethod
    def placed(cls, reading: Reading, pose: NDArray[np.float64]) -> "Measurement":
        """Place a reading, given the 4x4 pose of its frame in the map."""
        x, y, z = apply(pose, reading.position).tolist()
        return cls(x, y, z, reading)

    @property
    def variance(self) -> float:
        """The Poisson variance of the value, or NaN if the reading does not tell its counts.

        An empty window is given the variance of one count: it does not prove a rate of zero.
        """
        reading = self.reading
        if reading.counts > 0:
            return reading.value * reading.value / reading.counts
        if reading.unit == "cps" and reading.duration > 0:
            return max(reading.dose, 1.0) / reading.duration / reading.duration
        return math.nan
