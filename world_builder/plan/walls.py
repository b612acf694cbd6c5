"""From wall pixels to few solids, with no gap between them.

Masks are indexed [row, column] as in the picture. A rectangle is its first row and column, and
those just past it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.meshes.pieces import ranges
from radiation_core.errors import InputError, Place
from world_builder.plan.edges import Labels, Mask
from world_builder.site.meshes import Triangles

MAX_RECTANGLES = 200_000
_BOXES_PER_WALL, _MOST_BOXES = 32, 2000  # Any more become a mesh.

Rectangles = NDArray[np.intp]  # (n, 4): top, left, bottom, right


def close_corners(walls: Labels) -> None:
    """Where two pixels touch only at a corner, through which a ray could pass, add a third.

    Args:
        walls: Zero where there is no wall. A new pixel takes the value of the one beside it.
    """
    mask = walls != 0
    differs = mask[:, 1:] != mask[:, :-1]
    crossed = differs[1:] & differs[:-1] & (mask[1:, 1:] != mask[:-1, 1:])
    rows, columns = _where(crossed)
    while len(rows):
        on_left = walls[rows, columns] != 0
        empty, full = columns + on_left, columns + ~on_left
        walls[rows, empty] = walls[rows, full]
        # Each new pixel may touch another at one of its upper corners.
        rows, columns = np.tile(rows - 1, 2), np.concatenate([empty - 1, empty])
        valid = (rows >= 0) & (columns >= 0) & (columns < walls.shape[1] - 1)
        rows, columns = rows[valid], columns[valid]
        a, b, c, d = (walls[rows + i, columns + j] != 0 for i in (0, 1) for j in (0, 1))
        still = (a == d) & (b == c) & (a != b)
        rows, columns = rows[still], columns[still]


def split(mask: Mask, place: Place) -> tuple[Rectangles, Rectangles]:
    """Cover a mask. Return the rectangles of its plain walls, and those of its intricate ones."""
    padded = np.pad(mask, ((0, 0), (1, 1)))
    rows, columns = _where(padded[:, 1:] != padded[:, :-1])
    order = np.lexsort((rows[::2], columns[1::2], columns[::2]))
    rows, left, right = rows[::2][order], columns[::2][order], columns[1::2][order]
    goes_on = (np.diff(rows) == 1) & (np.diff(left) == 0) & (np.diff(right) == 0)
    first = np.flatnonzero(np.concatenate([[True], ~goes_on]))
    if len(first) > MAX_RECTANGLES:
        cause = f"the walls make {len(first):,} rectangles, over the limit of {MAX_RECTANGLES:,}"
        raise InputError(place, f"{cause}. Clean the plan, or scale it down.")
    last = np.append(first[1:], len(rows)) - 1
    found = np.column_stack([rows[first], left[first], rows[last] + 1, right[first]])
    is_plain = np.ones(len(found), bool)
    if len(found) > _BOXES_PER_WALL:
        wall = cv2.connectedComponents(mask.view(np.uint8))[1][found[:, 0], found[:, 1]]
        is_plain = np.bincount(wall)[wall] <= _BOXES_PER_WALL
        is_plain &= is_plain.sum() <= _MOST_BOXES
    return found[is_plain], found[~is_plain]


def prism(rectangles: Rectangles, mask: Mask, scale: float, height: float) -> Triangles:
    """Return the closed surface of whole walls, with its origin at the mask's lower left corner.

    Each rectangle's lid takes in the corners of its neighbours, so no edge meets a vertex midway.
    """
    top, left, bottom, right = rectangles.T
    stride, padded = mask.shape[1] + 1, np.pad(mask, ((1, 1), (0, 0)))
    keys = [row * stride + column for row in (top, bottom) for column in (left, right)]
    points = np.unique(keys)
    top_left, top_right, low_left, low_right = np.searchsorted(points, keys)
    rows, columns = np.divmod(points, stride)
    upper_owner, upper = ranges(top_left, top_right - top_left)
    lower_owner, lower = ranges(low_left, low_right - low_left)
    lid = np.vstack(
        [
            np.column_stack([upper + 1, upper, low_left[upper_owner]]),
            np.column_stack([lower, lower + 1, top_right[lower_owner]]),
        ]
    )
    # The outline runs with the wall on its left.
    upper = upper[~padded[rows[upper], columns[upper]]]
    lower = lower[~padded[rows[lower] + 1, columns[lower]]]
    a = np.concatenate([upper + 1, top_left, lower, low_right])
    b = np.concatenate([upper, low_left, lower + 1, top_right])
    up = len(points)
    sides = [np.column_stack([a, b, b + up]), np.column_stack([a, b + up, a + up])]
    flat = np.column_stack([columns, mask.shape[0] - rows]) * scale
    vertices = np.column_stack([np.tile(flat, (2, 1)), np.repeat([0.0, height], up)])
    return Triangles(vertices, np.vstack([lid + up, lid[:, ::-1], *sides]))


def _where(mask: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """As `np.nonzero`, which is many times slower in two dimensions."""
    return np.divmod(np.flatnonzero(mask), max(mask.shape[1], 1))
