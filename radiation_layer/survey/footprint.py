"""A polygon around the detector, within which a reading counts."""

import json
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place


@dataclass(frozen=True)
class Footprint:
    """Corners in m from the detector, along the x and y axes of the reading's frame."""

    corners: tuple[tuple[float, float], ...]

    @classmethod
    def parse(cls, text: str, place: Place | None) -> "Footprint | None":
        """Read a polygon as Nav2 writes one: `[[x, y], [x, y], [x, y]]`. `[]` is none."""
        try:
            corners = tuple((float(x), float(y)) for x, y in json.loads(text or "[]"))
        except (ValueError, TypeError):
            cause = f"{text!r} is not a list of corners, such as [[1, 0], [-1, 1], [-1, -1]]"
            raise InputError(place, cause) from None
        if not corners:
            return None
        footprint = cls(corners)
        if len(corners) < 3 or not np.isfinite(corners).all():
            raise InputError(place, "a polygon needs three or more finite corners")
        if not footprint.covers(np.zeros(1), np.zeros(1), 0.0)[0] or footprint.clearance == 0:
            raise InputError(place, "the polygon must go round the detector, which is at [0, 0]")
        return footprint

    @property
    def reach(self) -> float:
        """The distance from the detector to the farthest corner, in m."""
        return max(math.hypot(*corner) for corner in self.corners)

    @property
    def clearance(self) -> float:
        """The distance from the detector to the nearest edge, in m."""
        starts = np.array(self.corners)
        edges = np.roll(starts, -1, axis=0) - starts
        along = -(starts * edges).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-30)
        return float(np.linalg.norm(starts + along.clip(0, 1)[:, None] * edges, axis=1).min())

    def covers(
        self, dx: NDArray[np.float64], dy: NDArray[np.float64], yaw: float
    ) -> NDArray[np.bool_]:
        """Return which offsets from the detector, along the map's axes, the turned polygon holds.

        A point is inside if a ray from it along +x crosses an odd number of edges.
        """
        cos, sin = math.cos(yaw), math.sin(yaw)
        turned = [(cos * x - sin * y, sin * x + cos * y) for x, y in self.corners]
        inside = np.zeros(np.broadcast_shapes(dx.shape, dy.shape), dtype=np.bool_)
        for (x0, y0), (x1, y1) in zip(turned, turned[1:] + turned[:1], strict=True):
            if y0 != y1:
                crossing = x0 + (dy - y0) * ((x1 - x0) / (y1 - y0))
                inside ^= ((y0 > dy) != (y1 > dy)) & (dx < crossing)
        return inside
