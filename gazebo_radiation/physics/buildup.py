"""The kernel that follows each line of a spectrum through the layers along a ray.

A line's state is its depth X, in mean free paths, and S, the worth of its scattered photons for
each unit of uncollided worth. In one medium, S is the table's s(X). A next layer of depth x gives

    S' = s(x) + K (s(X + x) - s(x)),    K = 1 + (S / s(X) - 1) f

which is Kalos's rule for two layers, applied over and over. Where the new medium holds less scatter
than has come in, it soon absorbs the excess, and f = exp(-1.7 x). Otherwise f = 1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.physics.paths import Paths
from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

STEPS_PER_PATH = 4  # of the tables, in each mean free path
_ABSORBED = 1.7
_THIN = 0.05  # mean free paths: under this, a layer only adds its own first scatters


class Tables(NamedTuple):
    """One spectrum among one set of media, whose last is the air."""

    worth: Floats  # (lines,)
    mu: Floats  # (media, lines), in 1/m
    scatters: NDArray[np.bool_]  # (media,)
    scatter: Floats  # (lines, media, steps): s at even steps of depth
    trusted: float  # the depth to which `scatter` rests on data


@inlined
def _look_up(scatter: Floats, line: int, medium: int, depth: float) -> float:
    at = min(depth * STEPS_PER_PATH, scatter.shape[2] - 1.001)
    step = int(at)
    low = scatter[line, medium, step]
    return low + (at - step) * (scatter[line, medium, step + 1] - low)


@inlined
def _layers(
    paths: Paths, ray: int, lengths: Floats, excess: Floats, order: NDArray[np.int64]
) -> int:
    """Sum a ray's lengths by medium, and order the media by where the ray last leaves each.

    `excess` is how much longer a medium's path is for being slanted.
    """
    air, count, inside = len(lengths) - 1, 0, 0.0
    for index in range(paths.offsets[ray + 1] - 1, paths.offsets[ray] - 1, -1):
        solid, length = paths.solid[index], paths.leave[index] - paths.enter[index]
        medium, known = paths.medium_of[solid], False
        for slot in range(count):
            known |= order[slot] == medium
        if not known:
            order[count], lengths[medium], excess[medium] = medium, 0.0, 0.0
            count += 1
        lengths[medium] += length
        inside += length
        if length > paths.width_of[solid]:
            excess[medium] += length - paths.width_of[solid]
    lengths[air], excess[air] = max(paths.distance[ray] - inside, 0.0), 0.0
    return count


@inlined
def _short_cut(excess: float) -> float:
    """Return the mean free paths that scatter is spared, of those that a slant adds to a ray.

    Scattered photons can cross a slab squarely. Fitted to `benchmarks/geant4/slants.py`.
    """
    return 0.25 * excess * excess / (excess + 2.5)


@compiled
def transmit(
    tables: Tables, paths: Paths, weights: Floats, by_medium: Floats
) -> tuple[Floats, Floats]:
    """Return each ray's worth, and the part of it that lies deeper than the data.

    With `weights` for the rays, `by_medium` (lines, media + 1, 2) gathers scattered worth and its
    depth under the last thick medium, and uncollided worth in the last slot.
    """
    media, lines = tables.mu.shape
    values, doubts = np.zeros(len(paths.distance)), np.zeros(len(paths.distance))
    lengths, excess, order = np.zeros(media), np.zeros(media), np.zeros(media, np.int64)
    totals = np.empty(lines)
    for ray in range(len(paths.distance)):
        count = _layers(paths, ray, lengths, excess, order)
        for line in range(lines):
            totals[line] = tables.mu[media - 1, line] * lengths[media - 1]
        for slot in range(count):
            for line in range(lines):
                totals[line] += tables.mu[order[slot], line] * lengths[order[slot]]
        for line in range(lines):
            depth, scatter, slant, last = 0.0, 0.0, 0.0, media - 1
            for slot in range(count - 1, -2, -1):
                medium = order[slot] if slot >= 0 else media - 1
                layer = tables.mu[medium, line] * lengths[medium]
                if not tables.scatters[medium]:
                    continue
                own = _look_up(tables.scatter, line, medium, layer)
                slant += tables.mu[medium, line] * excess[medium]
                if layer < _THIN or depth < _THIN:
                    scatter += own * (1 + scatter * (layer < _THIN))
                else:
                    ratio = scatter / _look_up(tables.scatter, line, medium, depth)
                    if ratio > 1:
                        ratio = 1 + (ratio - 1) * math.exp(-_ABSORBED * layer)
                    scatter = own + ratio * (
                        _look_up(tables.scatter, line, medium, depth + layer) - own
                    )
                if layer > 0.2 * depth:
                    last = medium
                depth += layer
            direct = tables.worth[line] * math.exp(-totals[line])
            if slant > 0:
                scattered = (
                    tables.worth[line] * scatter * math.exp(_short_cut(slant) - totals[line])
                )
            else:
                scattered = direct * scatter
            values[ray] += direct + scattered
            if depth > tables.trusted:
                doubts[ray] += scattered
            if len(weights):
                by_medium[line, last, 0] += weights[ray] * scattered
                by_medium[line, last, 1] += weights[ray] * scattered * depth
                by_medium[line, media, 0] += weights[ray] * direct
    return values, doubts
