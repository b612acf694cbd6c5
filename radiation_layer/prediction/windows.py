"""Rectangles of a grid's cells."""

from radiation_core.grid import Grid
from radiation_layer.estimator import Window

_MOST = 64


def whole(grid: Grid) -> Window:
    return slice(0, grid.shape[0]), slice(0, grid.shape[1])


def shape_of(window: Window) -> tuple[int, int]:
    return max(window[0].stop - window[0].start, 0), max(window[1].stop - window[1].start, 0)


def area(window: Window) -> int:
    rows, columns = shape_of(window)
    return rows * columns


def overlap(one: Window, other: Window) -> Window:
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True)
    )
    return rows, columns


def include(windows: list[Window], new: Window) -> None:
    """Make a list cover one more window. Neighbours are joined, so that it stays short."""
    for number, (rows, columns) in enumerate(windows):
        both = (
            slice(min(rows.start, new[0].start), max(rows.stop, new[0].stop)),
            slice(min(columns.start, new[1].start), max(columns.stop, new[1].stop)),
        )
        if len(windows) >= _MOST or area(both) <= 2 * (area((rows, columns)) + area(new)):
            windows[number] = both
            return
    windows.append(new)
