"""From a file's coordinates to metres east and north of its middle."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyproj

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats


@dataclass(frozen=True)
class Frame:
    """The plane around the middle of the box from `low` to `high`, which are in `crs`.

    A map projection has its own north and its own scale, which in Web Mercator can be double the
    truth. So the data are projected anew. With no `crs` they are only moved, and scaled.
    """

    crs: pyproj.CRS | None
    low: Floats
    high: Floats
    unit: float = 1.0

    @cached_property
    def degrees(self) -> tuple[float, float] | None:
        """The latitude and longitude of the middle, on WGS 84."""
        if self.crs is None:
            return None
        to_degrees = pyproj.Transformer.from_crs(self.crs.to_2d(), "EPSG:4326", always_xy=True)
        longitude, latitude = to_degrees.transform(*(self.low + self.high) / 2)
        return latitude, longitude

    @property
    def local(self) -> str:
        latitude, longitude = self.degrees or (0.0, 0.0)
        return f"+proj=tmerc +lat_0={latitude} +lon_0={longitude} +datum=WGS84 +units=m"

    @cached_property
    def _transformer(self) -> Any:
        return self.crs and pyproj.Transformer.from_crs(
            self.crs.to_2d(), self.local, always_xy=True
        )

    def metres(self, points: Floats) -> Floats:
        if self.crs is None:
            return (points[:, :2] - (self.low + self.high) / 2) * self.unit
        return np.column_stack(self._transformer.transform(points[:, 0], points[:, 1]))

    def size(self, place: Place) -> Floats:
        """Return the sides of the upright rectangle that the box holds, in m."""
        corners = np.array(
            [self.low, self.high, [self.low[0], self.high[1]], [self.high[0], self.low[1]]]
        )
        if self.degrees and not (np.abs(self.degrees) <= (90, 360)).all():
            name = self.crs and self.crs.name
            raise InputError(place, f"its coordinates do not fit the coordinate system {name}")
        return 2 * np.abs(self.metres(corners)).min(axis=0)


def read_crs(text: str, place: Place) -> pyproj.CRS:
    try:
        crs = pyproj.CRS(text)
        if crs.is_projected or crs.is_geographic:
            return crs
    except pyproj.exceptions.CRSError:
        pass
    raise InputError(place, f"{text[:60]!r} is no map's coordinate system, such as EPSG:32633")


def height_unit(crs: pyproj.CRS | None, place: Place) -> float:
    """Return the metres in a unit of height, where the coordinate system leaves no doubt."""
    for axis in crs.axis_info if crs else ():
        if axis.direction == "up":
            return axis.unit_conversion_factor
    if crs and crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
        cause = f"its x and y are in {crs.axis_info[0].unit_name}, and its heights have no unit"
        raise InputError(place, f"{cause}. Give 'unit: ft' or 'unit: m' in the recipe.")
    return 1.0
