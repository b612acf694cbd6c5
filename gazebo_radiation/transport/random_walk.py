"""A batch of photons, followed together from collision to collision, and what a point sees of them.

Each round traces every photon's flight, and then a ray from where it stopped to the point. That ray
gives the next-event estimate. It also tells how much the photon matters, which sets its weight
window: one that is expected to give much is split, and one that will give little is rouletted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.primitives import dot, minus
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics import collisions
from gazebo_radiation.physics.collisions import Bin, Random, energy_bin, look_up, uniform
from gazebo_radiation.physics.elements import LOWEST_ENERGY
from gazebo_radiation.physics.interactions import ELECTRON, TOTAL
from radiation_core.compiled import compiled, inlined
from radiation_core.detector.sensitivity import Sensitivity
from radiation_core.reading import Vector
from radiation_core.transforms import Floats

CELLS = 2**15  #: Of the hash table that holds the learnt importance.

_REACH = 1e4  # m: a photon that meets nothing in so far is lost
_LONGEST_FLIGHT = 2.0  # mean free paths, after which the weight is looked at again
_MOST_COPIES, _MOST_GROWTH = 32, 8  # of one photon, and of a batch
_RECORDS = 48  # for each history, from which the importance is learnt
_SOFT = 200.0  # keV: the importance is learnt apart for photons below and above this
_FLYING, _PAUSED, _COLLIDED, _LOST = range(4)

PHOTON = np.dtype(
    [
        ("direction", np.float64, 3),
        ("energy", np.float64),
        ("weight", np.float64),  # 1 at birth
        ("depth", np.float64),  # the mean free paths that it has yet to fly
        ("way", np.float64),  # with `row`, its energy's bin
        ("row", np.int32),
        ("history", np.int32),
        ("record", np.int32),  # of its latest stop, or -1
        ("solid", np.int32),  # that it is in, or -1
        ("ignored", np.int32),  # a solid that is as air to it, or -1
        ("state", np.int16),
        ("goal", np.int16),  # the state that it will have when `depth` is used up
    ],
    align=True,
)
RECORD = np.dtype(
    [("parent", np.int32), ("cell", np.int32), ("weight", np.float64), ("score", np.float64)]
)
Photons = NDArray[np.void]


class Matter(NamedTuple):
    """The arrays of `Interactions`, and the medium of each solid and then of the air."""

    channels: Floats
    angular: Floats
    edges: Floats
    medium_of: NDArray[np.int64]


class Target(NamedTuple):
    """The point at which scatter is estimated.

    Attributes:
        worth: (1, energies, 2): what a photon gives there, and the most that one of its energy or
            less gives.
        blur: In m. Nearer than this, a collision counts by the mean of 1/r² over that ball.
        horizon: In m. Further than this, photons are thinned out.
        share: The expected score above which a photon is split.
        cell: The side, in m, of the cells of `importance`.
        importance: For each cell, what a unit of weight there has given so far.
    """

    position: Vector
    worth: Floats
    blur: float
    horizon: float
    share: float
    cell: float
    importance: Floats


class Births(NamedTuple):
    """A row for each history. `strength` is its photon's fluence rate at 1 m."""

    position: Floats
    energy: Floats
    strength: Floats
    ignored: NDArray[np.int64]


class Tallies(NamedTuple):
    """A batch's scores by history and by the last solid, with the air at the end.

    Attributes:
        cells: (3, CELLS): the stops in each cell, their weight, and all that came of them.
        counts: The number of records, and of all stops.
    """

    histories: Floats
    solids: Floats
    cells: Floats
    counts: NDArray[np.int64]


