"""A picture with depth, and its geometry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import Floats, apply


class CameraFrame(NamedTuple):
    """From a pinhole camera whose frame has x ahead, y left and z up.

    Attributes:
        colour: RGB (rows, columns, 3).
        depth: Along x, in m. It is +inf where nothing is in reach, and NaN or 0 in a hole.
        focal: The focal lengths across and down, in pixels.
        centre: The column and row of the axis.
        mount: The camera's pose on the robot.
    """

    time: float
    colour: NDArray[np.uint8]
    depth: NDArray[np.float32]
    focal: tuple[float, float]
    centre: tuple[float, float]
    mount: Floats

    def rays(self, pixels: np.ndarray) -> Floats:
        """Return the point at a depth of 1 behind each column and row (n, 2)."""
        return np.column_stack([np.ones(len(pixels)), (self.centre - pixels) / self.focal])

    def pixels(self, points: Floats) -> Floats:
        """Return the column and row of points (n, 3) that lie ahead of the camera."""
        return self.centre - points[:, 1:] / points[:, :1] * self.focal

    def depth_towards(self, points: Floats) -> Floats:
        """Return the depth that is shown towards points (n, 3), or NaN outside the picture."""
        columns, rows = np.rint(self.pixels(points)).T
        height, width = self.depth.shape
        seen = (
            (points[:, 0] > 0) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        )
        depths = np.full(len(points), np.nan)
        depths[seen] = self.depth[rows[seen].astype(int), columns[seen].astype(int)]
        return depths

    def points(self, pose: Floats, stride: int, reach: float) -> tuple[Floats, NDArray[np.uint8]]:
        """Return every so many pixels' points, for a camera at `pose`, and their colours."""
        depth = self.depth[::stride, ::stride]
        rows, columns = valid = np.nonzero((depth > 0) & (depth < reach))
        own = self.rays(stride * np.column_stack([columns, rows])) * depth[valid][:, None]
        return apply(pose, own), self.colour[::stride, ::stride][valid]
