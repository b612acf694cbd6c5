"""The marks on a plan, each of which stands for one stack or one source."""

from typing import NamedTuple

import cv2
import numpy as np

from radiation_core.errors import InputError, Place
from world_builder.plan.edges import Labels

MAX_MARKS = 50_000


class PlanMark(NamedTuple):
    """A mark's centre of area, the sides of the box round it in pixels, and its colour's index."""

    column: float
    row: float
    width: int
    height: int
    label: int

    def __str__(self) -> str:
        return f"the mark at column {int(self.column)}, row {int(self.row)}"


def find_marks(labels: Labels, label: int, each_pixel: bool, place: Place) -> list[PlanMark]:
    """Return a colour's regions, whose pixels touch at least at corners, or its single pixels.

    `cv2.connectedComponentsWithStats` would measure the empty pixels too, which are most.
    """
    mask = (labels == label).view(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    mask = mask[top : top + height, left : left + width]
    count, regions = (
        (cv2.countNonZero(mask) + 1, mask) if each_pixel else cv2.connectedComponents(mask)
    )
    if count - 1 > MAX_MARKS:
        raise InputError(place, f"{count - 1:,} marks are more than the limit of {MAX_MARKS:,}")
    rows, columns = np.divmod(np.flatnonzero(mask.view(bool)), width)
    owners = np.arange(len(rows)) if each_pixel else regions[rows, columns] - 1
    order, areas = np.argsort(owners, kind="stable"), np.bincount(owners)
    points, starts = np.column_stack([columns, rows])[order], np.cumsum(areas) - areas
    centres = np.add.reduceat(points, starts) / areas[:, None] + [left + 0.5, top + 0.5]
    sides = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts) + 1
    return [
        PlanMark(column, row, wide, high, label)
        for (column, row), (wide, high) in zip(centres.tolist(), sides.tolist(), strict=True)
    ]


def in_reading_order(marks: list[PlanMark]) -> list[PlanMark]:
    """Sort by lines and then by columns. Marks that are roughly level are on one line."""
    lines: list[list[PlanMark]] = []
    for mark in sorted(marks, key=lambda mark: mark.row):
        if not lines or mark.row - lines[-1][0].row > lines[-1][0].height / 2:
            lines.append([])
        lines[-1].append(mark)
    return [mark for line in lines for mark in sorted(line)]
