"""What one point sees of a batch of photons, and how much each place has mattered to it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.primitives import dot, minus
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.collisions import Random, look_up, uniform
from gazebo_radiation.physics.interactions import ENERGIES
from gazebo_radiation.transport.scatter.next_event import next_event
from gazebo_radiation.transport.scatter.walk import (
    COLLIDED,
    FLYING,
    LOST,
    MOST_GROWTH,
    Births,
    Matter,
    Photons,
    born,
    fly,
    heading,
    mu_of,
    offspring,
    survivors,
    traced,
    vector,
)
from radiation_core.compiled import compiled, inlined
from radiation_core.detector.sensitivity import Sensitivity
from radiation_core.reading import Vector
from radiation_core.transforms import Floats

CELLS = 2**15  #: Of the hash table that holds the learnt importance.

_RECORDS = 48  # for each history, from which the importance is learnt
_SOFT = 200.0  # keV: the importance is learnt apart for photons below and above this

RECORD = np.dtype(
    [("parent", np.int32), ("cell", np.int32), ("weight", np.float64), ("score", np.float64)]
)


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


class Tallies(NamedTuple):
    """A batch's scores by history and by the last solid, with the air at the end.

    Attributes:
        cells: (3, CELLS): the stops in each cell, their weight, and all that came of them.
        energies: The scores at each of `ENERGIES`: of the continuum, and of lines.
        counts: The number of records, and of all stops.
    """

    histories: Floats
    solids: Floats
    cells: Floats
    energies: Floats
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
    tallies = Tallies(*scores, np.zeros((2, len(ENERGIES))), np.zeros(2, np.int64))
    records = np.empty(_RECORDS * count, RECORD)
    photons, places = born(births.energy, births.ignored, random), births.position.copy()
    point = np.tile(target.position, (3 * MOST_GROWTH * count, 1))
    # Plain tuples, since numba takes far longer to recognise a named one.
    given = tuple(matter), tuple(target), births.strength, tuple(tallies), records, random
    while len(photons):
        if len(photons) > len(point):
            point = np.tile(target.position, (2 * len(photons), 1))
        rows = traced(tracer, places, point[: len(places)])
        factors = _factors(sensitivity, places - point[: len(places)]) if sensitivity else _NONE
        copies = _collide(photons, places, rows, factors, *given)
        photons, places, ends = offspring(given[0], photons, places, copies, random)
        fly(photons, places, ends, traced(tracer, places, ends), given[0])
    _learn(records[: tallies.counts[0]], tallies.cells)
    return tallies


_NONE = np.empty(0)


def _factors(sensitivity: Sensitivity, offsets: Floats) -> Floats:
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    units = np.divide(offsets, lengths, np.tile([1.0, 0, 0], (len(offsets), 1)), where=lengths > 0)
    return np.ascontiguousarray(sensitivity(units), dtype=np.float64)


@inlined
def _cell(offset: Vector, side: float, is_soft: bool) -> int:
    x, y, z = (
        math.floor(offset[0] / side),
        math.floor(offset[1] / side),
        math.floor(offset[2] / side),
    )
    return (2 * (x + 41 * y + 1699 * z) + is_soft) & (CELLS - 1)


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
) -> NDArray[np.int64]:
    """Score each photon that has stopped. Return how many copies of each go on."""
    matter, target, tallies = Matter(*tables), Target(*aim), Tallies(*sums)
    copies, room = np.zeros(len(photons), np.int64), MOST_GROWTH * len(strengths) - len(photons)
    for n in range(len(photons)):
        photon: Any = photons[n]
        if photon.state == LOST or photon.state == FLYING:
            copies[n] = photon.state == FLYING
            continue
        at, towards = (photon.row, photon.way), minus(target.position, vector(places, n))
        distance, mu = math.sqrt(dot(towards, towards)), mu_of(matter, photon.solid, at)
        cosine = min(max(dot(towards, heading(photon)) / max(distance, 1e-30), -1.0), 1.0)
        ray = rows, n, distance, photon.ignored
        medium, pick = matter.medium_of[photon.solid], uniform(random)
        seen = next_event(matter, target.worth, medium, photon.energy, at, cosine, ray, pick)
        score, softer, depth, arriving, is_line = seen
        score = score if photon.state == COLLIDED else 0.0
        guess = look_up(target.worth, 0, softer, 1) * math.exp(-depth) * (1 + depth)
        blur = min(target.blur, 0.3 / mu)
        thinning = 1 / distance**2 if distance > blur else 3 / blur**2
        strength = strengths[photon.history]
        score *= photon.weight * strength * thinning * (factors[n] if len(factors) else 1.0)
        tallies.histories[photon.history] += score
        tallies.solids[photon.solid] += score
        tallies.energies[int(is_line), arriving] += score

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
        copies[n] = survivors(matter, photon, wanted, room, random)
        room -= copies[n] - 1
    return copies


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
