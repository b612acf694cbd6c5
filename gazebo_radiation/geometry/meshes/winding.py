"""Winding numbers of closed surfaces that may face either way, by counting crossings of lines.

The kernel cannot do this: it needs a sound mesh, and tells only whether the number is zero.
"""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.meshes.pieces import Floats, Ints, ranges
from gazebo_radiation.geometry.meshes.vectors import (
    cross_2d,
)

# The lines run along z in a frame that no drawing uses, so that they do not meet edges.
_FRAME = Rotation.from_rotvec([0.7368, -0.5129, 0.3571]).as_matrix()
_PAIRS_PER_BATCH = 1_000_000
_SCOUT_LINES = 2_000  # Enough to find out that most meshes have no overlaps.
_VOLUME_LINES = 20_000


class Winding:
    """Answers where a closed surface's inside is."""

    def __init__(self, vertices: Floats, faces: Ints) -> None:
        self._origin = vertices[faces[0, 0]]
        self._corners = ((vertices - self._origin) @ _FRAME)[faces.T]
        self._lows, self._highs = self._corners.min(axis=0), self._corners.max(axis=0)

    def above(self, points: Floats) -> tuple[Ints, Ints, Ints]:
        """Return the point, the face and the sign of each crossing on rays from the points."""
        turned = (points - self._origin) @ _FRAME
        line, face, height, sign = self._crossings(turned)
        ahead = height > turned[line, 2]
        return line[ahead], face[ahead], sign[ahead]

    def at(self, points: Floats) -> Ints:
        """Return 1 inside a part, 2 where two overlap, and -1 in one that is inside out."""
        point, _, sign = self.above(points)
        return np.bincount(point, sign, len(points)).astype(np.int64)

    def miscounted(self) -> tuple[float, float]:
        """Estimate the volume that overlaps count too often, and that which is inside out."""
        if max(self._miscounted(_SCOUT_LINES)) < 1e-12 * np.ptp(self._lows, axis=0).max() ** 3:
            return 0.0, 0.0
        return self._miscounted(_VOLUME_LINES)

    def _miscounted(self, count: int) -> tuple[float, float]:
        # Lines pass through faces in proportion to their shadows, so empty space costs nothing.
        a, b, c = self._corners
        shadows = np.abs(cross_2d(b - a, c - a)) / 2
        steps = np.arange(count) + 0.5
        face = np.searchsorted(np.cumsum(shadows), steps / count * shadows.sum())
        u, v = np.sqrt(steps * 0.7548776662 % 1)[:, None], (steps * 0.5698402910 % 1)[:, None]
        points = a[face] * (1 - u) + (b[face] * (1 - v) + c[face] * v) * u
        line, _, height, sign = self._crossings(points)
        order = np.lexsort((height, line))
        line, height, sign = line[order], height[order], sign[order]
        totals = np.cumsum(-sign)
        starts = np.searchsorted(line, line)
        winding = (totals - totals[starts] - sign[starts])[:-1]
        # A line that crosses n faces is n times as likely to be drawn.
        areas = shadows.sum() / count / np.bincount(line)[line[:-1]]
        volumes = np.diff(height) * areas * (line[:-1] == line[1:])
        return float(volumes @ np.maximum(winding - 1, 0)), float(volumes @ (winding < 0))

    def _crossings(self, points: Floats) -> tuple[Ints, Ints, Floats, Ints]:
        """Return line, face, height and sign, for the vertical line through each point."""
        order, face, starts, counts = self._candidates(points)
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_PER_BATCH)) + 1
        found = []
        for batch in np.split(np.arange(len(counts)), cuts):
            owner, rank = ranges(starts[batch], counts[batch])
            lines, faces = order[rank], face[batch][owner]
            a, b, c = self._corners[:, faces] - points[lines] * [1, 1, 0]
            u, v, w = cross_2d(b, c), cross_2d(c, a), cross_2d(a, b)
            hit = ((u > 0) & (v > 0) & (w > 0)) | ((u < 0) & (v < 0) & (w < 0))
            heights = (u * a[:, 2] + v * b[:, 2] + w * c[:, 2])[hit] / (u + v + w)[hit]
            found.append((lines[hit], faces[hit], heights, np.where(u[hit] > 0, 1, -1)))
        line, face, height, sign = map(np.concatenate, zip(*found, strict=True))
        return line, face, height, sign

    def _candidates(self, points: Floats) -> tuple[Ints, Ints, Ints, Ints]:
        """Sort points into strips along x, and find the runs of them under each face's box."""
        low = np.minimum(self._lows.min(axis=0), points.min(axis=0))[:2]
        span = np.maximum(self._highs.max(axis=0), points.max(axis=0))[:2] - low
        strips = max(1, min(math.isqrt(len(points)), math.isqrt(len(self._lows))))

        def locate(places: Floats) -> tuple[Ints, Floats]:
            x, y = ((places[:, :2] - low) / np.maximum(span, 1e-300)).T
            return (y * strips).astype(np.int64), x / 2

        keys = np.add(*locate(points))
        order = np.argsort(keys)
        (first, left), (last, right) = locate(self._lows), locate(self._highs)
        face, strip = ranges(first, last - first + 1)
        starts = np.searchsorted(keys[order], strip + left[face])
        counts = np.searchsorted(keys[order], strip + right[face], side="right") - starts
        return order, face[counts > 0], starts[counts > 0], counts[counts > 0]


def face_points(vertices: Floats, faces: Ints) -> Floats:
    """Return a point near the middle of each face, where no line of symmetry passes."""
    a, b, c = vertices[faces.T]
    return 0.3217 * a + 0.3571 * b + 0.3212 * c


def spread(labels: Ints, weights: Floats, most: int) -> Ints:
    """Pick up to `most` indices for each label, in proportion to their weights."""
    order = np.argsort(labels, kind="stable")
    totals = np.bincount(labels, weights)
    shares = np.cumsum((weights / np.maximum(totals, 1e-300)[labels])[order])
    marks = np.arange(np.count_nonzero(totals) * most) + 0.5
    return order[np.unique(np.searchsorted(shares, marks / most))]
