"""The path through a map's walls from each of some starts to each of some ends, all in cells.

A ray strides across free space, and goes from cell to cell near and in a wall. The quick kinds
take a step of each ray in turn, so that the processor need not wait for one step to know the next.
Those multiply by `scale`. From a start in a wall they leave out as much as the shortest way out
of it, up to `most` cells.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

_SPOKES = 48  # in each quarter of a fan
_RINGS = 160  # of a fan, out to its farthest point, unless those would be finer than two cells
_DX, _DY, _DONE, _LAST, _RAY = range(5)  # the columns of the rays that are under way
_COMPASS = tuple((math.cos(n * math.pi / 4), math.sin(n * math.pi / 4)) for n in range(8))

Strides = NDArray[np.uint8]


def strides_of(occupied: NDArray[np.bool_]) -> Strides:
    """Return how far a ray may go from each cell, or 0 in a wall.

    It has a free border of one cell, which stands for all that is off the map.
    """
    clear = ndimage.distance_transform_cdt(~np.pad(occupied, 1), metric="chessboard")
    return (clear - (clear > 1)).clip(max=255).astype(np.uint8)


@inlined
def _stride(strides: Strides, x: float, y: float) -> int:
    rows, columns = strides.shape
    row, column = min(max(int(y), 0), rows - 1), min(max(int(x), 0), columns - 1)
    return strides[np.uint32(row), np.uint32(column)]


@inlined
def _on_map(strides: Strides, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Return the distances along a ray between which it can be on the map."""
    rows, columns = strides.shape
    x0, x1, y0, y1 = -x / dx, (columns - x) / dx, -y / dy, (rows - y) / dy
    return max(min(x0, x1), min(y0, y1), 0.0), min(max(x0, x1), max(y0, y1))


@inlined
def _shortest_way_out(strides: Strides, x: float, y: float, most: float) -> float:
    """Return it with a margin, by which a round container is left all round from its middle."""
    done = 0.0
    while done < most:
        for dx, dy in _COMPASS:
            if _stride(strides, x + done * dx, y + done * dy):
                return 1.2 * done + 1
        done += 1
    return most


@inlined
def _launch(
    ray: Floats, strides: Strides, x: float, y: float, dx: float, dy: float, own: float
) -> None:
    length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    dx, dy, done = dx / length + 1e-12, dy / length + 1e-12, 0.5
    while done < own and not _stride(strides, x + done * dx, y + done * dy):
        done += 1
    first, last = _on_map(strides, x, y, dx, dy)
    ray[_DX], ray[_DY], ray[_DONE], ray[_LAST] = dx, dy, max(done, first), min(length, last)


@inlined
def _advance(
    rays: Floats, n: Any, kept: Any, strides: Strides, x: float, y: float
) -> tuple[bool, int]:
    """Step ray `n` into row `kept`. Return if it was in a wall, and the next row to fill."""
    dx, dy, done, last, name = (
        rays[n, _DX],
        rays[n, _DY],
        rays[n, _DONE],
        rays[n, _LAST],
        rays[n, _RAY],
    )
    stride = _stride(strides, x + done * dx, y + done * dy)
    after = done + max(stride, 1)
    rays[kept, _DX], rays[kept, _DY], rays[kept, _DONE] = dx, dy, after
    rays[kept, _LAST], rays[kept, _RAY] = last, name
    return (stride == 0) & (done < last), kept + (after < last)


@compiled
def by_rays(strides: Strides, starts: Floats, ends: Floats, most: float, scale: float) -> Floats:
    """Return the paths to within about a cell in each wall."""
    paths, rays = np.zeros((len(starts), len(ends))), np.empty((len(ends), _RAY + 1))
    for source in range(len(starts)):
        x, y, left, row = starts[source, 0], starts[source, 1], len(ends), paths[source]
        own = _shortest_way_out(strides, x, y, most)
        for n in range(left):
            _launch(rays[n], strides, x, y, ends[n, 0] - x, ends[n, 1] - y, own)
            rays[n, _RAY] = n
        while left:
            kept = 0
            for n in range(left):
                point = np.uint32(rays[n, _RAY])
                is_wall, kept = _advance(rays, np.uint32(n), np.uint32(kept), strides, x, y)
                row[point] += scale * is_wall
            left = kept
    return paths


