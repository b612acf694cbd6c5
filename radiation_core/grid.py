"""Where the cells of a map lie, and how Nav2's map server wants one stored."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike, NDArray

from radiation_core.errors import InputError

UNKNOWN = -1
"""The value of a cell of an occupancy grid about which nothing is known."""

OCCUPIED = 100
"""The highest value of a cell of an occupancy grid. Nav2 treats it as lethal."""
WALL = 65
"""The occupancy from which a cell is an obstacle, as in Nav2's map saver."""


@dataclass(frozen=True)
class Grid:
    """Square cells along the x and y axes. It holds no values.

    An array on a grid is indexed `[row, column]`. Rows go up in y and columns in x, as in
    `nav_msgs/OccupancyGrid`. A cell includes its lower edges.

    Attributes:
        origin: The lower corner (x, y) of cell [0, 0], in m.
        resolution: The side of a cell, in m.
        shape: The numbers of rows and columns.
    """

    origin: tuple[float, float]
    resolution: float
    shape: tuple[int, int]

    def __post_init__(self) -> None:
        _check_resolution(self.resolution)
        if not all(map(math.isfinite, self.origin)):
            raise ValueError(f"a grid's origin must be finite, not {self.origin}")
        if min(self.shape) < 1:
            raise ValueError(f"a grid needs at least one row and one column, not {self.shape}")

    @classmethod
    def covering(cls, low: ArrayLike, high: ArrayLike, resolution: float) -> Grid:
        """Return the smallest grid that starts at the corner `low` and reaches `high`."""
        _check_resolution(resolution)
        start = np.asarray(low, dtype=np.float64)[:2]
        size = np.asarray(high, dtype=np.float64)[:2] - start
        if not (np.isfinite(size).all() and (size >= 0).all()):
            raise ValueError(f"no grid reaches from {low!r} up to {high!r}")
        # The allowance keeps rounding from adding a cell: 0.07 / 0.01 is just over 7.
        columns, rows = np.maximum(np.ceil(size / resolution - 1e-9), 1)
        return cls((float(start[0]), float(start[1])), resolution, (int(rows), int(columns)))

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The outer edges in m, in matplotlib's order: left, right, bottom, top."""
        (x, y), (rows, columns) = self.origin, self.shape
        return x, x + columns * self.resolution, y, y + rows * self.resolution

    def centres(self) -> NDArray[np.float64]:
        """Return the (x, y) of the middle of every cell, with shape (rows, columns, 2)."""
        return self.centre_of(*np.indices(self.shape, sparse=True))

    def centre_of(self, row: ArrayLike, column: ArrayLike) -> NDArray[np.float64]:
        """Return the (x, y) of the middle of the given cells, with shape (..., 2)."""
        centres = np.empty((*np.broadcast(row, column).shape, 2))
        for axis, cells in enumerate((column, row)):
            centres[..., axis] = self.origin[axis] + np.add(cells, 0.5) * self.resolution
        return centres

    def cell_of(self, points: ArrayLike) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the rows and columns that hold `points`, of shape (..., 2) or (..., 3).

        Raises:
            ValueError: A point is off the grid. A negative index would quietly wrap round.
        """
        if not self.contains(points).all():
            raise ValueError(f"a point lies outside the grid, whose edges are {self.extent}")
        cells = np.floor(self._in_cells(points)).astype(np.intp)
        return cells[..., 1], cells[..., 0]

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Return whether each of `points`, of shape (..., 2) or (..., 3), is on the grid."""
        cells = self._in_cells(points)
        return np.asarray(((cells >= 0) & (cells < self.shape[::-1])).all(axis=-1))

    def window(self, x: float, y: float, radius: float) -> tuple[slice, slice]:
        """Return the rows and columns that the square around a circle touches. May be empty."""

        def span(middle: float, count: int) -> slice:
            first = math.floor((middle - radius) / self.resolution)
            last = math.floor((middle + radius) / self.resolution)
            return slice(min(max(first, 0), count), min(max(last + 1, 0), count))

        return span(y - self.origin[1], self.shape[0]), span(x - self.origin[0], self.shape[1])

    def _in_cells(self, points: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(points, dtype=np.float64)[..., :2] - self.origin) / self.resolution


def check_occupancy(grid: Grid, occupancy: ArrayLike) -> NDArray[np.int8]:
    """Return `occupancy` as bytes, if it has the grid's shape and only integers from -1 to 100."""
    values = np.asarray(occupancy)
    if values.shape != grid.shape:
        raise ValueError(f"values of shape {values.shape} do not fit a grid of {grid.shape}")
    if values.dtype.kind not in "iu" or values.min() < UNKNOWN or values.max() > OCCUPIED:
        raise ValueError(f"occupancy values must be integers from {UNKNOWN} to {OCCUPIED}")
    return values.astype(np.int8, copy=False)


def grid_from_message(message: Any) -> tuple[Grid, NDArray[np.int8]]:
    """Decode an OccupancyGrid. One that is turned is refused, since Nav2 would misplace it."""
    info = message.info
    turn = info.origin.orientation
    if not math.hypot(turn.x, turn.y, turn.z) < 1e-6:
        raise InputError(None, "the map's origin is rotated. Give it a yaw of zero.")
    # The resolution travels as a float32. Its shortest decimal form is what the sender meant.
    resolution = float(str(np.float32(info.resolution)))
    origin = (info.origin.position.x, info.origin.position.y)
    try:
        grid = Grid(origin, resolution, (info.height, info.width))
    except ValueError as error:
        raise InputError(None, str(error)) from None
    if len(message.data) != info.height * info.width:
        size = f"{info.width} by {info.height}"
        raise InputError(None, f"the map is {size} cells, but has {len(message.data)} values")
    return grid, np.array(message.data, dtype=np.int8).reshape(grid.shape)


def nav2_map_files(path: Path, grid: Grid, occupancy: ArrayLike) -> dict[Path, bytes]:
    """Return a map for Nav2's map server: the YAML file `path`, and a PGM image beside it.

    The map is in `raw` mode, in which the server hands on every value as it is. That mode ignores
    the thresholds, but the server refuses a file without them.

    Args:
        occupancy: Integers from 0 to 100, or -1 for unknown, in the shape of the grid.
    """
    return map_server_files(path, grid, check_occupancy(grid, occupancy), "raw", 1.0, 0.0)


def map_server_files(
    path: Path, grid: Grid, pixels: np.ndarray, mode: str, occupied: float, free: float
) -> dict[Path, bytes]:
    """Return the files of a map with a byte for each cell, in any mode and with its thresholds."""
    image, (rows, columns) = path.with_suffix(".pgm"), grid.shape
    description = {
        "image": image.name,
        "mode": mode,
        "resolution": float(grid.resolution),
        "origin": [float(grid.origin[0]), float(grid.origin[1]), 0.0],
        "negate": 0,
        "occupied_thresh": occupied,
        "free_thresh": free,
    }
    return {
        image: f"P5\n{columns} {rows}\n255\n".encode() + pixels[::-1].tobytes(),  # top row first
        path: yaml.safe_dump(description, sort_keys=False, default_flow_style=None).encode(),
    }


def _check_resolution(resolution: float) -> None:
    if not 0 < resolution < math.inf:
        raise ValueError(f"a grid's resolution must be above zero, not {resolution}")
