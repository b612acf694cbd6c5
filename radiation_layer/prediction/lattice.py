"""The points at which a model is asked for rates: a bounded number, however fine the map."""

import math
from dataclasses import dataclass

import numpy as np

from radiation_core.compiled import compiled
from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.estimator import Window

_FINEST = 0.2  # m between the points
_MOST_POINTS = 10_500


@dataclass(frozen=True)
class Lattice:
    """Rows and columns of points at one height, in m."""

    xs: Floats
    ys: Floats
    z: float

    @classmethod
    def over(cls, low: Floats, high: Floats, z: float) -> "Lattice":
        step = max(_FINEST, math.sqrt(np.prod(high - low) / _MOST_POINTS))
        sides = zip(low, high, strict=True)
        xs, ys = (np.linspace(a, b, math.ceil((b - a) / step) + 1) for a, b in sides)
        return cls(xs, ys, z)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys), len(self.xs)

    def points(self) -> Floats:
        """Return them all, (rows × columns, 3)."""
        return np.stack(np.broadcast_arrays(self.xs, self.ys[:, None], self.z)).reshape(3, -1).T

    def coarse(self, most: int) -> "Lattice":
        """Return fewer points over the same ground, for what is slow to compute."""
        xs, ys = (np.linspace(v[0], v[-1], min(len(v), most)) for v in (self.xs, self.ys))
        return Lattice(xs, ys, self.z)

    def interpolate(self, values: Floats, xs: Floats, ys: Floats) -> Floats:
        """Return a value for each y and x, from one for each point."""
        rows, columns = (
            np.interp(a, b, np.arange(len(b))) for a, b in ((ys, self.ys), (xs, self.xs))
        )
        return _bilinear(np.ascontiguousarray(values.reshape(self.shape)), rows, columns)

    def sample(self, values: Floats, xs: Floats, ys: Floats, found: Floats) -> None:
        """Put the value at each place that the points surround in `found`, and leave the others."""
        ends = self.xs[0], self.xs[-1], self.ys[0], self.ys[-1]
        if len(xs) and xs.min() <= ends[1] and xs.max() >= ends[0]:
            _sample(np.ascontiguousarray(values.reshape(self.shape)), ends, xs, ys, found)

    def window(self, grid: Grid) -> Window:
        """Return the cells that the points surround."""
        inset = 1e-3 * grid.resolution
        first = grid.window(self.xs[0] + inset, self.ys[0] + inset, 0)
        last = grid.window(self.xs[-1] - inset, self.ys[-1] - inset, 0)
        return slice(first[0].start, last[0].stop), slice(first[1].start, last[1].stop)


@compiled
def _bilinear(values: Floats, rows: Floats, columns: Floats) -> Floats:
    result, wide = np.empty((len(rows), len(columns))), np.empty((2, len(columns)))
    lefts = np.minimum(columns.astype(np.int64), values.shape[1] - 2)
    shares, done = columns - lefts, -1
    for r in range(len(rows)):
        below = min(int(rows[r]), len(values) - 2)
        if below != done:
            for side in range(2):
                line = values[below + side]
                for c in range(len(columns)):
                    wide[side, c] = (
                        line[lefts[c]] * (1 - shares[c]) + line[lefts[c] + 1] * shares[c]
                    )
            done = below
        share = rows[r] - below
        for c in range(len(columns)):
            result[r, c] = wide[0, c] * (1 - share) + wide[1, c] * share
    return result


@compiled
def _sample(values: Floats, ends: tuple[float, ...], xs: Floats, ys: Floats, found: Floats) -> None:
    (left, right, bottom, top), (rows, columns) = ends, values.shape
    for i in range(len(xs)):
        if left <= xs[i] < right and bottom <= ys[i] < top:
            x, y = (
                (xs[i] - left) / (right - left) * (columns - 1),
                (ys[i] - bottom) / (top - bottom) * (rows - 1),
            )
            c, r = min(int(x), columns - 2), min(int(y), rows - 2)
            below = values[r, c] + (x - c) * (values[r, c + 1] - values[r, c])
            above = values[r + 1, c] + (x - c) * (values[r + 1, c + 1] - values[r + 1, c])
            found[i] = below + (y - r) * (above - below)