def follow(
    tracer: Tracer,
    matter: Matter,
    target: Target,
    sensitivity: Sensitivity | None,
    births: Births,
    seed: int,
) -> Tallies:
    """Follow histories to their ends. `sensitivity` takes directions in the world."""
    count, random = len(births.energy), np.array([seed], np.uint64)
    scores = np.zeros(count), np.zeros(len(matter.medium_of)), np.zeros((3, CELLS))
    tallies = Tallies(*scores, np.zeros(2, np.int64))
    records = np.empty(_RECORDS * count, RECORD)
    photons, places = _born(births, random), births.position.copy()
    point = np.tile(target.position, (3 * _MOST_GROWTH * count, 1))
    # Plain tuples, since numba takes far longer to recognise a named one.
    given = tuple(matter), tuple(target), births.strength, tuple(tallies), records, random
    while len(photons):
        if len(photons) > len(point):
            point = np.tile(target.position, (2 * len(photons), 1))
        rows = _rows(tracer, places, point[: len(places)])
        factors = _factors(sensitivity, places - point[: len(places)]) if sensitivity else _NONE
        photons, places, ends = _collide(photons, places, rows, factors, *given)
        _fly(photons, places, ends, _rows(tracer, places, ends), given[0])
    _learn(records[: tallies.counts[0]], tallies.cells)
    return tallies


_NONE = np.empty(0)


def _rows(tracer: Tracer, starts: Floats, ends: Floats) -> tuple[Any, ...]:
    found = tracer.crossings(starts, ends, threads=1)
    return found.offsets, found.solid, found.enter, found.leave


def _factors(sensitivity: Sensitivity, offsets: Floats) -> Floats:
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    units = np.divide(offsets, lengths, np.tile([1.0, 0, 0], (len(offsets), 1)), where=lengths > 0)
    return np.ascontiguousarray(sensitivity(units), dtype=np.float64)


@compiled
def _born(births: Births, random: Random) -> Photons:
    photons = np.empty(len(births.energy), PHOTON)
    for n in range(len(photons)):
        photon: Any = photons[n]
        cosine = 2 * uniform(random) - 1
        _send(photon, births.energy[n], collisions.turned((0.0, 0.0, 1.0), cosine, random))
        photon.weight, photon.history, photon.record, photon.solid = 1.0, n, -1, -1
        photon.ignored, photon.state = births.ignored[n], _PAUSED
    return photons


@inlined
def _send(photon: Any, energy: float, direction: Vector) -> None:
    photon.energy, (photon.row, photon.way) = energy, energy_bin(energy)
    photon.direction[0], photon.direction[1], photon.direction[2] = direction


@inlined
def _vector(rows: Floats, n: int) -> Vector:
    return rows[n, 0], rows[n, 1], rows[n, 2]


@inlined
def _heading(photon: Any) -> Vector:
    return photon.direction[0], photon.direction[1], photon.direction[2]


@inlined
def _mu(matter: Matter, solid: int, at: Bin) -> float:
    return look_up(matter.channels, matter.medium_of[solid], at, TOTAL)


@compiled
def _fly(photons: Photons, places: Floats, ends: Floats, rows: Any, tables: Any) -> None:
    """Move each photon along its segment, until its depth or the segment is used up."""
    matter, (offsets, solids, enter, leave) = Matter(*tables), rows
    for n in range(len(photons)):
        photon: Any = photons[n]
        step, at = minus(_vector(ends, n), _vector(places, n)), (photon.row, photon.way)
        length, depth, done, solid = math.sqrt(dot(step, step)), photon.depth, 0.0, -1
        state = _LOST if length > 0.999 * _REACH else _FLYING
        # The stretches are by turns in the air and in a solid.
        for k in range(2 * offsets[n], 2 * offsets[n + 1] + 1):
            i = k // 2
            end = leave[i] if k % 2 else enter[i] if i < offsets[n + 1] else length
            if end - done < 1e-9:
                continue
            solid = solids[i] if k % 2 and solids[i] != photon.ignored else -1
            mu = _mu(matter, solid, at)
            if mu * (end - done) >= depth:
                done, state = done + depth / mu, photon.goal
                break
            depth, done = depth - mu * (end - done), end
        photon.depth, photon.solid, photon.state = depth, solid, state
        for axis in range(3):
            places[n, axis] += done * photon.direction[axis]


