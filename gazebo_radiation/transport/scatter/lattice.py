"""The scatter anywhere, from its values at the nodes of a lattice.

A node is gathered when it is first needed. Its value depends on nothing but the bank and its place,
so neither the order of questions nor the number of threads changes a result. A point takes the
corners of its cell that it can see, so nothing leaks through a wall. Cells are halved where their
corners disagree, and nodes are gathered with more rays where their noise matters.
"""

import itertools
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import View
from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.physics.collisions import energy_bin
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.interactions import TOTAL
from gazebo_radiation.transport.scatter.bank_tally import GROUPS, OPEN
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.gather import Arrivals, Bank, Gathered, gather
from radiation_core.transforms import Floats

_UNIT = 0.05  # m: every node lies on multiples of this
_FINEST, _USUAL, _COARSEST = 2, 8, 1024  # units between nodes. Upwards it is at most 2.
_CLEARANCE = 0.03  # m from solids. Nearer, a few collisions would rule a node's value.
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_ARRIVALS = 256  # that a node keeps for directional detectors, at the least effort
_MOST_BYTES = 150e6
_SPREAD = 0.2  # of the corners' standard deviation: the error that interpolation is taken to have

Key = tuple[int, int, int, int]  #: A node's place in units, and its effort.


class Node(NamedTuple):
    """`sums` are those of the groups, the variance of sampling, and those of the sources."""

    sums: Floats
    arrivals: Arrivals | None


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


