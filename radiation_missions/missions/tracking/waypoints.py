"""Waypoints in latitude and longitude, and in a CSV file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyproj

from radiation_core.errors import InputError, Place
from radiation_core.tables import read_table
from radiation_core.transforms import Floats

_FURTHEST = 20e3  # m. There the ground is 31 m below the map's plane.
_ALIASES = {"lat": "latitude", "lon": "longitude", "lng": "longitude"}


class Origin(NamedTuple):
    """Where a map's origin is on WGS 84, in degrees and m. Its x is east and its y north."""

    latitude: float
    longitude: float
    elevation: float = 0.0


def to_map(degrees: Floats, origin: Origin) -> Floats:
    """Return rows of latitude and longitude, at the origin's elevation, as x and y in m."""
    for latitude, longitude in (origin[:2], *degrees):
        if not (abs(latitude) <= 90 and abs(longitude) <= 360):
            cause = f"{latitude:g}, {longitude:g} is no latitude and longitude in decimal degrees"
            raise InputError(None, cause)
    transformer = pyproj.Transformer.from_pipeline(
        "+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
        f"+lat_0={origin.latitude} +lon_0={origin.longitude} +h_0={origin.elevation}"
    )
    heights = np.full(len(degrees), origin.elevation)
    points = np.column_stack(transformer.transform(degrees[:, 1], degrees[:, 0], heights))
    if (far := np.flatnonzero(~(np.linalg.norm(points, axis=1) <= _FURTHEST))).size:
        cause = f"waypoint {far[0] + 1} is over {_FURTHEST / 1e3:g} km from the map's origin"
        raise InputError(None, f"{cause}. Are latitude and longitude swapped?")
    return points[:, :2]


def read_waypoints(path: Path, find_origin: Callable[[], Origin | None]) -> Floats:
    """Read the columns x and y, or latitude and longitude, as metres (n, 2).

    Only the latter need `find_origin`. If it finds none, the first waypoint is the origin.
    """
    table = read_table(path, ("x", "y"), ("latitude", "longitude"), aliases=_ALIASES)
    is_metric = {"x", "y"} <= {column.name for column in table.columns}
    columns = [table.column(name) for name in (("x", "y") if is_metric else Origin._fields[:2])]
    numbers = table.numbers(columns)
    if not len(numbers):
        raise InputError(Place(str(path)), "it holds no waypoints")
    if is_metric:
        return numbers * table.metres(columns)
    origin = find_origin() or Origin(*numbers[0].tolist())
    try:
        return to_map(numbers, origin)
    except InputError as error:
        raise InputError(Place(str(path)), error.cause) from None
