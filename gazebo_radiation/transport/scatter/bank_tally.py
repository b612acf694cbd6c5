"""Keeping the collisions of a batch of photons, with weight windows that serve a whole world.

A photon's window is lower where the fluence in the air nearby is low, so that labyrinths and the
far sides of walls fill with collisions too. It is higher deep in a solid, from where little gets
out. Three lines through the photon, along the axes, find the ways out.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.collisions import Bin, Random, uniform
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
    mu_of,
    offspring,
    survivors,
    traced,
)
from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

GROUPS = 16  #: Of histories. The spread between their sums gives the error.
UNIT = 32767.0  #: The length of a stored direction.
SITE = np.dtype(
    [
        ("position", np.float32, 3),  # from the grid's corner
        ("energy", np.float32),  # of the photon that came in
        ("weight", np.float32),  # for a source whose photons give a fluence rate of 1 at 1 m
        ("brightness", np.float32),  # about what gets out of the solid, at the source's strength
        ("owner", np.int32),
        ("ignored", np.int32),
        ("direction", np.int16, 3),
        ("medium", np.int16),
        ("group", np.int32),
    ]
)
Sites = NDArray[np.void]

_DEEPEST, _FURTHEST = 25.0, 3.0  # mean free paths and m, within which a way out is looked for
OPEN = 0.3  #: In 1/m: a solid that attenuates less is as open as the air
_FALL = 0.65  # how fast importance falls with depth, for each mean free path
_RAREST = 0.01  # the least chance that a collision is kept


class Windows(NamedTuple):
    """Weight windows on a grid.

    Attributes:
        levels: For each cell, the weight that is wanted there, times its source's strength.
        horizon: In m. Further than this from the grid, photons are thinned out.
    """

    corner: Floats
    side: float
    levels: Floats
    horizon: float


class Histories(NamedTuple):
    """Beside `Births`: each one's source, its weight for a strength of 1, and its top window."""

    owner: NDArray[np.int64]
    weight: Floats
    escape: Floats


def collect(
    tracer: Tracer,
    matter: Matter,
    windows: Windows,
    births: Births,
    histories: Histories,
    seed: int,
) -> tuple[Sites, Floats, int]:
    """Return a batch's collisions, its track length in each cell's air, and its stops' number."""
    random, tables, grid = np.array([seed], np.uint64), tuple(matter), tuple(windows)
    photons, places = born(births.energy, births.ignored, random), births.position.copy()
    given = tables, grid, (births.energy, births.strength, *histories), random
    sites: list[Sites] = []
    tracks, stops = np.zeros(windows.levels.shape), 0
    while len(photons):
        stops += len(photons)
        starts, ends = _axis_lines(photons, places, tables, windows.side, not sites)
        copies, kept = _keep(photons, places, traced(tracer, starts, ends), *given, not sites)
        photons, places, ends = offspring(tables, photons, places, copies, random)
        rows, before = traced(tracer, places, ends), places.copy()
        fly(photons, places, ends, rows, tables)
        _add_tracks(photons, before, places, rows, tables, grid, births.strength, tracks, random)
        sites.append(kept)
    return np.concatenate(sites), tracks, stops


def escapes(tracer: Tracer, matter: Matter, births: Births) -> Floats:
    """Return the importance of each birth, beside that of one in the open."""
    photons = born(births.energy, births.ignored, np.zeros(1, np.uint64))
    starts, ends = _axis_lines(photons, births.position, tuple(matter), 0.0, True)
    return _escapes(photons, traced(tracer, starts, ends), tuple(matter))


@inlined
def _is_probed(matter: Matter, photon: Any, are_new: bool) -> bool:
    stopped = photon.state != LOST and photon.state != FLYING
    return are_new or (stopped and not _is_open(matter, photon.solid, photon))


@inlined
def _is_open(matter: Matter, solid: int, photon: Any) -> bool:
    is_air = solid < 0 or solid == photon.ignored
    return is_air or mu_of(matter, solid, (photon.row, photon.way)) < OPEN


@inlined
def _reach(matter: Matter, photon: Any, side: float) -> float:
    return min(_DEEPEST / mu_of(matter, photon.solid, (photon.row, photon.way)), _FURTHEST) + side


@compiled
def _axis_lines(
    photons: Photons, places: Floats, tables: Any, side: float, are_new: bool
) -> tuple[Floats, Floats]:
    """Return three segments through each photon that may be in a solid."""
    matter, count = Matter(*tables), 0
    starts, ends = np.empty((3 * len(photons), 3)), np.empty((3 * len(photons), 3))
    for n in range(len(photons)):
        if _is_probed(matter, photons[n], are_new):
            reach = _reach(matter, photons[n], side)
            for axis in range(3):
                for k in range(3):
                    starts[count, k] = places[n, k] - reach * (k == axis)
                    ends[count, k] = places[n, k] + reach * (k == axis)
                count += 1
    return starts[:count], ends[:count]


@inlined
def _way_out(
    matter: Matter, photon: Any, rows: Any, line: int, sign: int, reach: float
) -> tuple[float, float, float]:
    """Return the depth and the distance from a line's middle to the open, and to the next solid."""
    offsets, solids, enter, leave = rows
    at: Bin = (photon.row, photon.way)
    depth, done = 0.0, 0.0
    for k in range(offsets[line + 1] - offsets[line]):
        i = offsets[line] + k if sign > 0 else offsets[line + 1] - 1 - k
        near, far = (enter[i], leave[i]) if sign > 0 else (leave[i], enter[i])
        near, far = sign * (near - reach), sign * (far - reach)
        if far <= 0 or _is_open(matter, solids[i], photon):
            continue
        if near > done + 0.02:
            return depth, done, near
        depth, done = depth + (far - max(near, 0.0)) * mu_of(matter, solids[i], at), far
    return (_DEEPEST if done > reach - 1e-6 else depth), done, reach


