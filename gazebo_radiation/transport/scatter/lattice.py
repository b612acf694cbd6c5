"""The scatter anywhere, from its values at the nodes of a lattice.

A point takes the corners of its square that it can see, in the nearest level, so nothing leaks
through a wall. Squares are halved where their corners disagree, and nodes are gathered with more
rays where their noise matters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import View
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.transport.scatter.bank_tally import GROUPS
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.gather import Bank
from gazebo_radiation.transport.scatter.nodes import UNIT, Key, Node, Nodes
from radiation_core.transforms import Floats

_FINEST, _USUAL, _COARSEST = 2, 8, 1024  # units between nodes
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_AROUND = 0.8 * np.array([(1, 0, 0), (0, 1, 0), (0.7, 0.7, 0), (0.7, -0.7, 0)])  # m
_SPREAD = 0.3  # of the corners' standard deviation: the error that interpolation is taken to have


class Interpolated(NamedTuple):
    """Values by source, with their sum's variance. With no node in sight, both are zero.

    Attributes:
        nearest: The key of the node that counts most for each point.
    """

    values: Floats
    variance: Floats
    nearest: NDArray[np.int64]


class _Pass(NamedTuple):
    """One try at some points. Its three variances are those that different steps would lower."""

    values: Floats
    statistical: Floats
    sampling: Floats
    interpolation: Floats
    nearest: NDArray[np.int64]
    is_found: NDArray[np.bool_]


class Care(NamedTuple):
    """How much work a value gets.

    Attributes:
        tolerance: It is refined until two errors are within this share of the total.
        effort: The most that a node is gathered with. A directional detector gets one more.
        coarseness: Among solids, squares start at the finest side doubled so many times. From 2 on,
            they start larger everywhere.
    """

    tolerance: float
    effort: int
    coarseness: int


class Lattice:
    """The nodes for one bank, one response and one set of strengths. Threads may share it."""

    def __init__(self, problem: Problem, bank: Bank, worth: Floats, strengths: Floats) -> None:
        from scipy.spatial import KDTree  # It takes long to load, and most commands do without.

        self.nodes = Nodes(problem, bank, worth, strengths)
        self._tracer, self._count = problem.tracer, len(strengths)
        self._sources = KDTree(problem.frames[:, :3, 3])

    def at(self, poses: Floats, views: Sequence[View], others: Floats, care: Care) -> Interpolated:
        """Return the scatter at poses where the field has `others` besides."""
        tolerance, effort, coarseness = care
        count, points = len(poses), np.ascontiguousarray(poses[:, :3, 3])
        distances = np.maximum(self._sources.query(points)[0], 0.3)
        spacings = np.clip(2 ** np.floor(np.log2(distances / UNIT / 4)), _USUAL, _COARSEST)
        spacings, efforts = spacings.astype(np.int64), np.zeros(count, np.int64)
        if coarseness > 1:
            spacings *= 2
        else:
            spacings[self._is_crowded(points)] = _FINEST << coarseness
        is_aimed = np.array([view.sensitivity is not None for view in views])
        most = np.minimum(np.where(spacings < _USUAL, min(effort, 1), effort) + is_aimed, 2)
        found = Interpolated(
            np.zeros((count, self._count)), np.zeros(count), np.zeros((count, 4), np.int64)
        )
        rows = np.arange(count)
        while len(rows):
            own = poses[rows], [views[row] for row in rows.tolist()], distances[rows]
            tried = self._interpolate(*own, spacings[rows], efforts[rows])
            done, is_found = rows[tried.is_found], tried.is_found
            found.values[done], found.nearest[done] = (
                tried.values[is_found],
                tried.nearest[is_found],
            )
            found.variance[done] = (tried.statistical + tried.interpolation)[is_found]
            allowed = (tolerance / 2 * (others[rows] + tried.values.sum(axis=1))) ** 2
            is_over = (tried.statistical + tried.interpolation > allowed) | ~is_found
            is_rough = is_over & (spacings[rows] > _FINEST)
            is_rough &= (
                tried.interpolation >= np.maximum(0.3 * allowed, tried.statistical) * is_found
            )
            is_noisy = is_over & ~is_rough & is_found & (efforts[rows] < most[rows])
            is_noisy &= tried.sampling > 0.35 * tried.statistical
            # Fine nodes are many, and lie where the field is steep, so they get no more than 1.
            is_rough &= (efforts[rows] < 2) | (tried.interpolation >= 3 * tried.statistical)
            spacings[rows[is_rough]] //= 2
            fine = rows[spacings[rows] < _USUAL]
            most[fine] = np.minimum(most[fine], 1 + is_aimed[fine])
            efforts[fine] = np.minimum(efforts[fine], most[fine])
            efforts[rows[is_noisy]] += 1
            rows = rows[is_rough | is_noisy]
        return found

    def _is_crowded(self, points: Floats) -> NDArray[np.bool_]:
        """Tell which points lie between solids, where scatter comes in beams through the gaps."""
        starts, ends = (points[:, None] + sign * _AROUND for sign in (-1, 1))
        found = self._tracer.crossings(starts.reshape(-1, 3), ends.reshape(-1, 3), threads=1)
        rows = np.repeat(np.arange(len(found)) // len(_AROUND), np.diff(found.offsets))
        pairs = np.unique(
            (rows * len(self._tracer) + found.solid)[self.nodes.hides[found.solid] > 0]
        )
        return np.bincount(pairs // max(len(self._tracer), 1), minlength=len(points)) > 1

    def _interpolate(
        self,
        poses: Floats,
        views: list[View],
        distances: Floats,
        spacings: Indices,
        efforts: Indices,
    ) -> _Pass:
        count, points = len(poses), poses[:, :3, 3]
        within = points[:, None, :2] / UNIT / spacings[:, None, None]
        lowest = np.floor(within)
        weights = np.prod(1 - np.abs(within - lowest - _CORNERS), axis=2)
        row, corner = np.nonzero(weights > 0.02)
        across = (lowest[row, 0] + _CORNERS[corner]) * spacings[row, None]
        units = np.column_stack([across, np.round(points[row, 2] / UNIT)]).astype(np.int64)
        in_sight = self.nodes.is_clear(points[row], UNIT * units.astype(np.float64))
        row, corner, units = row[in_sight], corner[in_sight], units[in_sight]
        keys = np.column_stack([units, efforts[row]])
        sums, is_open = self._sums(keys, row, poses, views)

        shares = np.zeros((count, 4))
        shares[row, corner] = weights[row, corner] * is_open
        is_found = shares.sum(axis=1) > 0
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
        corners, places = np.zeros((count, 4, sums.shape[1])), np.zeros((count, 4, 4), np.int64)
        corners[row, corner], places[row, corner] = sums, keys
        mixed = (shares[:, None] @ corners)[:, 0]
        value, apart = (
            mixed[:, :GROUPS].sum(axis=1),
            corners[..., :GROUPS] - mixed[:, None, :GROUPS],
        )
        chance = GROUPS * apart.var(axis=2, ddof=1)  # So much of a difference is only noise.
        spread = (shares * (apart.sum(axis=2) ** 2 - 2 * chance)).sum(axis=1)
        # Where corners are hidden, the rest are off to one side, and the slope between is unknown.
        offsets = (shares[:, None] @ places[..., :3])[:, 0] * UNIT - points
        lopsided = (offsets**2).sum(axis=1) * (value / (2 * distances)) ** 2
        return _Pass(
            mixed[:, GROUPS + 1 :],
            GROUPS * mixed[:, :GROUPS].var(axis=1, ddof=1),
            (shares**2 * corners[..., GROUPS]).sum(axis=1),
            (_SPREAD**2 * np.maximum(spread, 0) + lopsided) * is_found,
            places[np.arange(count), shares.argmax(axis=1)],
            is_found,
        )

    def _sums(
        self, keys: NDArray[np.int64], rows: Indices, poses: Floats, views: list[View]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the `sums` of each key's node for the view in its row, and if the node exists."""
        numbers: dict[Key, int] = {}
        listed: list[Key] = list(zip(*keys.T.tolist(), strict=True))
        which = np.array([numbers.setdefault(key, len(numbers)) for key in listed], np.intp)
        aimed = [view.sensitivity is not None for view in views]
        nodes = self.nodes.fetch(list(numbers), any(aimed))
        table = np.zeros((len(nodes), GROUPS + 1 + self._count))
        for number, node in enumerate(nodes):
            if node:
                table[number] = node.sums
        sums, known = table[which], {}
        for n in np.flatnonzero(np.array(aimed)[rows]).tolist():
            view, turn = views[rows[n]], poses[rows[n], :3, :3]
            if node := nodes[which[n]]:
                if (question := (which[n], view, turn.tobytes())) not in known:
                    known[question] = _as_seen(node, view, turn)
                sums[n] = known[question]
        return sums, np.array([node is not None for node in nodes], bool)[which]


def _as_seen(node: Node, view: View, turn: Floats) -> Floats:
    """Return a node's sums for a directional detector."""
    assert node.arrivals is not None and view.sensitivity is not None
    arrivals, whole = node.arrivals, node.sums[:GROUPS].sum()
    if not whole:
        return node.sums
    scores = arrivals["score"] * view.sensitivity(arrivals["towards"] @ turn)
    share = scores.sum() / whole
    groups = np.bincount(arrivals["group"], scores, GROUPS)
    sampling = max(scores @ scores * (1 - share), node.sums[GROUPS] * share)
    owners = np.bincount(arrivals["owner"], scores, len(node.sums) - GROUPS - 1)
    return np.concatenate([groups, [sampling], owners])
