"""Settling the pixels that anti-aliasing and JPEG have blended.

A blend can look just like a third colour of the legend: navy lies between black and blue. So only
patches are trusted, and any other pixel is first tried as a blend of the patches near it.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place
from world_builder.plan.pictures import PlanImage

UNMATCHED = 255
Labels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_REACH = 3  # pixels, from a patch to its furthest blend
_JPEG_BLOCK = 16
_LONG_LINE = 20  # pixels
# Brightness, and two colour differences at a third of their size, since JPEG smears those.
_AS_JPEG_KEEPS = np.array([[0.299, 0.587, 0.114], [-0.056, -0.11, 0.167], [0.167, -0.14, -0.027]])


def settle(
    picture: PlanImage, palette: NDArray, nearest: Labels, errors: Labels, warnings: list[str]
) -> Labels:
    """Return the labels of a picture that has been laid over its background.

    Args:
        nearest: The colour that each pixel is like, or `UNMATCHED`.
        errors: Each pixel's distance from its nearest colour.
    """
    present = np.flatnonzero(np.bincount(nearest.ravel())[:UNMATCHED]).tolist()
    labels = np.full(nearest.shape, UNMATCHED, np.uint8)
    for index in present:
        labels[_patches(nearest == index, 3 if picture.is_lossy else 2)] = index
    if picture.is_lossy:
        # Compression adds noise only near an edge, and does not shift a whole area.
        is_near_an_edge = _grow((labels != 0) & (labels != UNMATCHED), _JPEG_BLOCK)
        _refuse(picture, (errors > 16) & ~is_near_an_edge | _patches(errors > 24, 7), errors)
    else:
        _refuse(picture, _patches(nearest == UNMATCHED, 7), errors)
    loose = labels == UNMATCHED
    blends = _Blends(picture, palette, loose)
    blends.offer(0, loose)  # The background shows through gaps too thin to be patches.
    for index in present:
        blends.offer(index, _grow(labels == index, _REACH))
    # What is left may be a thin line or a dot. A paler colour could be the edge of a stronger one.
    strongest_first = sorted(present, key=lambda i: -np.linalg.norm(palette[i] - palette[0]))
    for index in [] if picture.is_lossy else strongest_first:
        labels[loose] = blends.labels()
        if (thin := (labels == UNMATCHED) & (nearest == index)).any():
            blends.offer(index, _grow(thin, _REACH))
    labels[loose] = blends.labels()
    _refuse(picture, labels == UNMATCHED, errors)
    for index in filter(None, present):
        if picture.is_lossy:  # An island that holds no patch is noise.
            for row, column in np.argwhere(_islands(labels == index, ~loose)):
                around = labels[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
                labels[row, column] = np.bincount(around[around != index], minlength=1).argmax()
        else:  # A dot of a legend's colour is no edge of a patch that it does not touch.
            dots = _islands(labels == index, nearest == index) & (nearest != UNMATCHED)
            labels[dots] = nearest[dots]
    if not picture.is_lossy:
        warnings += _lost_lines(picture, (nearest != UNMATCHED) & (nearest != labels))
    return labels


class _Blends:
    """For each loose pixel, the best blend so far of two colours that lie near it."""

    def __init__(self, picture: PlanImage, palette: NDArray, loose: Mask) -> None:
        space = _AS_JPEG_KEEPS if picture.is_lossy else np.eye(3)
        self._loose, self._palette = loose, palette @ space.T
        self._pixels = (picture.pixels[loose] @ space.T).astype(np.float32)
        self._near: dict[int, Mask] = {}
        self._misfit = np.full(len(self._pixels), np.inf)
        self._best = np.zeros(len(self._pixels), np.uint8)
        self._allowed = 45.0 if picture.is_lossy else 20.0

    def offer(self, index: int, where: Mask) -> None:
        self._near[index] = near = where[self._loose] | self._near.get(index, False)
        for other, near_other in self._near.items():
            if len(which := np.flatnonzero(near & near_other)):
                self._try(min(index, other), max(index, other), which)

    def _try(self, first: int, second: int, which: NDArray[np.intp]) -> None:
        step = self._palette[second] - self._palette[first]
        offsets = self._pixels[which] - self._palette[first]
        share = np.clip(offsets @ step / max(step @ step, 1e-9), 0, 1)
        misfit = np.linalg.norm(offsets - share[:, None] * step, axis=1)
        better = misfit < self._misfit[which]
        self._misfit[which[better]] = misfit[better]
        # Half and half is not empty, or a line along the border of two pixels would vanish.
        self._best[which[better]] = np.where(share[better] > 0.49, second, first)

    def labels(self) -> Labels:
        is_junction = sum(near.astype(np.uint8) for near in self._near.values()) >= 3
        fits = self._misfit <= np.where(is_junction, 80.0, self._allowed)
        return np.where(fits, self._best, UNMATCHED).astype(np.uint8)


def _patches(mask: Mask, side: int) -> Mask:
    """Keep the pixels that lie in a full square."""
    square, edge = np.ones((side, side), np.uint8), {"borderValue": 0}
    corners = cv2.erode(mask.view(np.uint8), square, anchor=(0, 0), **edge)
    return cv2.dilate(corners, square, anchor=(side - 1, side - 1)).view(bool)


def _islands(mask: Mask, anchors: Mask) -> Mask:
    """Keep the regions that hold no anchor."""
    count, regions = cv2.connectedComponents(mask.view(np.uint8))
    is_free = np.arange(count) > 0
    is_free[regions[mask & anchors]] = False
    return is_free[regions] if is_free.any() else np.zeros_like(mask)


def _grow(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def _refuse(picture: PlanImage, wrong: Mask, errors: Labels) -> None:
    if not wrong.any():
        return
    # The middle of an area says more than its edge does.
    inner = _patches(wrong, 3)
    inner = cv2.erode(inner.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    worst = np.where(inner if inner.any() else wrong, errors.astype(np.int16), -1).argmax()
    row, column = np.unravel_index(worst, wrong.shape)
    advice = ", or save the plan as PNG: JPEG loses what is under 3 pixels wide"
    raise InputError(
        Place(str(picture.path)),
        f"the pixel at column {column}, row {row} has the colour "
        f"{hex_colour(picture.pixels[row, column])}, which matches nothing in the legend "
        f"({wrong.sum():,} pixels match nothing). Add it to the legend or to 'empty'"
        f"{advice if picture.is_lossy else ''}.",
    )


def _lost_lines(picture: PlanImage, changed: Mask) -> list[str]:
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(changed.view(np.uint8))
    long = np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= _LONG_LINE) + 1
    if not len(long):
        return []
    row, column = np.argwhere(parts == long[0])[0]
    return [
        f"{picture.path}: the line of {hex_colour(picture.pixels[row, column])} from column "
        f"{column}, row {row} was taken for a blurred edge. If it is meant, draw it 2 pixels wide."
    ]


def hex_colour(levels: Iterable[int]) -> str:
    return "#" + "".join(f"{level:02x}" for level in levels)
