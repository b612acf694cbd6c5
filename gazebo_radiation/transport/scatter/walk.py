"""A batch of photons, followed together from collision to collision.

Each round traces every photon's flight. A tally then scores it where it stopped, and gives it a
weight window: one that is expected to matter much is split, and one that is not is rouletted.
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
from gazebo_radiation.physics.interactions import TOTAL
from gazebo_radiation.transport.media import Media
from radiation_core.compiled import compiled, inlined
from radiation_core.reading import Vector
from radiation_core.transforms import Floats

FLYING, PAUSED, COLLIDED, LOST = range(4)
MOST_COPIES, MOST_GROWTH = 32, 8  # of one photon, and of a batch

_REACH = 1e4  # m: a photon that meets nothing in so far is lost
_LONGEST_FLIGHT = 2.0  # mean free paths, after which the weight is looked at again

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
Photons = NDArray[np.void]


class Matter(NamedTuple):
    """The arrays of `Interactions`, and the medium of each solid and then of the air."""

    channels: Floats
    angular: Floats
    edges: Floats
    medium_of: NDArray[np.int64]

    @classmethod
    def of(cls, media: Media) -> "Matter":
        return cls(*media.interactions(), np.append(media.of_solid, -1))


class Births(NamedTuple):
    """A row for each history. `strength` is its photon's fluence rate at 1 m."""

    position: Floats
    energy: Floats
    strength: Floats
    ignored: NDArray[np.int64]


def traced(tracer: Tracer, starts: Floats, ends: Floats) -> tuple[Any, ...]:
    found = tracer.crossings(starts, ends, threads=1)
    return found.offsets, found.solid, found.enter, found.leave


@compiled
def born(energies: Floats, ignored: NDArray[np.int64], random: Random) -> Photons:
    photons = np.empty(len(energies), PHOTON)
    for n in range(len(photons)):
        photon: Any = photons[n]
        cosine = 2 * uniform(random) - 1
        _send(photon, energies[n], collisions.turned((0.0, 0.0, 1.0), cosine, random))
        photon.weight, photon.history, photon.record, photon.solid = 1.0, n, -1, -1
        photon.ignored, photon.state = ignored[n], PAUSED
    return photons


@inlined
def _send(photon: Any, energy: float, direction: Vector) -> None:
    photon.energy, (photon.row, photon.way) = energy, energy_bin(energy)
    photon.direction[0], photon.direction[1], photon.direction[2] = direction


@inlined
def vector(rows: Floats, n: int) -> Vector:
    return rows[n, 0], rows[n, 1], rows[n, 2]


@inlined
def heading(photon: Any) -> Vector:
    return photon.direction[0], photon.direction[1], photon.direction[2]


@inlined
def mu_of(matter: Matter, solid: int, at: Bin) -> float:
    return look_up(matter.channels, matter.medium_of[solid], at, TOTAL)


@compiled
def fly(photons: Photons, places: Floats, ends: Floats, rows: Any, tables: Any) -> None:
    """Move each photon along its segment, until its depth or the segment is used up."""
    matter, (offsets, solids, enter, leave) = Matter(*tables), rows
    for n in range(len(photons)):
        photon: Any = photons[n]
        step, at = minus(vector(ends, n), vector(places, n)), (photon.row, photon.way)
        length, depth, done, solid = math.sqrt(dot(step, step)), photon.depth, 0.0, -1
        state = LOST if length > 0.999 * _REACH else FLYING
        # The stretches are by turns in the air and in a solid.
        for k in range(2 * offsets[n], 2 * offsets[n + 1] + 1):
            i = k // 2
            end = leave[i] if k % 2 else enter[i] if i < offsets[n + 1] else length
            if end - done < 1e-9:
                continue
            solid = solids[i] if k % 2 and solids[i] != photon.ignored else -1
            mu = mu_of(matter, solid, at)
            if mu * (end - done) >= depth:
                done, state = done + depth / mu, photon.goal
                break
            depth, done = depth - mu * (end - done), end
        photon.depth, photon.solid, photon.state = depth, solid, state
        for axis in range(3):
            places[n, axis] += done * photon.direction[axis]


@compiled
def offspring(
    tables: Any, parents: Photons, places: Floats, copies: NDArray[np.int64], random: Random
) -> tuple[Photons, Floats, Floats]:
    """Send out each parent's copies. A segment ends where its flight would, in the same medium."""
    matter, total, count = Matter(*tables), copies.sum(), 0
    photons, starts, ends = np.empty(total, PHOTON), np.empty((total, 3)), np.empty((total, 3))
    for n in range(len(parents)):
        for _ in range(copies[n]):
            photons[count] = parents[n]
            photon: Any = photons[count]
            if photon.state == COLLIDED:
                medium = matter.medium_of[photon.solid]
                parts = collisions.emitted(matter.channels, medium, (photon.row, photon.way))
                energy, cosine = collisions.draw_photon(
                    matter.angular, matter.edges[medium], medium, photon.energy, parts, random
                )
                if energy < LOWEST_ENERGY:
                    continue
                _send(photon, energy, collisions.turned(heading(photon), cosine, random))
            if photon.state != FLYING:
                photon.depth = min(-math.log(uniform(random)), _LONGEST_FLIGHT)
                photon.goal = COLLIDED if photon.depth < _LONGEST_FLIGHT else PAUSED
            mu = mu_of(matter, photon.solid, (photon.row, photon.way))
            length = min(photon.depth / mu + 1e-6, _REACH)
            for axis in range(3):
                starts[count, axis] = places[n, axis]
                ends[count, axis] = places[n, axis] + length * photon.direction[axis]
            count += 1
    return photons[:count], starts[:count], ends[:count]


@inlined
def survivors(matter: Matter, photon: Any, wanted: float, room: int, random: Random) -> int:
    """Split or roulette a stopped photon towards a weight. Return how many go on."""
    weight, at = photon.weight, (photon.row, photon.way)
    if photon.state == COLLIDED:  # It is never absorbed, but loses that share of its weight.
        a, b, c, d = collisions.emitted(matter.channels, matter.medium_of[photon.solid], at)
        weight *= (a + b + c + d) / mu_of(matter, photon.solid, at)
    wanted = max(wanted, 1e-30)
    if 2 * weight < wanted:
        photon.weight = wanted
        return int(uniform(random) * wanted < weight)
    copies = int(max(min(weight / wanted, MOST_COPIES, room), 1)) if weight > 2 * wanted else 1
    photon.weight = weight / copies
    return copies