@compiled
def _escapes(photons: Photons, rows: Any, tables: Any) -> Floats:
    matter, found = Matter(*tables), np.empty(len(photons))
    for n in range(len(photons)):
        least, reach = _DEEPEST, _reach(matter, photons[n], 0.0)
        for way in range(6):
            out = _way_out(matter, photons[n], rows, 3 * n + way // 2, 1 - 2 * (way % 2), reach)
            least = min(least, out[0])
        found[n] = math.exp(-_FALL * least)
    return found


@inlined
def _level(windows: Windows, x: float, y: float, z: float) -> float:
    """Return the window at a place, measured from the grid's corner."""
    i, j, k = x / windows.side, y / windows.side, z / windows.side
    columns, rows, layers = windows.levels.shape
    if 0 <= i < columns and 0 <= j < rows and 0 <= k < layers:
        return windows.levels[int(i), int(j), int(k)]
    return math.inf


@compiled
def _keep(
    photons: Photons,
    places: Floats,
    rows: Any,
    tables: Any,
    grid: Any,
    histories: Any,
    random: Random,
    are_new: bool,
) -> tuple[NDArray[np.int64], Sites]:
    """Return how many copies of each photon go on, and the collisions that are kept."""
    matter, windows = Matter(*tables), Windows(*grid)
    energies, strengths, owners, weights, tops = histories
    copies, sites = np.zeros(len(photons), np.int64), np.empty(len(photons), SITE)
    room, line, count = MOST_GROWTH * len(owners) - len(photons), 0, 0
    for n in range(len(photons)):
        photon: Any = photons[n]
        if photon.state == LOST or photon.state == FLYING:
            copies[n] = photon.state == FLYING
            continue
        history, corner = photon.history, windows.corner
        x, y, z = places[n, 0] - corner[0], places[n, 1] - corner[1], places[n, 2] - corner[2]
        top, strength = tops[history], strengths[history]
        wanted, seen, least = min(_level(windows, x, y, z) / strength, top), math.inf, 0.0
        if _is_probed(matter, photon, are_new):
            reach, wanted, least = _reach(matter, photon, windows.side), math.inf, _DEEPEST
            for way in range(6):
                axis, sign = way // 2, 1 - 2 * (way % 2)
                depth, out, end = _way_out(matter, photon, rows, line + axis, sign, reach)
                # A cell's side further on, the fluence is no longer that of the wall's other face.
                step = sign * min(out + windows.side, max(end - 0.01, out))
                there = x + step * (axis == 0), y + step * (axis == 1), z + step * (axis == 2)
                level, depth = min(_level(windows, *there) / strength, top), min(depth, _DEEPEST)
                wanted, least = min(wanted, level * math.exp(_FALL * depth)), min(least, depth)
                seen = min(seen, level * math.exp(depth - 1))
            line += 3
        outside, sizes = 0.0, windows.levels.shape
        for offset, cells in ((x, sizes[0]), (y, sizes[1]), (z, sizes[2])):
            outside = max(outside, -offset, offset - cells * windows.side)
        softness = math.sqrt(energies[history] / photon.energy)
        scale = softness * (1 + outside / windows.horizon) ** 2
        chance = min(max(photon.weight / (scale * min(seen, wanted * math.exp(least))), _RAREST), 1)
        if photon.state == COLLIDED and uniform(random) < chance:
            site: Any = sites[count]
            site.position[0], site.position[1], site.position[2] = x, y, z
            for axis in range(3):
                site.direction[axis] = round(UNIT * photon.direction[axis])
            site.energy, site.weight = photon.energy, photon.weight * weights[history] / chance
            site.brightness = photon.weight * strength / chance * math.exp(-least) / softness
            site.owner, site.ignored, site.group = owners[history], photon.ignored, history % GROUPS
            site.medium = matter.medium_of[photon.solid]
            count += 1
        copies[n] = survivors(matter, photon, wanted * scale, room, random)
        room -= copies[n] - 1
    return copies, sites[:count].copy()


@compiled
def _add_tracks(
    photons: Photons,
    before: Floats,
    after: Floats,
    rows: Any,
    tables: Any,
    grid: Any,
    strengths: Floats,
    tracks: Floats,
    random: Random,
) -> None:
    """Count each flight's length in the open, at even steps along it."""
    matter, windows, (offsets, solids, enter, leave) = Matter(*tables), Windows(*grid), rows
    step, corner = windows.side / 2, windows.corner
    for n in range(len(photons)):
        photon: Any = photons[n]
        length = 0.0
        for axis in range(3):
            length += (after[n, axis] - before[n, axis]) * photon.direction[axis]
        done, i, was_inside = step * uniform(random), offsets[n], False
        value = photon.weight * strengths[photon.history] * step
        while done < min(length, 4 * windows.horizon):
            while i < offsets[n + 1] and leave[i] < done:
                i += 1
            x = before[n, 0] + done * photon.direction[0] - corner[0]
            y = before[n, 1] + done * photon.direction[1] - corner[1]
            z = before[n, 2] + done * photon.direction[2] - corner[2]
            if _level(windows, x, y, z) < math.inf:
                was_inside = True
                if i == offsets[n + 1] or enter[i] > done or _is_open(matter, solids[i], photon):
                    side = windows.side
                    tracks[int(x / side), int(y / side), int(z / side)] += value
            elif was_inside:
                break
            done += step
