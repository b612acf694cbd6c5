"""The places at which a model is asked for rates: a bounded number, however large the map."""

import math

import numpy as np

from radiation_core.grid import Grid
from radiation_core.transforms import Floats

_REACH = 10.0  # m beyond the box around the readings
_MOST_BLOCKS = 100_000
_COARSE = 48  # points along each side


class Blocks:
    """The cells around some places, in square blocks. On a small map a block is one cell.

    Attributes:
        window: The rows and columns of the grid. It may be empty.
        xs, ys: The middles of the blocks, in m.
        slack: How far a cell's middle can be from its block's, along each axis, in m.
    """

    def __init__(self, grid: Grid, places: Floats) -> None:
        low, high = places.min(axis=0), places.max(axis=0)
        first, last = grid.window(low[0], low[1], _REACH), grid.window(high[0], high[1], _REACH)
        rows, columns = (slice(a.start, b.stop) for a, b in zip(first, last, strict=True))
        self.window = rows, columns
        self._shape = rows.stop - rows.start, columns.stop - columns.start
        self._side = side = max(math.ceil(math.sqrt(math.prod(self._shape) / _MOST_BLOCKS)), 1)
        self.slack = (side - 1) / 2 * grid.resolution
        self.xs = grid.centre_of(0, np.arange(columns.start, columns.stop, side))[:, 0] + self.slack
        self.ys = grid.centre_of(np.arange(rows.start, rows.stop, side), 0)[:, 1] + self.slack

    def points(self, z: float) -> Floats:
        """Return the middles of the blocks, (rows × columns, 3), at a height."""
        return np.stack(np.broadcast_arrays(self.xs, self.ys[:, None], z)).reshape(3, -1).T

    def coarse(self, z: float, every: int = 1) -> Floats:
        """Return fewer points, (rows, columns, 3), for what is slow to compute at every block."""
        most = _COARSE // every
        x, y = (np.linspace(v[0], v[-1], min(len(v), most)) for v in (self.xs, self.ys))
        return np.stack(np.broadcast_arrays(x, y[:, None], z), axis=-1)

    def refine(self, values: Floats) -> Floats:
        """Interpolate from the coarse points to the blocks."""
        for count in (len(self.xs), len(self.ys)):
            values = values.T
            at = np.linspace(0, len(values) - 1, count)
            below, share = at.astype(int), (at % 1)[:, None]
            above = np.minimum(below + 1, len(values) - 1)
            values = values[below] * (1 - share) + values[above] * share
        return values

    def on_cells(self, values: Floats) -> Floats:
        """Give each cell of the window the value of its block."""
        rows, columns = self._shape
        return values.repeat(self._side, axis=0)[:rows].repeat(self._side, axis=1)[:, :columns]
