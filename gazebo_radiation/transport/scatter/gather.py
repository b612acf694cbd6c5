"""The scatter at one point, from a sample of a world's stored collisions.

The tree is cut into clusters that each look small from the point. A few rays to each tell which
are in sight, and that guide serves all points nearby. A fresh sample, drawn mostly from the
clusters in sight, then gives an estimate with no bias.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.primitives import dot, minus
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.collisions import Random, energy_bin, look_up, uniform
from gazebo_radiation.physics.interactions import TOTAL
from gazebo_radiation.transport.scatter.bank_tally import GROUPS, UNIT, Sites
from gazebo_radiation.transport.scatter.clusters import Clusters
from gazebo_radiation.transport.scatter.next_event import next_event
from gazebo_radiation.transport.scatter.walk import Matter, traced
from radiation_core.compiled import compiled
from radiation_core.transforms import Floats

ARRIVAL = np.dtype(
    [
        ("towards", np.float32, 3),  # the unit vector to where it came from
        ("row", np.int16),  # of `ENERGIES`
        ("is_line", np.int8),
        ("group", np.int8),
        ("owner", np.int32),
        ("score", np.float64),
    ]
)
Arrivals = NDArray[np.void]

_GUIDE_RAYS = 3  # for each cluster, on average
_RAYS = 2500  # in the sample, at the least effort
_ANGLE = 0.8  # the most that a cluster's diagonal may be, over its distance
_BLUR = 0.5  # m: nearer than this, a collision in the air counts by the mean of 1/r² in that ball
_BLIND = 0.3  # the share of the sample that goes to clusters whether they seem in sight or not


class Bank(NamedTuple):
    """The collisions of a world's photons, which lie at `corner` plus their positions."""

    sites: Sites
    clusters: Clusters
    corner: Floats


class Gathered(NamedTuple):
    """The scatter at a point.

    Attributes:
        groups: Its parts from each group of histories.
        owners: Its parts from each source.
        sampling: The part of its variance that a larger sample would remove.
        arrivals: The photons of the sample.
    """

    groups: Floats
    owners: Floats
    sampling: float
    arrivals: Arrivals


class Guide(NamedTuple):
    """For each cluster seen from a point: its first site, and its part over that with no shield."""

    firsts: NDArray[np.int32]
    shares: NDArray[np.float32]


class Gatherer:
    """Gathers from one bank, for one response and one set of strengths."""

    def __init__(
        self, bank: Bank, tracer: Tracer, matter: Matter, worth: Floats, strengths: Floats
    ) -> None:
        self._bank, self._tracer, self._tables = bank, tracer, (tuple(matter), worth, strengths)

    def guide(self, point: Floats, seed: int) -> Guide:
        firsts, counts, bare = _cut(self._bank.clusters, point - self._bank.corner)
        roots = np.sqrt(bare)
        rays = np.clip(_GUIDE_RAYS * len(roots) * roots / (roots.sum() or 1), 1, counts)
        guesses = self._sample(point, firsts, counts, rays, seed)[0]
        return Guide(firsts.astype(np.int32), (guesses / bare).astype(np.float32))

    def gather(self, point: Floats, guides: Sequence[Guide], effort: int, seed: int) -> Gathered:
        """Each step of `effort` takes four times the rays."""
        firsts, counts, bare = _cut(self._bank.clusters, point - self._bank.corner)
        middles, guesses = (firsts + counts / 2).astype(np.int32), np.zeros(len(bare))
        for guide in guides:
            guesses += bare * guide.shares[np.searchsorted(guide.firsts, middles, "right") - 1]
        rays = _share_out(guesses, bare, counts, effort)
        return Gathered(*self._sample(point, firsts, counts, rays, seed)[1:])

    def _sample(
        self, point: Floats, firsts: Any, counts: Floats, rays: Floats, seed: int
    ) -> tuple[Any, ...]:
        (sites, _, corner), random = self._bank, np.array([seed], np.uint64)
        drawn, starts, ends = _draw(sites, firsts, counts, rays, corner, point, random)
        rows = traced(self._tracer, starts, ends)
        return _score(drawn, rows, counts, rays, sites, point - corner, *self._tables, random)


@compiled
def _cut(tree: Clusters, point: Floats) -> tuple[Any, Any, Floats]:
    """Return each cluster's first site, its number of sites, and its worth with no shielding."""
    size = min(len(tree), 20_000)
    firsts, counts, bare = np.empty(size, np.int64), np.empty(size), np.empty(size)
    stack, waiting, found = np.zeros(128, np.int64), int(tree[0]["end"] > 0), 0
    while waiting:
        waiting -= 1
        cluster: Any = tree[stack[waiting]]
        diagonal, distance = 0.0, 0.0
        for axis in range(3):
            diagonal += (cluster.high[axis] - cluster.low[axis]) ** 2
            distance += ((cluster.high[axis] + cluster.low[axis]) / 2 - point[axis]) ** 2
        is_large = cluster.is_mixed or diagonal > _ANGLE**2 * distance
        if cluster.child and is_large and found + waiting + 2 <= size:
            stack[waiting], stack[waiting + 1] = cluster.child + 1, cluster.child
            waiting += 2
        else:
            firsts[found], counts[found] = cluster.first, cluster.end - cluster.first
            bare[found] = (cluster.brightness + 1e-40) / (distance + diagonal / 8 + 1e-4)
            found += 1
    return firsts[:found], counts[:found], bare[:found]


