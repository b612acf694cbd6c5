"""Readings with their places on the map. The grids are caches of a list of these."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiation_core.reading import UNITS, Reading, Vector
from radiation_core.transforms import apply

_FARTHEST = 1e9  # m


@dataclass(frozen=True, slots=True)
class Measurement:
    """A reading, and where in the map's frame the detector was half-way through it, in m.

    Attributes:
        yaw: The heading of the reading's frame on the map, in rad.
        axis: Where the detector looked, in the map's frame.
        detector: A name that tells its readings from those of other detectors.
    """

    x: float
    y: float
    z: float
    reading: Reading
    yaw: float = 0.0
    axis: Vector = (1.0, 0.0, 0.0)
    detector: str = ""

    @classmethod
    def placed(
        cls, reading: Reading, pose: NDArray[np.float64], detector: str = ""
    ) -> "Measurement":
        """Place a reading, given the 4x4 pose of its frame in the map."""
        x, y, z = apply(pose, reading.position).tolist()
        ax, ay, az = (pose[:3, :3] @ reading.axis).tolist()
        return cls(x, y, z, reading, math.atan2(pose[1, 0], pose[0, 0]), (ax, ay, az), detector)

    def distance_to(self, other: "Measurement") -> float:
        """Return the distance between the two places, in m."""
        return math.hypot(self.x - other.x, self.y - other.y, self.z - other.z)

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


def fault_of(reading: Reading, unit: str) -> str | None:
    """Return why a reading cannot join a survey in `unit`, or None if it can."""
    if reading.unit not in UNITS:
        return f"its unit is {reading.unit!r}, and not one of {', '.join(UNITS)}"
    if reading.unit != unit:
        given, wanted = UNITS[reading.unit][0], UNITS[unit][0]
        return f"it is in {given}, and the thresholds are in {wanted}. Give them in {given}."
    for name in ("value", "duration", "counts"):
        if not 0 <= (number := getattr(reading, name)) < math.inf:
            return f"its {name} is {number}"
    if not all(map(math.isfinite, (reading.time, *reading.position, *reading.axis))):
        return "its time, axis or position is not finite"
    if max(map(abs, reading.position)) > _FARTHEST:
        return f"its position is over {_FARTHEST:g} m away"
    return None