class Lattice:
    """The nodes for one bank, one response and one set of strengths. Threads may share it."""

    def __init__(self, problem: Problem, bank: Bank, worth: Floats, strengths: Floats) -> None:
        from scipy.spatial import KDTree  # It takes long to load, and most commands do without.

        self._problem, self._bank, self._worth, self._strengths = problem, bank, worth, strengths
        self._sources = KDTree(problem.frames[:, :3, 3])
        mu = problem.matter.channels[problem.matter.medium_of[:-1], energy_bin(100.0)[0], TOTAL]
        self._hides = (mu > OPEN).astype(np.float64)
        self._nodes: dict[Key, Node | None] = {}
        self._bytes, self._lock = 0, threading.Lock()
        self.gathered = lru_cache(8)(self._gathered)

    def at(
        self, poses: Floats, views: Sequence[View], others: Floats, tolerance: float, effort: int
    ) -> Interpolated:
        """Refine until two errors are within a share of the total, or the limits are reached."""
        count, points = len(poses), np.ascontiguousarray(poses[:, :3, 3])
        distances = np.maximum(self._sources.query(points)[0], 0.3)
        spacings = np.clip(2 ** np.floor(np.log2(distances / _UNIT / 4)), _USUAL, _COARSEST)
        spacings, efforts = spacings.astype(np.int64), np.zeros(count, np.int64)
        is_aimed = np.array([view.sensitivity is not None for view in views])
        most = np.minimum(effort + is_aimed, 2)
        found = Interpolated(
            np.zeros((count, len(self._strengths))), np.zeros(count), np.zeros((count, 4), np.int64)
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

    def arrivals(self, key: Key) -> Arrivals:
        """Return a fair sample of the photons that reach a node, all of one score in a group."""
        (node,) = self._fetch([key], True)
        assert node is not None and node.arrivals is not None
        return node.arrivals

    def _interpolate(
        self,
        poses: Floats,
        views: list[View],
        distances: Floats,
        spacings: Indices,
        efforts: Indices,
    ) -> _Pass:
        count, points = len(poses), poses[:, :3, 3]
        steps = np.column_stack([spacings, spacings, np.minimum(spacings // 2, 2)])[:, None]
        within = (points / _UNIT)[:, None] / steps
        lowest = np.floor(within)
        weights = np.prod(1 - np.abs(within - lowest - _CORNERS), axis=2)
        row, corner = np.nonzero(weights > 0.005)
        units = ((lowest[:, 0][row] + _CORNERS[corner]) * steps[row, 0]).astype(np.int64)
        in_sight = self._is_clear(points[row], units * _UNIT)
        row, corner, units = row[in_sight], corner[in_sight], units[in_sight]
        keys = np.column_stack([units, efforts[row]])
        sums, is_open = self._sums(keys, row, poses, views)

        shares = np.zeros((count, 8))
        shares[row, corner] = weights[row, corner] * is_open
        is_found = shares.any(axis=1)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
        corners, places = np.zeros((count, 8, sums.shape[1])), np.zeros((count, 8, 4), np.int64)
        corners[row, corner], places[row, corner] = sums, keys
        mixed = (shares[:, None] @ corners)[:, 0]
        value, apart = (
            mixed[:, :GROUPS].sum(axis=1),
            corners[..., :GROUPS] - mixed[:, None, :GROUPS],
        )
        chance = GROUPS * apart.var(axis=2, ddof=1)  # So much of a difference is only noise.
        spread = (shares * (apart.sum(axis=2) ** 2 - 2 * chance)).sum(axis=1)
        # Where corners are hidden, the rest are off to one side, and the slope between is unknown.
        offsets = (shares[:, None] @ places[..., :3])[:, 0] * _UNIT - points
        lopsided = (offsets**2).sum(axis=1) * (value / (2 * distances)) ** 2
        return _Pass(
            mixed[:, GROUPS + 1 :],
            GROUPS * mixed[:, :GROUPS].var(axis=1, ddof=1),
            (shares**2 * corners[..., GROUPS]).sum(axis=1),
            (_SPREAD**2 * np.maximum(spread, 0) + lopsided) * is_found,
            places[np.arange(count), shares.argmax(axis=1)],
            is_found,
        )

    def _is_clear(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        found = self._problem.tracer.crossings(starts, ends, threads=1)
        return found.weighted(self._hides) == 0

    def _sums(
        self, keys: NDArray[np.int64], rows: Indices, poses: Floats, views: list[View]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the `sums` of each key's node for the view in its row, and if the node exists."""
        numbers: dict[Key, int] = {}
        listed: list[Key] = list(zip(*keys.T.tolist(), strict=True))
        which = np.array([numbers.setdefault(key, len(numbers)) for key in listed], np.intp)
        aimed = [view.sensitivity is not None for view in views]
        nodes = self._fetch(list(numbers), any(aimed))
        table = np.zeros((len(nodes), GROUPS + 1 + len(self._strengths)))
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

    def _fetch(self, keys: list[Key], with_arrivals: bool) -> list[Node | None]:
        """Return the nodes, or None for those that lie in or right beside a solid."""
        with self._lock:
            nodes = {key: self._nodes[key] for key in keys if key in self._nodes}
        lacking = {k for k, n in nodes.items() if with_arrivals and n and n.arrivals is None}
        if missing := [key for key in keys if key not in nodes or key in lacking]:
            places, across = np.array(missing)[:, None, :3] * _UNIT, _CLEARANCE * np.eye(3)
            is_clear = self._is_clear(
                (places - across).reshape(-1, 3), (places + across).reshape(-1, 3)
            )
            new: dict[Key, Node | None] = dict.fromkeys(missing)
            wanted = list(itertools.compress(missing, is_clear.reshape(-1, 3).all(axis=1)))
            parts = map_chunks(
                lambda part: self._node(wanted[part.start], with_arrivals), len(wanted), 1
            )
            new.update(zip(wanted, parts, strict=True))
            self._store(new)
            nodes |= new
        return [nodes[key] for key in keys]

    def _store(self, nodes: dict[Key, Node | None]) -> None:
        with self._lock:
            for key, node in nodes.items():
                self._bytes += _size(node) - (
                    _size(self._nodes.pop(key)) if key in self._nodes else 0
                )
                self._nodes[key] = node
            if self._bytes > _MOST_BYTES:
                for key in list(itertools.islice(self._nodes, len(self._nodes) // 4 + 1)):
                    self._bytes -= _size(self._nodes.pop(key))

    def _gathered(self, key: Key) -> Gathered:
        problem, point = self._problem, np.array(key[:3]) * _UNIT
        given = problem.tracer, problem.matter, self._worth, self._strengths, point, key[3]
        return gather(
            self._bank, *given, hash((problem.seed, *(2 * k + 1001 for k in key))) % 2**63
        )

    def _node(self, key: Key, with_arrivals: bool) -> Node:
        found = self._gathered(key)
        sums = np.concatenate([found.groups, [found.sampling], found.owners])
        return Node(sums, _resampled(found, _ARRIVALS * 4 ** key[3]) if with_arrivals else None)


def _size(node: Node | None) -> int:
    return 400 + sum(each.nbytes for each in node or () if each is not None)


def _resampled(found: Gathered, count: int) -> Arrivals:
    """Draw arrivals at even steps of their summed score, by group and then by direction."""
    arrivals = found.arrivals
    if len(arrivals) <= count:
        return arrivals.copy()
    octants = (arrivals["towards"] > 0) @ [1, 2, 4]
    order = np.argsort(8 * arrivals["group"].astype(np.int16) + octants, kind="stable")
    sums = np.cumsum(arrivals["score"][order])
    drawn = arrivals[order[np.searchsorted(sums, (np.arange(count) + 0.5) / count * sums[-1])]]
    drawn["score"] = sums[-1] / count
    return drawn


def _as_seen(node: Node, view: View, turn: Floats) -> Floats:
    """Return a node's sums for a directional detector. The sources keep their proportions."""
    assert node.arrivals is not None and view.sensitivity is not None
    arrivals, whole = node.arrivals, node.sums[:GROUPS].sum()
    if not whole:
        return node.sums
    scores = arrivals["score"] * view.sensitivity(arrivals["towards"] @ turn)
    share = scores.sum() / whole
    groups = np.bincount(arrivals["group"], scores, GROUPS)
    sampling = max(scores @ scores * (1 - share), node.sums[GROUPS] * share)
    return np.concatenate([groups, [sampling], node.sums[GROUPS + 1 :] * share])
