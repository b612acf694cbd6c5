"""Numbers for the cells of an endless lattice, stored only where they are used."""

import numpy as np
from numpy.typing import NDArray

_SIDE = 32  # cells
_AREA = _SIDE**2
_ROWS, _COLUMNS = np.divmod(np.arange(_AREA), _SIDE)

Indices = NDArray[np.intp]


class Tiles:
    """Gives each cell a slot in some flat arrays, a square of cells at a time.

    In whole grids, a track touches new memory in every row that it enters. The system's clearing
    of those pages makes a reading dearer the wider the grid is.

    Attributes:
        arrays: They start as zeros, and `slots` may put longer ones in their place.
    """

    def __init__(self, count: int) -> None:
        self.arrays = [np.zeros(0) for _ in range(count)]
        self._starts: dict[tuple[int, int], int] = {}

    def slots(self, rows: range, columns: range) -> Indices:
        """Return the slot of each cell of a rectangle."""
        starts = np.array([[self._open(r, c) for c in _tiles(columns)] for r in _tiles(rows)])
        (down, row), (across, column) = (
            np.divmod(np.arange(len(span)) + span.start % _SIDE, _SIDE) for span in (rows, columns)
        )
        return starts.take(down, 0).take(across, 1) + row[:, None] * _SIDE + column

    def used(self, rows: range, columns: range) -> tuple[Indices, Indices]:
        """Return the slots in a rectangle that are not zero in the first array, and their cells.

        The cells are counted along the rectangle's rows.
        """
        keys = [(r, c) for r in _tiles(rows) for c in _tiles(columns) if (r, c) in self._starts]
        starts = np.array([self._starts[key] for key in keys], dtype=np.intp)
        tiles, within = np.nonzero(self.arrays[0].reshape(-1, _AREA)[starts // _AREA])
        corners = np.array(keys, dtype=np.intp).reshape(-1, 2) * _SIDE - (rows.start, columns.start)
        row, column = corners[:, 0][tiles] + _ROWS[within], corners[:, 1][tiles] + _COLUMNS[within]
        inside = (row >= 0) & (row < len(rows)) & (column >= 0) & (column < len(columns))
        return (starts[tiles] + within)[inside], (row * len(columns) + column)[inside]

    def _open(self, row: int, column: int) -> int:
        start = self._starts.setdefault((row, column), len(self._starts) * _AREA)
        if start == len(self.arrays[0]):
            for number, old in enumerate(self.arrays):
                self.arrays[number] = np.zeros(max(2 * start, _AREA))
                self.arrays[number][:start] = old
        return start


def _tiles(cells: range) -> range:
    return range(cells.start // _SIDE, max(cells.stop - 1, cells.start) // _SIDE + 1)
