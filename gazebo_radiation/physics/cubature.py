"""Summing lines, surfaces and sparse volumes to a tolerance.

A source is a cloud of points of equal strength, sorted into a tree of cells that each hold four.
A cell is sampled at one point from each quarter, and the spread of the four estimates its error.
Cells are split where that error is large, which finds shadows, skins and whatever is near.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import Floats

LEVELS = 9
POINTS = 4**LEVELS
_MOST_CELLS = 20_000  # for one detector position
_ROUNDS = 4
_MARGIN = 0.6  # of the allowed variance, so that new samples seldom exceed it
_CHOICES = np.random.default_rng(0).random(4099)  # which point stands for a quarter

Indices = NDArray[np.intp]
# From sources (m,), points in their own frames (m, 3) and detectors (m,) to the values that the
# whole sources would give from there, and the parts of those that are in doubt.
Integrand = Callable[[Indices, Floats, Indices], tuple[Floats, Floats]]


class SourcePoints:
    """`POINTS` points of equal strength.

    Attributes:
        fill: The share of their shape's bounding box that they fill.
    """

    def __init__(self, points: Floats, fill: float = 0.0) -> None:
        self.points, self.fill = points, fill

    @cached_property
    def tree(self) -> Floats:
        """The points, in an order in which every cell of the tree is one run."""
        points = self.points
        for split in range(2 * LEVELS):
            groups = points.reshape(2**split, -1, 3)
            axes = groups[:, :: max(1, groups.shape[1] // 64)].var(axis=1).argmax(axis=1)
            keys = np.take_along_axis(groups, axes[:, None, None], axis=2)[:, :, 0]
            order = np.argpartition(keys, keys.shape[1] // 2, axis=1)
            points = points[(order + np.arange(0, POINTS, keys.shape[1])[:, None]).ravel()]
        return points


class CubatureCells(NamedTuple):
    """Rows of cells. `value` and `doubt` are their shares of the sum, at four `points` each."""

    detector: Indices
    source: Indices
    level: Indices
    number: Indices
    value: Floats
    doubt: Floats
    error: Floats  # the variance, over the square of the source's tolerance
    is_near: NDArray[np.bool_]
    points: Floats


class Cubature:
    """The extended sources of one scene, each with a cloud and a relative tolerance."""

    def __init__(self, clouds: Sequence[SourcePoints], tolerances: Sequence[float]) -> None:
        distinct = list(dict.fromkeys(clouds))
        self._trees = [cloud.tree for cloud in distinct]
        self._cloud_of = np.array([distinct.index(cloud) for cloud in clouds], dtype=np.intp)
        self._tolerances = np.array(tolerances)
        self._first_level = 3 if len(clouds) <= 16 else 2
        self.first_rays = len(clouds) * 4 ** (self._first_level + 1)

    def cells(
        self, integrand: Integrand, places: Floats, others: Floats
    ) -> tuple[CubatureCells, NDArray[np.bool_]]:
        """Split cells until twice the standard error of each detector's sum is within tolerance.

        Args:
            places: (detectors, sources, 3): where each detector is in each source's frame.
            others: What else each detector receives. The tolerance is on the total.

        Returns:
            The final cells, and for each detector whether the tolerance was missed.
        """
        first = np.indices((len(places), len(self._cloud_of), 4**self._first_level)).reshape(3, -1)
        levels = np.full(first.shape[1], self._first_level)
        cells = self._sample(integrand, places, 0, first[0], first[1], levels, first[2])
        rough = np.ones(len(places), bool)
        for draw in range(_ROUNDS):
            refined = self._refine(integrand, places, others, cells, rough, draw)
            if refined is cells:
                break
            # Cells whose samples came out low were the ones left whole, so that sum is too low.
            # New samples in the same cells have no such bias.
            again = np.isin(refined.detector, refined.detector[refined.level > self._first_level])
            again &= rough[refined.detector]
            where = (column[again] for column in refined[:4])
            cells = _joined(refined, ~again, self._sample(integrand, places, draw + 1, *where))
            rough = _variance(cells, len(places)) > _allowed(cells, others)
        return cells, _variance(cells, len(places)) > _allowed(cells, others)

    def _refine(
        self,
        integrand: Integrand,
        places: Floats,
        others: Floats,
        cells: CubatureCells,
        wanted: NDArray[np.bool_],
        draw: int,
    ) -> CubatureCells:
        while True:
            aim = _MARGIN * _allowed(cells, others)
            used = np.bincount(cells.detector, minlength=len(places))
            rough = (_variance(cells, len(places)) > aim)[cells.detector]
            rough &= cells.error > (aim / used)[cells.detector]
            split = (rough | cells.is_near) & (cells.level < LEVELS - 1)
            split &= (wanted & (used < _MOST_CELLS + self.first_rays // 4))[cells.detector]
            if not split.any():
                return cells
            detector, source, level, number = (np.repeat(column[split], 4) for column in cells[:4])
            number = 4 * number + np.arange(len(number)) % 4
            new = self._sample(integrand, places, draw, detector, source, level + 1, number)
            cells = _joined(cells, ~split, new)

    def _sample(
        self,
        integrand: Integrand,
        places: Floats,
        draw: int,
        detector: Indices,
        source: Indices,
        level: Indices,
        number: Indices,
    ) -> CubatureCells:
        quarters, size = 4 * number[:, None] + np.arange(4), (POINTS >> 2 * level + 2)[:, None]
        choice = _CHOICES[(quarters + 977 * level[:, None] + 311 * draw) % len(_CHOICES)]
        chosen = quarters * size + (choice * size).astype(np.intp)
        points = np.empty((*chosen.shape, 3))
        for index, tree in enumerate(self._trees):
            rows = self._cloud_of[source] == index
            points[rows] = tree[chosen[rows]]
        values, doubts = integrand(
            np.repeat(source, 4), points.reshape(-1, 3), np.repeat(detector, 4)
        )
        weight = 0.25**level
        values, doubts = values.reshape(-1, 4) * weight[:, None], doubts.reshape(-1, 4)
        error = values.var(axis=1, ddof=1) / 4 / self._tolerances[source] ** 2
        # Four samples can all miss the peak under a detector that is within the cell's own reach.
        centre = points.mean(axis=1)
        reach = ((points - centre[:, None]) ** 2).sum(axis=2).max(axis=1)
        is_near = ((places[detector, source] - centre) ** 2).sum(axis=1) < 9 * reach
        shares = values.mean(axis=1), doubts.mean(axis=1) * weight
        return CubatureCells(detector, source, level, number, *shares, error, is_near, points)


def _variance(cells: CubatureCells, count: int) -> Floats:
    return np.asarray(np.bincount(cells.detector, cells.error, count), dtype=np.float64)


def _allowed(cells: CubatureCells, others: Floats) -> Floats:
    return (others + np.bincount(cells.detector, cells.value, len(others))) ** 2 / 4


def _joined(old: CubatureCells, kept: NDArray[np.bool_], new: CubatureCells) -> CubatureCells:
    return CubatureCells._make(np.concatenate([a[kept], b]) for a, b in zip(old, new, strict=True))
