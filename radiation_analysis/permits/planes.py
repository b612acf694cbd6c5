"""The plane of a map: level, or a vertical section."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebo_radiation.scene.floor_plan import (
    outlines,
    solid_bounds,
    taken_cells,
    tracer_of,
    with_planes,
)
from gazebo_radiation.scene.scene import Scene
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.transforms import Floats

MAX_CELLS = 25_000_000
_MARGIN = 2.0  # m round the solids and sources
_ALONG = {"x": "yz", "y": "xz", "z": "xy"}


@dataclass(frozen=True)
class MapPlane:
    """The plane on which the coordinate `axis` is `at`. Its grid's two axes are the other two."""

    axis: str
    at: float
    grid: Grid

    @property
    def axes(self) -> str:
        return _ALONG[self.axis]

    def __str__(self) -> str:
        return f"{self.axis} = {self.at:g} m"

    def lifted(self, places: Floats) -> Floats:
        """Return the world's points (..., 3) for the plane's (..., 2)."""
        return np.insert(places, "xyz".index(self.axis), self.at, axis=-1)

    def flat(self, points: Floats) -> Floats:
        return np.delete(points, "xyz".index(self.axis), axis=-1)

    def solids(self, scene: Scene) -> NDArray[np.bool_]:
        """Mark the cells in which the plane cuts a solid."""
        frame = np.eye(4)[["xyz".index(name) for name in self.axes + self.axis] + [3]]
        sign = np.linalg.det(frame)  # A tracer takes no mirror image, so depth runs the other way.
        frame[2] *= sign
        pairs = (outlines if self.axis == "z" else with_planes)(scene.solids)
        return taken_cells(
            tracer_of(scene, pairs, frame), self.grid, sign * self.at, sign * self.at
        )


def extent_of(scenes: list[Scene], more: ArrayLike = ()) -> Floats:
    """Return the lowest and the highest corner of the solids, the sources and some more points."""
    corners = list(np.reshape(more, (-1, 3)))
    for scene in scenes:
        corners += [scene.pose_of(source)[:3, 3] for source in scene.sources]
        corners += [] if (solids := solid_bounds(scene)) is None else list(solids)
    corners = corners or [np.zeros(3)]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])


def plane_over(
    extent: Floats,
    axis: str,
    at: float,
    bounds: tuple[float, ...] | None,
    resolution: float | None,
    most: int = 1000,
) -> MapPlane:
    """Return a plane within `bounds`, or else one that covers an extent with a margin.

    Args:
        most: The cells along a side, beyond which the default resolution grows.
    """
    if not abs(at) < 1e7:
        raise InputError(Place(f"--{axis}"), f"{at:g} is not a length in m")
    if resolution is not None and not 0 < resolution < math.inf:
        raise InputError(Place("--resolution"), f"{resolution:g} is not a finite number above zero")
    if bounds is None:
        corners = np.delete(extent, "xyz".index(axis), axis=1)
        low, high = np.floor(corners[0] - _MARGIN), np.ceil(corners[1] + _MARGIN)
        low[1] += (_MARGIN - 0.5) * (axis != "z")  # Little is wanted of the ground.
    else:
        low, high = np.reshape(bounds, (2, 2))
        if not (np.isfinite(bounds).all() and (low < high).all()):
            first, second = (letter.upper() for letter in _ALONG[axis])
            cause = f"{first}0 must be less than {first}1, and {second}0 less than {second}1"
            raise InputError(Place("--bounds"), cause)
    resolution = resolution or max(0.05, float(f"{max(high - low) / most:.1g}"))
    check_cells(math.prod(((high - low) / resolution).tolist()))
    return MapPlane(axis, at, Grid.covering(low, high, resolution))


def check_cells(cells: float) -> None:
    if cells > MAX_CELLS:
        cause = f"{cells:.3g} cells are more than the limit of {MAX_CELLS:,}. Use larger cells."
        raise InputError(Place("--resolution"), cause)
