"""From a file's coordinates to metres east and north of its middle."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyproj
import pyproj.network

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

_ASKEW = math.sin(math.radians(15))
_EARTH = (6378137.0, 6356752.314245)  # m, the radii of WGS 84


@dataclass(frozen=True)
class TangentPlane:
    """The plane around the middle of the box from `low` to `high`, which are in `crs`.

    A map projection has its own north and its own scale, which in Web Mercator can be double the
    truth. So the data are projected anew. With no `crs` they are only moved, and scaled.
    """

    crs: pyproj.CRS | None
    low: Floats
    high: Floats
    unit: float = 1.0

    @cached_property
    def flat(self) -> pyproj.CRS | None:
        """The coordinate system with no heights, and with no tie to another datum."""
        crs = self.crs and self.crs.to_2d()
        return crs.source_crs if crs and crs.is_bound else crs

    @cached_property
    def degrees(self) -> tuple[float, float] | None:
        """The latitude and longitude of the middle, on WGS 84. None if it is not on the Earth."""
        if self.crs is None or not self.is_on_earth:
            return None
        # A grid of datum shifts would be downloaded, to move the world by a metre or so.
        was_online = pyproj.network.is_network_enabled()
        pyproj.network.set_network_enabled(False)
        try:
            shifted = self._middle(self.crs.to_2d(), "EPSG:4326")
        except pyproj.exceptions.ProjError:  # The file names a grid that is not installed.
            shifted = math.inf, math.inf
        finally:
            pyproj.network.set_network_enabled(was_online)
        return shifted if np.isfinite(shifted).all() else self._own_degrees

    @property
    def is_on_earth(self) -> bool:
        return abs(self._radii[0] / _EARTH[0] - 1) < 0.005

    @property
    def local(self) -> str:
        """The plane, as PROJ writes it. It is on the data's own ellipsoid, so no datum changes."""
        latitude, longitude = self._own_degrees
        return f"+proj=tmerc +lat_0={latitude} +lon_0={longitude} {self._ellipsoid} +units=m"

    @cached_property
    def _radii(self) -> tuple[float, float]:
        body = self.flat and self.flat.ellipsoid
        return (body.semi_major_metre, body.semi_minor_metre) if body else _EARTH

    @property
    def _ellipsoid(self) -> str:
        return "+a={} +b={}".format(*self._radii)

    @cached_property
    def _own_degrees(self) -> tuple[float, float]:
        return self._middle(self.flat, f"+proj=longlat {self._ellipsoid}") if self.flat else (0, 0)

    def _middle(self, source: pyproj.CRS, target: str) -> tuple[float, float]:
        to_degrees = pyproj.Transformer.from_crs(source, target, always_xy=True)
        longitude, latitude = to_degrees.transform(*(self.low + self.high) / 2)
        return latitude, longitude

    @cached_property
    def _transformer(self) -> Any:
        return self.flat and pyproj.Transformer.from_crs(self.flat, self.local, always_xy=True)

    def metres(self, points: Floats) -> Floats:
        if self.crs is None:
            return (points[:, :2] - (self.low + self.high) / 2) * self.unit
        return self._east_north(points) @ rotation(self.turn)

    def _east_north(self, points: Floats) -> Floats:
        return np.column_stack(self._transformer.transform(points[:, 0], points[:, 1]))

    @cached_property
    def turn(self) -> float:
        """The angle from east to the world's x, in rad. Off the Earth, that is the data's own x."""
        if self.is_on_earth:
            return 0.0
        y = (self.low[1] + self.high[1]) / 2
        left, right = self._east_north(np.array([[self.low[0], y], [self.high[0], y]]))
        return math.atan2(right[1] - left[1], right[0] - left[0])

    def size(self, place: Place) -> Floats:
        """Return the sides of the upright rectangle that the box holds, in m."""
        corners = np.array(
            [self.low, self.high, [self.low[0], self.high[1]], [self.high[0], self.low[1]]]
        )
        name = self.crs and self.crs.name
        try:
            if not (np.abs(self._own_degrees) <= (90, 360)).all():
                raise InputError(place, f"its coordinates do not fit the coordinate system {name}")
        except pyproj.exceptions.ProjError:
            cause = f"PROJ cannot undo its projection, {name}. Give another 'crs' in the recipe."
            raise InputError(place, cause) from None
        placed = self.metres(corners)
        size, sides = 2 * np.abs(placed).min(axis=0), placed[2:] - placed[0]
        lengths = np.linalg.norm(sides, axis=1)
        if np.abs(sides[0]).min() > _ASKEW * lengths[0] and lengths.all():
            # Near a pole, a grid may lie at any angle. Shrink the box around it until that fits.
            around = 2 * np.abs(placed).max(axis=0)
            return around * (lengths**2 / (np.abs(sides) @ around)).min()
        return size


def rotation(angle: float) -> Floats:
    """Return the matrix that turns a column (x, y) anticlockwise by an angle in rad."""
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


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