@compiled
def _share_out(guesses: Floats, bare: Floats, counts: Floats, effort: int) -> Floats:
    """Return how many rays each cluster is to expect: never none, and at most one for each site."""
    rays, hopes, wanted = np.empty(len(counts)), np.empty((2, len(counts))), _RAYS * 4**effort
    for n in range(len(counts)):
        before, after = max(n - 1, 0), min(n + 1, len(counts) - 1)  # They mostly lie beside it.
        beside = guesses[before] / bare[before] + guesses[after] / bare[after]
        hopes[0, n], hopes[1, n] = 0.8 * guesses[n] + 0.1 * beside * bare[n], bare[n] ** 0.6
    seen, blind = hopes[0].sum() + 1e-300, hopes[1].sum()
    for n in range(len(counts)):
        share = (1 - _BLIND) * hopes[0, n] / seen + _BLIND * hopes[1, n] / blind
        rays[n] = min(wanted * share + 0.02, counts[n])
    return rays


@compiled
def _draw(
    sites: Sites,
    firsts: Any,
    counts: Floats,
    rays: Floats,
    corner: Floats,
    point: Floats,
    random: Random,
) -> tuple[NDArray[np.int64], Floats, Floats]:
    """Draw sites at even steps through each cluster. Return each with its cluster, and its ray."""
    most, count = int(rays.sum()) + len(rays), 0
    drawn, starts, ends = np.empty((most, 2), np.int64), np.empty((most, 3)), np.empty((most, 3))
    for cluster in range(len(rays)):
        step = counts[cluster] / rays[cluster]
        at = step * uniform(random)
        while at < counts[cluster]:
            drawn[count, 0], drawn[count, 1] = firsts[cluster] + int(at), cluster
            at, count = at + step, count + 1
    for n in range(count):  # Apart, so that many sites are fetched from memory at once.
        site: Any = sites[drawn[n, 0]]
        for axis in range(3):
            starts[n, axis], ends[n, axis] = corner[axis] + site.position[axis], point[axis]
    return drawn[:count], starts[:count], ends[:count]


@compiled
def _score(
    drawn: NDArray[np.int64],
    rows: Any,
    counts: Floats,
    rays: Floats,
    sites: Sites,
    point: Floats,
    tables: Any,
    worth: Floats,
    strengths: Floats,
    random: Random,
) -> tuple[Floats, Floats, Floats, float, Arrivals]:
    """Return a guess at each cluster's part, and the fields of `Gathered`."""
    matter, arrivals, count, sampling = Matter(*tables), np.empty(len(drawn), ARRIVAL), 0, 0.0
    guesses, groups, owners = np.zeros(len(counts)), np.zeros(GROUPS), np.zeros(len(strengths))
    for n in range(len(drawn)):
        site: Any = sites[drawn[n, 0]]
        cluster, energy = drawn[n, 1], 1.0 * site.energy
        at = energy_bin(energy)
        towards = minus(
            (point[0], point[1], point[2]), (site.position[0], site.position[1], site.position[2])
        )
        distance = max(math.sqrt(dot(towards, towards)), 1e-9)
        along = site.direction[0] / UNIT, site.direction[1] / UNIT, site.direction[2] / UNIT
        cosine = min(max(dot(towards, along) / distance, -1.0), 1.0)
        ray, pick = (rows, n, distance, site.ignored), uniform(random)
        seen = next_event(matter, worth, site.medium, energy, at, cosine, ray, pick)
        score, softer, depth, row, is_line = seen
        blur = min(_BLUR, 0.3 / look_up(matter.channels, site.medium, at, TOTAL))
        weight = site.weight * strengths[site.owner] * counts[cluster] / rays[cluster]
        weight *= 1 / distance**2 if distance > blur else 3 / blur**2
        score *= weight
        # Its neighbours may lie less deep, or have been heading nearer to the point.
        hoped = look_up(worth, 0, softer, 1) * 0.3 / (1 + math.exp(0.7 * depth - 1.5))
        guesses[cluster] += score + weight * hoped
        groups[site.group] += score
        owners[site.owner] += score
        sampling += score * score * (1 - rays[cluster] / counts[cluster])
        if score > 0:
            arrival: Any = arrivals[count]
            for axis in range(3):
                arrival.towards[axis] = -towards[axis] / distance
            arrival.row, arrival.is_line = row, is_line
            arrival.group, arrival.owner, arrival.score = site.group, site.owner, score
            count += 1
    return guesses, groups, owners, sampling, arrivals[:count]
