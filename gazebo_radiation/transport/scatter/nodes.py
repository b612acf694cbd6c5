"""The scatter at the nodes of a lattice, each gathered when it is first needed.

A node's value depends on nothing but the bank and its place, so neither the order of questions nor
the number of threads changes a result.
"""

import itertools
import math
import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.physics.collisions import energy_bin
from gazebo_radiation.physics.interactions import TOTAL
from gazebo_radiation.transport.scatter.bank_tally import OPEN
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.gather import Arrivals, Bank, Gathered, Gatherer, Guide
from radiation_core.transforms import Floats

UNIT = 0.05  #: In m. Every node lies on multiples of this.

_GUIDES = np.array([16, 16, 4])  # units between the places that have a guide
_CLEARANCE = 0.03  # m from solids. Nearer, a few collisions would rule a node's value.
_ARRIVALS = 256  # that a node keeps for directional detectors, at the least effort
_MOST_BYTES, _MOST_GUIDES = 100e6, 4096

Key = tuple[int, int, int, int]  #: A node's place in units, and its effort.


class Node(NamedTuple):
    """`sums` are those of the groups, the variance of sampling, and those of the sources."""

    sums: Floats
    arrivals: Arrivals | None


class Nodes:
    """Those for one bank, one response and one set of strengths. Threads may share it."""

    def __init__(self, problem: Problem, bank: Bank, worth: Floats, strengths: Floats) -> None:
        self._tracer, self._seed, matter = problem.tracer, problem.seed, problem.matter
        self._gatherer = Gatherer(bank, problem.tracer, matter, worth, strengths)
        mu = matter.channels[matter.medium_of[:-1], energy_bin(100.0)[0], TOTAL]
        self.hides = (mu > OPEN).astype(np.float64)
        self._nodes: dict[Key, Node | None] = {}
        self._bytes, self._lock = 0, threading.Lock()
        self._guide = lru_cache(_MOST_GUIDES)(self._new_guide)
        self.gathered = lru_cache(8)(self._gathered)

    def is_clear(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        return self._tracer.crossings(starts, ends, threads=1).weighted(self.hides) == 0

    def arrivals(self, key: Key) -> Arrivals:
        """Return a fair sample of the photons that reach a node, all of one score in a group."""
        (node,) = self.fetch([key], True)
        assert node is not None and node.arrivals is not None
        return node.arrivals

    def fetch(self, keys: list[Key], with_arrivals: bool) -> list[Node | None]:
        """Return the nodes, or None for those that lie in or right beside a solid."""
        with self._lock:
            nodes = {key: self._nodes[key] for key in keys if key in self._nodes}
        lacking = {k for k, n in nodes.items() if with_arrivals and n and n.arrivals is None}
        if missing := [key for key in keys if key not in nodes or key in lacking]:
            places, across = np.array(missing)[:, None, :3] * UNIT, _CLEARANCE * np.eye(3)
            is_clear = self.is_clear(
                (places - across).reshape(-1, 3), (places + across).reshape(-1, 3)
            )
            new: dict[Key, Node | None] = dict.fromkeys(missing)
            wanted = list(itertools.compress(missing, map(all, is_clear.reshape(-1, 3))))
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
        """Gather with the guides round a node that are in its sight, or else with its own."""
        point, (x, y, z) = np.array(key[:3]) * UNIT, key[:3] / _GUIDES
        across = itertools.product(
            *(sorted({math.floor(a), math.ceil(a)}) for a in (x, y)), [round(z)]
        )
        places = np.array(list(across)) * _GUIDES
        places = places[self.is_clear(np.tile(point, (len(places), 1)), places * UNIT)]
        guides = [self._guide(*place) for place in places.tolist() or [key[:3]]]
        return self._gatherer.gather(point, guides, key[3], self._seed_of(*key))

    def _new_guide(self, *place: int) -> Guide:
        return self._gatherer.guide(np.array(place) * UNIT, self._seed_of(*place))

    def _seed_of(self, *numbers: int) -> int:
        return hash((self._seed, *(2 * number for number in numbers))) % 2**63  # -1 hashes as -2.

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