@inlined
def _depth(matter: Matter, rows: Any, n: int, distance: float, ignored: int, at: Bin) -> float:
    """Return the mean free paths along ray `n`."""
    offsets, solids, enter, leave = rows
    depth = 0.0
    for i in range(offsets[n], offsets[n + 1]):
        if solids[i] != ignored:
            depth += (leave[i] - enter[i]) * _mu(matter, solids[i], at)
            distance -= leave[i] - enter[i]
    return depth + max(distance, 0.0) * _mu(matter, -1, at)


@inlined
def _arriving(matter: Matter, target: Target, ray: Any, energy: float) -> float:
    """Return what a photon that sets out along a ray is worth at its end."""
    at = energy_bin(energy)
    worth = look_up(target.worth, 0, at, 0) * (energy >= LOWEST_ENERGY)
    return worth * math.exp(-_depth(matter, *ray, at))


@inlined
def _next_event(
    matter: Matter, target: Target, photon: Any, ray: Any, cosine: float
) -> tuple[float, float]:
    """Return what a collision here gives at the target, and a guess at all that the photon will.

    Both are for a strength of 1, and before the inverse square.
    """
    medium, at = matter.medium_of[photon.solid], (photon.row, photon.way)
    incoherent, coherent, energy = collisions.scattering(
        matter.angular, medium, photon.energy, cosine
    )
    softer = energy_bin(energy)
    depth = _depth(matter, *ray, softer)
    passed = math.exp(-depth)
    guess = look_up(target.worth, 0, softer, 1) * passed * (1 + depth)
    if photon.state != _COLLIDED:
        return 0.0, guess
    score = incoherent * look_up(target.worth, 0, softer, 0) * passed * (energy >= LOWEST_ENERGY)
    score += coherent * look_up(target.worth, 0, at, 0) * math.exp(-_depth(matter, *ray, at))
    score *= 4 * math.pi
    _, _, pair, glow = collisions.emitted(matter.channels, medium, at)
    if pair > 0:
        score += pair * _arriving(matter, target, ray, ELECTRON)
    if glow > 0:
        edge, share = matter.edges[medium], collisions.ALPHA_SHARE
        score += glow * share * _arriving(matter, target, ray, collisions.K_ALPHA * edge)
        score += glow * (1 - share) * _arriving(matter, target, ray, collisions.K_BETA * edge)
    return score / _mu(matter, photon.solid, at), guess


@inlined
def _cell(offset: Vector, side: float, is_soft: bool) -> int:
    x, y, z = (
        math.floor(offset[0] / side),
        math.floor(offset[1] / side),
        math.floor(offset[2] / side),
    )
    return (2 * (x + 41 * y + 1699 * z) + is_soft) & (CELLS - 1)


@inlined
def _copies(weight: float, wanted: float, most: int, random: Random) -> tuple[int, float]:
    """Split or roulette towards a weight. Return how many photons go on, and the weight of each."""
    if 2 * weight < wanted:
        return int(uniform(random) * wanted < weight), wanted
    copies = int(min(weight / wanted, most)) if weight > 2 * wanted else 1
    return copies, weight / copies


