"""The steps that add, remove and move a source, with the reversible jumps of Green (1995).

A step that puts a source in a new place has two halves, `propose` and `decide`. Between them the
caller asks the forward model for the new depths, since only Python can.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.belief import (
    BACKGROUND,
    LEVEL,
    OPACITY,
    SOURCE_WIDTH,
    STRENGTH,
    WALLS,
    X,
    Y,
    Z,
    odds_at,
    prior_strength,
    shine,
    source_cost,
    strength_density,
)
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import copy_row
from radiation_layer.inference.steps import (
    Work,
    any_step,
    bisect,
    draw_lifetime,
    lifetime_gain,
    normal,
    pick,
    total_of,
    try_part,
    try_rates,
    uniform,
)

_BIRTHS = 0.25  # of the steps, and as many are deaths
_NEAREST, _FARTHEST = 0.15, 8.0  # m from a bin to a source that is tried for its sake
_FIT_SPREAD = 0.5  # of the logarithm of a new strength, about that of a linear fit


class Proposals(NamedTuple):
    """New places for sources.

    Attributes:
        slots: The source that moves. One past the particle's last is a birth.
        pivots: The bin at which a source that moves keeps its rate.
        gains: The logarithm of the odds of the proposal's reverse over its own.
    """

    particles: NDArray[np.int64]
    slots: NDArray[np.int64]
    pivots: NDArray[np.int64]
    sources: Floats
    gains: Floats


@compiled
def propose(work: Work) -> Proposals:
    """Let each particle try a birth, a death or a move. Deaths are decided at once."""
    swarm, places = work.swarm, work.data.places
    size, made = len(swarm.numbers), 0
    particles, slots, pivots = (
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
    )
    sources, gains = np.empty((size, SOURCE_WIDTH)), np.zeros(size)
    others = np.empty(len(places))
    for p in range(size):
        number, choice, new = swarm.numbers[p], uniform(), sources[made]
        slot = int(uniform() * number)
        if choice < _BIRTHS:
            if number == swarm.sources.shape[1]:
                continue
            slot = number
            _conceive(new, swarm.shared[p], work)
        elif not number:
            continue
        elif choice < 2 * _BIRTHS:
            _try_death(work, p, slot, others)
            continue
        else:
            copy_row(new, swarm.sources[p, slot])
            pivots[made] = pick(work.parts[p, slot])
            gains[made] = _displace(new, places, pivots[made])
        if source_cost(new, swarm.shared[p], work.belief) < math.inf:
            particles[made], slots[made] = p, slot
            made += 1
    return Proposals(particles[:made], slots[:made], pivots[:made], sources[:made], gains[:made])


@compiled
def decide(work: Work, proposals: Proposals, depths: Floats) -> None:
    """Give each proposed source a strength, and take it or leave it."""
    swarm, belief = work.swarm, work.belief
    part, rates = np.empty(len(work.wants)), np.empty(len(work.wants))
    for n, p in enumerate(proposals.particles):
        slot, new, shared = proposals.slots[n], proposals.sources[n], swarm.shared[p]
        is_birth, new[STRENGTH] = slot == swarm.numbers[p], 0.0
        shine(part, new, shared, depths[n], work.data, work.views)
        if is_birth:
            fitted = _fitted_strength(work.data, part, 1.0, work.rates[p])
            is_fitted = uniform() < 0.5 and not math.isnan(fitted)
            drawn = prior_strength(shared[LEVEL], belief)
            new[STRENGTH] = fitted + _FIT_SPREAD * normal() if is_fitted else drawn
            gain = _birth_gain(work, new, shared, slot, fitted)
            work.parts[p, slot].fill(0.0)
        else:
            old, before, pivot = swarm.sources[p, slot], work.parts[p, slot], proposals.pivots[n]
            if not (part[pivot] > 0 and before[pivot] > 0):
                continue
            new[STRENGTH] = math.log(before[pivot] / part[pivot])
            gain = proposals.gains[n] + source_cost(old, shared, belief)
            gain += (
                math.log(total_of(before) / total_of(part)) - new[STRENGTH]
            )  # of picking that pivot
            gain -= source_cost(new, shared, belief)
        strength = math.exp(new[STRENGTH])
        for i in range(len(part)):
            part[i] *= strength
        if try_part(work, p, slot, part, gain, rates):
            copy_row(swarm.sources[p, slot], new)
            copy_row(swarm.depths[p, slot], depths[n])
            swarm.numbers[p] += is_birth


@inlined
def _try_death(work: Work, p: int, slot: int, others: Floats) -> None:
    swarm, part = work.swarm, work.parts[p, slot]
    source, shared, last = swarm.sources[p, slot], swarm.shared[p], swarm.numbers[p] - 1
    background = math.exp(shared[BACKGROUND])
    for i in range(len(part)):
        others[i] = max(work.rates[p, i] - part[i], background)
    fitted = _fitted_strength(work.data, part, math.exp(source[STRENGTH]), others)
    if try_rates(work, p, others, -_birth_gain(work, source, shared, last, fitted)):
        copy_row(source, swarm.sources[p, last])
        copy_row(part, work.parts[p, last])
        copy_row(swarm.depths[p, slot], swarm.depths[p, last])
        swarm.numbers[p] = last


@inlined
def _displace(source: Floats, places: Floats, pivot: int) -> float:
    """Move a source, and return the logarithm of the change of volume.

    Seen from afar or from one side, it may lie anywhere on a long curved ridge of the likelihood,
    or on its mirror image. So it also swings round a bin, moves away from it, and is reflected.
    """
    centre, choice = complex(places[pivot, 0], places[pivot, 1]), uniform()
    offset, volume = complex(source[X], source[Y]) - centre, 0.0
    if choice < 0.3:
        offset += complex(normal(), normal()) * 60 ** -uniform()
    elif choice < 0.4:
        source[Z] += any_step(0.7)
    elif choice < 0.65:
        offset *= cmath.rect(1.0, any_step(1.5))
    elif choice < 0.9:
        volume = 2 * any_step(0.8)
        offset *= math.exp(volume / 2)
    else:
        other = (pivot + int(uniform() * 17) - 8) % len(places)
        line = complex(places[other, 0], places[other, 1]) - centre + 1e-9
        offset = (offset / line).conjugate() * line
    source[X], source[Y] = (centre + offset).real, (centre + offset).imag
    return volume


@inlined
def _conceive(source: Floats, shared: Floats, work: Work) -> None:
    """Draw a new source, but for its strength: from the prior, or near a bin that wants one."""
    belief, box = work.belief, work.belief.box
    if uniform() < 0.5:
        rows, columns = belief.odds.shape
        row, column = divmod(bisect(belief.totals, uniform() * belief.totals[-1]), columns)
        source[X] = box[0] + (box[1] - box[0]) * (column + uniform()) / columns
        source[Y] = box[2] + (box[3] - box[2]) * (row + uniform()) / rows
    else:
        place, angle = work.data.places[pick(work.wants)], math.tau * uniform()
        reach = _NEAREST * (_FARTHEST / _NEAREST) ** uniform()
        source[X], source[Y] = (
            place[0] + reach * math.cos(angle),
            place[1] + reach * math.sin(angle),
        )
    source[Z], source[STRENGTH] = belief.height[0] + belief.height[1] * normal(), shared[LEVEL]
    source[OPACITY] = shared[WALLS] + belief.opacity_spread * normal()
    draw_lifetime(source, work.epoch)


@inlined
def _birth_gain(work: Work, source: Floats, shared: Floats, others: int, fitted: float) -> float:
    """Return the logarithm of a new source's prior density over that of its being proposed."""
    belief, box, places, near = work.belief, work.belief.box, work.data.places, 0.0
    for i in range(len(places)):
        square = (places[i, 0] - source[X]) ** 2 + (places[i, 1] - source[Y]) ** 2
        near += work.wants[i] / square if _NEAREST**2 <= square <= _FARTHEST**2 else 0.0
    near *= (box[1] - box[0]) * (box[3] - box[2]) / (math.tau * math.log(_FARTHEST / _NEAREST))
    odds = (others + belief.clumping) / (others + 1) / (1 + belief.clumping / belief.number)
    odds /= (1 + near / max(odds_at(source, belief), 1e-30)) / 2
    if not math.isnan(fitted):
        offset = (source[STRENGTH] - fitted) / _FIT_SPREAD
        density = math.exp(-(offset**2) / 2) / (_FIT_SPREAD * math.sqrt(math.tau))
        odds /= (1 + density / strength_density(source[STRENGTH], shared[LEVEL], belief)) / 2
    return math.log(odds) + lifetime_gain(source, work.epoch)


@inlined
def _fitted_strength(data: Counts, part: Floats, strength: float, others: Floats) -> float:
    """Return the logarithm of the strength that best fills what the others leave, or NaN."""
    match, norm = 0.0, 1e-300
    for i in range(len(part)):
        mean, shape = others[i] * data.exposures[i], part[i] * data.exposures[i] / strength
        size = max(mean, data.counts[i]) + 1
        if not (data.saturated[i] and mean > data.counts[i]):
            weighted = shape / (size + size * size / data.shapes[i])
            match, norm = match + weighted * (data.counts[i] - mean), norm + weighted * shape
    return math.log(match / norm) if match > 0 else math.nan
