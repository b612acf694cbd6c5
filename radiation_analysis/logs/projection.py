"""Between latitude and longitude on WGS 84, and metres east and north of one place."""

from dataclasses import dataclass

import numpy as np
import pyproj

from gazebo_radiation.description.worlds import Georeference
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

_NEAR = 300e3  # m. There the projection stretches lengths by 0.1%.
_FURTHEST = 1500e3  # m, and there by 2.8%
_RADIUS = 6371e3  # m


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


def on_globe(degrees: Floats) -> Floats:
    """Return (longitude, latitude) rows as points (n, 3) on a round Earth, in m."""
    east, north = np.radians(degrees).T
    circles = np.cos(north)
    return _RADIUS * np.column_stack(
        [circles * np.cos(east), circles * np.sin(east), np.sin(north)]
    )


def project(degrees: Floats, place: Place) -> tuple[Floats, LocalFrame]:
    """Return (longitude, latitude) rows as metres, and their frame.

    Its origin is the first row or, if some lie far from that, the middle of all.
    """
    first, globe = degrees[0], on_globe(degrees)
    origin = first.tolist()
    if np.linalg.norm(globe - globe[0], axis=1).max() > _NEAR:
        offsets = (degrees - first + 180) % 360 - 180
        middle = first + (offsets.min(axis=0) + offsets.max(axis=0)) / 2
        origin = ((middle + 180) % 360 - 180).round(6).tolist()
        if (reach := np.linalg.norm(globe - on_globe(middle[None]), axis=1).max()) > _FURTHEST:
            cause = (
                f"its readings lie up to {reach / 1e3:,.0f} km from their middle, and one map "
                f"holds {_FURTHEST / 1e3:,.0f} km. Cut out a part with --bounds."
            )
            raise InputError(place, cause)
    frame = LocalFrame(origin[1], origin[0])
    return np.column_stack(pyproj.Proj(frame.crs)(degrees[:, 0], degrees[:, 1])), frame


def world_to_degrees(where: Georeference, points: Floats) -> Floats:
    """Return rows of longitude and latitude, for rows of a world's x and y."""
    turned = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * np.radians(where.heading))
    latitudes, longitudes = LocalFrame(*where[:2]).degrees(turned.real, turned.imag)
    return np.column_stack([longitudes, latitudes])


def degrees_to_world(where: Georeference, latitudes: Floats, longitudes: Floats) -> Floats:
    east, north = pyproj.Proj(LocalFrame(*where[:2]).crs)(longitudes, latitudes)
    turned = (east + 1j * north) * np.exp(-1j * np.radians(where.heading))
    return np.column_stack([turned.real, turned.imag])
