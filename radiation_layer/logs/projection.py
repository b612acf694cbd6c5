"""Between latitude and longitude on WGS 84, and metres east and north of one place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyproj

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

_FURTHEST = 300e3  # m. There the projection stretches lengths by 0.1%.


@dataclass(frozen=True)
class LocalFrame:
    """A transverse Mercator projection whose origin is at these degrees."""

    latitude: float
    longitude: float

    @property
    def crs(self) -> str:
        """The projection, as PROJ writes it."""
        return f"+proj=tmerc +lat_0={self.latitude} +lon_0={self.longitude} +datum=WGS84 +units=m"

    def degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of points."""
        longitudes, latitudes = pyproj.Proj(self.crs)(x, y, inverse=True)
        return latitudes, longitudes


def project(degrees: Floats, place_of: Callable[[int], Place]) -> tuple[Floats, LocalFrame]:
    """Return (latitude, longitude) rows as metres from the first, and the frame that this makes."""
    if (wrong := np.flatnonzero((np.abs(degrees) > (90, 360)).any(axis=1))).size:
        latitude, longitude = degrees[wrong[0]]
        cause = f"{latitude:g}, {longitude:g} is no latitude and longitude in decimal degrees"
        raise InputError(place_of(int(wrong[0])), cause)
    frame = LocalFrame(*degrees[0].tolist())
    points = np.column_stack(pyproj.Proj(frame.crs)(degrees[:, 1], degrees[:, 0]))
    if (far := np.flatnonzero(~(np.hypot(*points.T) <= _FURTHEST))).size:
        cause = (
            f"this reading is over {_FURTHEST / 1e3:g} km from the first. "
            "Remove the false fix, or split the survey."
        )
        raise InputError(place_of(int(far[0])), cause)
    return points, frame
