"""Numbers for the cells of a grid, stored only where they are used."""

import numpy as np
from numpy.typing import NDArray

_SIDE = 32  # cells
_AREA = _SIDE**2


class Tiles:
    """Gives each cell a slot in some flat arrays, a square of cells at a time.

    In whole grids, a track touches new memory in every row that it enters. The system's clearing
    of those pages makes a reading dearer the wider the grid is.

    Attributes:
        arrays: They start as zeros, and `slots` may put longer ones in their place.
    """

    def __init__(self, shape: tuple[int, int], count: int) -> None:
        self.arrays = [np.zeros(0) for _ in range(count)]
        self._width = shape[1]
        self._starts = np.full([-(-side // _SIDE) for side in shape], -1, dtype=np.intp)
        self._corners: list[int] = []  # the index on the grid of each tile's first cell
        self._row_tiles, rows = np.divmod(np.arange(shape[0]), _SIDE)
        self._column_tiles, self._column_offsets = np.divmod(np.arange(shape[1]), _SIDE)
        self._row_offsets = rows[:, None] * _SIDE

    def slots(self, rows: slice, columns: slice) -> NDArray[np.intp]:
        """Return the slot of each cell of a window, as `Grid.window` gives one."""
        for row in range(rows.start // _SIDE, -(-rows.stop // _SIDE)):
            for column in range(columns.start // _SIDE, -(-columns.stop // _SIDE)):
                if self._starts[row, column] < 0:
                    self._open(row, column)
        starts = self._starts.take(self._row_tiles[rows], 0).take(self._column_tiles[columns], 1)
        return starts + self._row_offsets[rows] + self._column_offsets[columns]

    def indices(self, slots: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the slots' cells, counted along the grid's rows."""
        within = (np.arange(_SIDE)[:, None] * self._width + np.arange(_SIDE)).ravel()
        return (np.array(self._corners, dtype=np.intp)[:, None] + within).take(slots)

    def _open(self, row: int, column: int) -> None:
        self._starts[row, column] = used = len(self._corners) * _AREA
        self._corners.append((row * self._width + column) * _SIDE)
        if used == len(self.arrays[0]):
            size = min(max(2 * used, _AREA), self._starts.size * _AREA)
            for number, old in enumerate(self.arrays):
                self.arrays[number] = np.zeros(size)
                self.arrays[number][:used] = old
