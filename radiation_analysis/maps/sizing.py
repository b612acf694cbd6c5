"""The cells and the reach of a reading that suit a survey, be it of a room or of a county."""

import math

import numpy as np
from scipy.spatial import cKDTree

from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.settings import LayerSettings

MOST_CELLS = 4000**2
_CELLS_ACROSS = 2000
_WIDEST = 25  # scales. Beyond it, the square of a Gaussian weight is too small for a float.
_LONGEST_REACH = 200  # cells


def choose_sizes(
    points: Floats, resolution: float | None, radius: float | None, scale: float | None
) -> tuple[Grid, float, float]:
    """Return the grid, radius and scale. Those not given are the layer's, or larger if need be."""
    for name, length in (("resolution", resolution), ("radius", radius), ("scale", scale)):
        if length is not None and not 1e-6 <= length <= 1e6:
            raise InputError(Place(f"--{name}"), f"{length:g} is not a length from 1e-6 to 1e6 m")
    layer = LayerSettings()
    low, high = (np.array([end(points[:, axis]) for axis in (0, 1)]) for end in (np.min, np.max))
    if max(-low.min(), high.max()) > 1e8:
        raise InputError(None, "a position is over 100,000 km from the origin. Is it in metres?")
    span = float((high - low).max())
    finest = resolution or _round_up(max(layer.resolution, span / _CELLS_ACROSS))
    if radius is None:
        spacing = min(_spacing(points[:, :2] - low, finest), span / 10)
        radius = _round_up(max(layer.radius, 2 * finest, spacing))
    resolution = resolution or min(max(finest, _round_up(radius / 10)), radius / 2)
    scale = scale or radius * layer.scale / layer.radius
    if not 1 <= radius / resolution <= _LONGEST_REACH:
        cause = f"{radius:g} m must be from 1 to {_LONGEST_REACH} cells of {resolution:g} m"
        raise InputError(Place("--radius"), cause)
    if radius > _WIDEST * scale:
        raise InputError(Place("--scale"), f"the radius, {radius:g} m, is over {_WIDEST} times it")
    grid = Grid.covering(
        np.floor((low - radius) / resolution) * resolution, high + radius, resolution
    )
    if (cells := math.prod(grid.shape)) > MOST_CELLS:
        cause = (
            f"{cells:.3g} cells of {resolution:g} m are more than the limit of {MOST_CELLS:,}. "
            "Raise --resolution and --radius."
        )
        raise InputError(None, cause)
    return grid, radius, scale


def _round_up(length: float) -> float:
    """Return the next of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(length))
    steps = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= length * (1 - 1e-9))


def _spacing(points: Floats, cell: float) -> float:
    """Return the median distance from a visited cell to the next, so that a halt counts once."""
    cells = np.rint(points / cell)
    width = cells[:, 0].max() + 1
    keys = np.sort(cells[:, 1] * width + cells[:, 0])
    visited = np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], width))
    if len(visited) < 2:
        return 0.0
    tree = cKDTree(visited, leafsize=64, balanced_tree=False, compact_nodes=False)
    distances, _ = tree.query(visited[:: len(visited) // 2000 + 1], k=2)
    return float(np.median(distances[:, 1])) * cell
