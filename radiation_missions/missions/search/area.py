"""The part of a map that is to be searched."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from radiation_core.errors import InputError, Place
from radiation_core.grid import WALL, Grid
from radiation_core.transforms import Floats


class Area:
    """The cells within a polygon, or else the whole map, and those that a robot can drive to.

    Args:
        occupancy: Only cells of 0 are free.
        clearance: How far the robot's centre keeps from any other, in m.

    Attributes:
        inside: The free cells in the polygon, where a source could lie.
        drivable: The clear cells in the polygon that are joined within it: to the start, or, if
            that is outside, to the largest part that the robot can get to.
        walls: The occupied cells.
        fence: The cells outside the polygon.
    """

    def __init__(
        self,
        grid: Grid,
        occupancy: NDArray[np.int8],
        start: tuple[float, float],
        clearance: float,
        polygon: ArrayLike | None = None,
        place: Place | None = None,
    ) -> None:
        self.grid, self.inside, self.walls = grid, occupancy == 0, occupancy >= WALL
        gaps = ndimage.distance_transform_edt(np.pad(self.inside, 1))[1:-1, 1:-1] * grid.resolution
        parts = ndimage.label(gaps > clearance)[0]
        near = parts[grid.window(*start, clearance)]
        if not near.any():
            raise InputError(None, f"the robot has no room at ({start[0]:g}, {start[1]:g})")
        self.drivable = parts == np.bincount(near[near > 0]).argmax()
        self.fence = np.zeros(grid.shape, np.bool_)
        if polygon is not None:
            self.fence = ~cells_within(grid, polygon, place)
        self.inside &= ~self.fence
        if not (parts := ndimage.label(self.drivable & ~self.fence)[0]).any():
            raise InputError(place, "the robot can reach no part of the area on the map")
        near = parts[grid.window(*start, clearance)]
        near = near if near.any() else parts
        self.drivable = parts == np.bincount(near[near > 0]).argmax()

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest x and y of the cells inside."""
        centres = self.grid.centre_of(*np.nonzero(self.inside))
        return np.array([centres.min(axis=0), centres.max(axis=0)])


def cells_within(grid: Grid, polygon: ArrayLike, place: Place | None) -> NDArray[np.bool_]:
    cells = (check_polygon(polygon, place) - grid.origin) / grid.resolution - 0.5
    drawn = np.zeros(grid.shape, dtype=np.uint8)
    cv2.fillPoly(drawn, [np.rint(cells.clip(-1e6, 1e6) * 256).astype(np.int32)], 1, shift=8)
    return drawn > 0


def check_polygon(polygon: ArrayLike, place: Place | None) -> Floats:
    """Return the corners (n, 2) of a simple polygon. A repeated corner counts once."""
    numbers = np.asarray(polygon, dtype=np.float64).ravel()
    if numbers.size % 2 or not np.isfinite(numbers).all():
        raise InputError(place, "a polygon needs a finite x and y for each corner")
    corners = numbers.reshape(-1, 2)
    corners = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
    if len(corners) < 3 or np.linalg.matrix_rank(corners - corners[0], tol=1e-6) < 2:
        raise InputError(place, "a polygon needs three corners that are not in one line")
    starts = corners[:, 0] + 1j * corners[:, 1]
    ends = np.roll(starts, -1)
    along = np.conj(ends - starts)[:, None]
    parted = (along * (starts - starts[:, None])).imag * (along * (ends - starts[:, None])).imag < 0
    if len(crossing := np.argwhere(parted & parted.T)):
        one, other = (f"({x:g}, {y:g})" for x, y in corners[crossing[0]])
        raise InputError(
            place, f"the polygon crosses itself: the sides from {one} and {other} meet"
        )
    return corners