@compiled
def by_fans(strides: Strides, starts: Floats, ends: Floats, most: float, scale: float) -> Floats:
    """Return rougher paths, from a fan of rays about each start.

    Spokes and rings are those of the taxicab metric, so that finding a point's takes no arctangent.
    """
    paths, rays = np.empty((len(starts), len(ends))), np.empty((4 * _SPOKES, _RAY + 1))
    xs, ys, entries = ends[:, 0].copy(), ends[:, 1].copy(), np.empty(len(ends), np.uint32)
    west, east, south, north = xs.min(), xs.max(), ys.min(), ys.max()
    for source in range(len(starts)):
        x, y, left = starts[source, 0], starts[source, 1], len(rays)
        reach = max(x - west, east - x) + max(y - south, north - y)
        own = _shortest_way_out(strides, x, y, most)
        per_cell = min(_RINGS / (reach + 1), 0.5)
        fan = np.zeros((int(reach * per_cell) + 3) * len(rays), np.uint16)
        for n in range(left):
            quarter, share = n // _SPOKES, (n % _SPOKES + 0.5) / _SPOKES
            dx, dy = (1 - share) * (1 - 2 * (quarter & 1)), share * (1 - (quarter & 2))
            _launch(rays[n], strides, x, y, reach * dx, reach * dy, own)
            rays[n, _RAY], rays[n, _DONE] = n, min(rays[n, _DONE], rays[n, _LAST])
        while left:
            kept = 0
            for n in range(left):
                out = max(rays[n, _DONE], 0.0) * (abs(rays[n, _DX]) + abs(rays[n, _DY]))
                entry = np.uint32(int(out * per_cell + 0.5) * len(rays) + int(rays[n, _RAY]))
                is_wall, kept = _advance(rays, np.uint32(n), np.uint32(kept), strides, x, y)
                fan[entry] += is_wall
            left = kept
        for first in range(len(rays), len(fan), len(rays)):
            inner, outer = fan[first - len(rays) : first], fan[first : first + len(rays)]
            for n in range(len(outer)):
                outer[n] += inner[n]
        for n in range(len(xs)):
            dx, dy = xs[n] - x, ys[n] - y
            out = abs(dx) + abs(dy) + 1e-9
            spoke = ((dx < 0) + 2 * (dy < 0)) * _SPOKES + np.int32(abs(dy) / out * _SPOKES)
            entries[n] = np.int32(out * per_cell) * len(rays) + spoke
        row = paths[source]
        for n in range(len(xs)):
            row[n] = scale * fan[entries[n]]
    return paths


@compiled
def exact(
    strides: Strides,
    starts: Floats,
    ends: Floats,
    most: float,
    pieces: NDArray[np.int32],
    scales: Floats,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """Return the paths through the occupied cells' squares, each times its piece's scale.

    With `weights` (starts, ends), also return their weighted sums by end and by piece.
    """
    paths = np.zeros((len(starts), len(ends)))
    sums = np.zeros((weights.shape[1], len(scales)))
    for source in range(len(starts)):
        x, y = starts[source, 0], starts[source, 1]
        own = 0.0 if _stride(strides, x, y) or not most else _shortest_way_out(strides, x, y, most)
        for point in range(len(ends)):
            dx, dy = ends[point, 0] - x, ends[point, 1] - y
            length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
            dx, dy = dx / length + 1e-12, dy / length + 1e-12
            done, last = _on_map(strides, x, y, dx, dy)
            done, last = max(done, own), min(last, length)
            while done < last:
                stride = _stride(strides, x + done * dx, y + done * dy)
                step = float(max(stride, 1))
                if step == 1:
                    across = abs((math.floor(x + done * dx) + (dx > 0) - x) / dx)
                    up = abs((math.floor(y + done * dy) + (dy > 0) - y) / dy)
                    step = max(min(across, up, last) - done, 0.0) + 1e-7
                if not stride:
                    piece = pieces[int(y + done * dy), int(x + done * dx)]
                    paths[source, point] += step * scales[piece]
                    if len(sums):
                        sums[point, piece] += weights[source, point] * step * scales[piece]
                done += step
    return paths, sums