@compiled
def _collide(
    photons: Photons,
    places: Floats,
    rows: Any,
    factors: Floats,
    tables: Any,
    aim: Any,
    strengths: Floats,
    sums: Any,
    records: NDArray[np.void],
    random: Random,
) -> tuple[Photons, Floats, Floats]:
    """Score each photon that has stopped. Return the next photons, and their segments."""
    matter, target, tallies = Matter(*tables), Target(*aim), Tallies(*sums)
    copies, room = np.zeros(len(photons), np.int64), _MOST_GROWTH * len(strengths) - len(photons)
    for n in range(len(photons)):
        photon: Any = photons[n]
        if photon.state == _LOST or photon.state == _FLYING:
            copies[n] = photon.state == _FLYING
            continue
        at, towards = (photon.row, photon.way), minus(target.position, _vector(places, n))
        distance, mu = math.sqrt(dot(towards, towards)), _mu(matter, photon.solid, at)
        cosine = min(max(dot(towards, _heading(photon)) / max(distance, 1e-30), -1.0), 1.0)
        ray = rows, n, distance, photon.ignored
        score, guess = _next_event(matter, target, photon, ray, cosine)
        blur = min(target.blur, 0.3 / mu)
        thinning = 1 / distance**2 if distance > blur else 3 / blur**2
        strength = strengths[photon.history]
        score *= photon.weight * strength * thinning * (factors[n] if len(factors) else 1.0)
        tallies.histories[photon.history] += score
        tallies.solids[photon.solid] += score

        cell, used = _cell(towards, target.cell, photon.energy < _SOFT), tallies.counts[0]
        if used < len(records):
            record: Any = records[used]
            record.parent, record.cell, record.score = photon.record, cell, 0.0
            record.weight, photon.record = photon.weight * strength, used
            tallies.counts[0] += 1
        if photon.record >= 0:
            records[photon.record]["score"] += score
        tallies.counts[1] += 1

        expected = strength * max(guess * thinning, target.importance[cell])
        wanted = min(target.share / expected, max((distance / target.horizon) ** 2, 1.0))
        weight = photon.weight
        if photon.state == _COLLIDED:  # It is never absorbed, but loses that share of its weight.
            a, b, c, d = collisions.emitted(matter.channels, matter.medium_of[photon.solid], at)
            weight *= (a + b + c + d) / mu
        if weight > 0:
            most = max(min(_MOST_COPIES, room), 1)
            copies[n], photon.weight = _copies(weight, max(wanted, 1e-30), most, random)
            room -= copies[n] - 1
    return _offspring(matter, photons, places, copies, random)


@compiled
def _offspring(
    matter: Matter, parents: Photons, places: Floats, copies: NDArray[np.int64], random: Random
) -> tuple[Photons, Floats, Floats]:
    """Send out each parent's copies. A segment ends where its flight would, in the same medium."""
    total, count = copies.sum(), 0
    photons, starts, ends = np.empty(total, PHOTON), np.empty((total, 3)), np.empty((total, 3))
    for n in range(len(parents)):
        for _ in range(copies[n]):
            photons[count] = parents[n]
            photon: Any = photons[count]
            if photon.state == _COLLIDED:
                medium = matter.medium_of[photon.solid]
                parts = collisions.emitted(matter.channels, medium, (photon.row, photon.way))
                energy, cosine = collisions.draw_photon(
                    matter.angular, matter.edges[medium], medium, photon.energy, parts, random
                )
                if energy < LOWEST_ENERGY:
                    continue
                _send(photon, energy, collisions.turned(_heading(photon), cosine, random))
            if photon.state != _FLYING:
                photon.depth = min(-math.log(uniform(random)), _LONGEST_FLIGHT)
                photon.goal = _COLLIDED if photon.depth < _LONGEST_FLIGHT else _PAUSED
            mu = _mu(matter, photon.solid, (photon.row, photon.way))
            length = min(photon.depth / mu + 1e-6, _REACH)
            for axis in range(3):
                starts[count, axis] = places[n, axis]
                ends[count, axis] = places[n, axis] + length * photon.direction[axis]
            count += 1
    return photons[:count], starts[:count], ends[:count]


@compiled
def _learn(records: NDArray[np.void], cells: Floats) -> None:
    """Credit each stop with its own score and that of all its descendants, which come later."""
    for n in range(len(records) - 1, -1, -1):
        record: Any = records[n]
        cells[0, record.cell] += 1
        cells[1, record.cell] += record.weight
        cells[2, record.cell] += record.score
        if record.parent >= 0:
            records[record.parent]["score"] += record.score
