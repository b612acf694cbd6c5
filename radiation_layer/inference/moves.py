"""Metropolis-Hastings steps on the particles, with the jumps in number of Green (1995).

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
    CAME,
    LEVEL,
    OPACITY,
    SCATTER,
    SOURCE_WIDTH,
    STRENGTH,
    WALLS,
    WENT,
    Belief,
    Swarm,
    X,
    Y,
    Z,
    cost_of,
    odds_at,
    prior_strength,
    shine,
    source_cost,
    strength_density,
)
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import Views, copy_row

_BIRTHS = 0.25  # of the steps, and as many are deaths
_NEAREST, _FARTHEST = 0.15, 8.0  # m from a bin to a source that is tried for its sake
_FIT_SPREAD = 0.5  # of the logarithm of a new strength, about that of a linear fit
_CAME_LATER, _WENT = 0.05, 0.002  # The prior odds that a source came, or went, at some change
_SEEN = (BACKGROUND, BACKGROUND, WALLS, SCATTER)
_UNSEEN = (LEVEL, LEVEL, LEVEL, WALLS)


class Work(NamedTuple):
    """What the steps of one update share.

    Attributes:
        parts, rates: As `rates_at_bins` gives them. They are kept up to date.
        wants: The probability, for each bin, that a new source is tried for its sake.
        power: That to which the likelihood is raised, for annealing.
        epoch: The latest of the bins'.
    """

    swarm: Swarm
    belief: Belief
    data: Counts
    views: Views
    parts: Floats
    rates: Floats
    wants: Floats
    power: float
    epoch: float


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
def seed(number: int) -> None:
    np.random.seed(number)  # noqa: NPY002  This is numba's own generator, one for each thread.


@inlined
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@inlined
def _normal() -> float:
    return np.random.standard_normal()  # noqa: NPY002


@inlined
def _step(largest: float) -> float:
    """Return a normal step of any size down to a thirtieth, to suit any state of knowledge."""
    return largest * 30 ** -_uniform() * _normal()


@inlined
def _pick(weights: Floats) -> int:
    left = _uniform() * _sum(weights)
    for i in range(len(weights)):
        left -= weights[i]
        if left < 0:
            return i
    return len(weights) - 1


@inlined
def _bisect(totals: Floats, value: float) -> int:
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if totals[middle] < value else (low, middle)
    return low


@inlined
def _sum(values: Floats) -> float:
    total = 1e-300
    for value in values:
        total += value
    return total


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
        number, choice, new = swarm.numbers[p], _uniform(), sources[made]
        slot = int(_uniform() * number)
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
            pivots[made] = _pick(work.parts[p, slot])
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
            is_fitted = _uniform() < 0.5 and not math.isnan(fitted)
            drawn = prior_strength(shared[LEVEL], belief)
            new[STRENGTH] = fitted + _FIT_SPREAD * _normal() if is_fitted else drawn
            gain = _birth_gain(work, new, shared, slot, fitted)
            work.parts[p, slot].fill(0.0)
        else:
            old, before, pivot = swarm.sources[p, slot], work.parts[p, slot], proposals.pivots[n]
            if not (part[pivot] > 0 and before[pivot] > 0):
                continue
            new[STRENGTH] = math.log(before[pivot] / part[pivot])
            gain = proposals.gains[n] + source_cost(old, shared, belief)
            gain += math.log(_sum(before) / _sum(part)) - new[STRENGTH]  # of picking that pivot
            gain -= source_cost(new, shared, belief)
        strength = math.exp(new[STRENGTH])
        for i in range(len(part)):
            part[i] *= strength
        if _try_part(work, p, slot, part, gain, rates):
            copy_row(swarm.sources[p, slot], new)
            copy_row(swarm.depths[p, slot], depths[n])
            swarm.numbers[p] += is_birth


@compiled
def adjust(work: Work) -> None:
    """Let each particle try one change that needs no new depths."""
    swarm, belief = work.swarm, work.belief
    part, rates = np.empty(len(work.wants)), np.empty(len(work.wants))
    new, latest = np.empty(SOURCE_WIDTH), work.epoch
    for p in range(len(swarm.numbers)):
        number, shared = swarm.numbers[p], swarm.shared[p]
        is_seen = _uniform() * (number + 2) < 1 or not number
        columns = _SEEN if is_seen else _UNSEEN
        _try_shared(work, p, columns[int(_uniform() * len(columns))], is_seen)
        if is_seen:
            continue
        slot, choice, gain = int(_uniform() * number), _uniform(), 0.0
        old = swarm.sources[p, slot]
        copy_row(new, old)
        if choice > 0.75:
            _try_trade(work, p, slot, rates)
            continue
        if latest and choice < 0.2:
            _draw_lifetime(new, latest)
            gain = _lifetime_gain(new, latest) - _lifetime_gain(old, latest)
        elif choice < 0.5:
            new[STRENGTH] += _step(1.0)
        else:
            change = _step(2 * belief.opacity_spread)
            new[OPACITY] += change
            # Seen through a wall, a source may be stronger and the wall thicker.
            depth = swarm.depths[p, slot, int(_uniform() * len(part))] * (_uniform() < 0.5)
            new[STRENGTH] += depth * (math.exp(new[OPACITY]) - math.exp(old[OPACITY]))
        gain += source_cost(old, shared, belief) - source_cost(new, shared, belief)
        if abs(new[STRENGTH]) < 100:
            shine(part, new, shared, swarm.depths[p, slot], work.data, work.views)
            if _try_part(work, p, slot, part, gain, rates):
                copy_row(old, new)


@inlined
def _try_part(work: Work, p: int, slot: int, part: Floats, gain: float, rates: Floats) -> bool:
    """Decide on another part for one source, and keep the rates and the cost if it is taken."""
    background, now, before = (
        math.exp(work.swarm.shared[p, BACKGROUND]),
        work.rates[p],
        work.parts[p, slot],
    )
    for i in range(len(part)):
        rates[i] = max(now[i] - before[i], background) + part[i]
    is_taken = _try_rates(work, p, rates, gain)
    if is_taken:
        copy_row(before, part)
    return is_taken


@inlined
def _try_rates(work: Work, p: int, rates: Floats, gain: float) -> bool:
    most = work.swarm.costs[p] + (gain - math.log(_uniform())) / work.power
    cost = cost_of(work.data, rates, most)
    if cost < math.inf:
        work.swarm.costs[p] = cost
        copy_row(work.rates[p], rates)
    return cost < math.inf


@inlined
def _try_death(work: Work, p: int, slot: int, others: Floats) -> None:
    swarm, part = work.swarm, work.parts[p, slot]
    source, shared, last = swarm.sources[p, slot], swarm.shared[p], swarm.numbers[p] - 1
    background = math.exp(shared[BACKGROUND])
    for i in range(len(part)):
        others[i] = max(work.rates[p, i] - part[i], background)
    fitted = _fitted_strength(work.data, part, math.exp(source[STRENGTH]), others)
    if _try_rates(work, p, others, -_birth_gain(work, source, shared, last, fitted)):
        copy_row(source, swarm.sources[p, last])
        copy_row(part, work.parts[p, last])
        copy_row(swarm.depths[p, slot], swarm.depths[p, last])
        swarm.numbers[p] = last


@inlined
def _try_trade(work: Work, p: int, slot: int, rates: Floats) -> None:
    """Shift some of one bin's rate between a source and another, or the background.

    Without this, whichever first came to explain the readings would keep them.
    """
    swarm, belief, parts = work.swarm, work.belief, work.parts[p]
    shared, pivot = swarm.shared[p], int(_uniform() * len(rates))
    other = int(_uniform() * swarm.numbers[p])
    is_background, background = other == slot, math.exp(shared[BACKGROUND])
    own, theirs = parts[slot, pivot], background if is_background else parts[other, pivot]
    ratio = math.exp(_step(4.0))
    less = (own + theirs) / (own * ratio + theirs + 1e-300)
    more, level = less * ratio, shared[LEVEL]
    if not (own > 0 and theirs > 0):
        return
    gain = _strength_gain(swarm.sources[p, slot, STRENGTH], more, level, belief)
    if is_background:
        before = shared[BACKGROUND] - belief.means[BACKGROUND]
        gain += (before**2 - (before + math.log(less)) ** 2) / 2 / belief.spreads[BACKGROUND] ** 2
    else:
        gain += _strength_gain(swarm.sources[p, other, STRENGTH], less, level, belief)
    for i in range(len(rates)):
        mine, yours = parts[slot, i], background if is_background else parts[other, i]
        rates[i] = max(work.rates[p, i] - mine - yours, 0.0) + more * mine + less * yours
    if _try_rates(work, p, rates, gain):
        _strengthen(work, p, slot, more)
        if is_background:
            shared[BACKGROUND] += math.log(less)
        else:
            _strengthen(work, p, other, less)


@inlined
def _strength_gain(strength: float, factor: float, level: float, belief: Belief) -> float:
    after = strength_density(strength + math.log(factor), level, belief)
    return math.log(after / strength_density(strength, level, belief))


@inlined
def _strengthen(work: Work, p: int, slot: int, factor: float) -> None:
    work.swarm.sources[p, slot, STRENGTH] += math.log(factor)
    for i in range(len(work.wants)):
        work.parts[p, slot, i] *= factor


@compiled
def _try_shared(work: Work, p: int, column: int, is_seen: bool) -> None:
    """Try another value of what the sources share.

    Args:
        is_seen: Whether the rates change. The opacities then move with the usual one.
    """
    swarm, belief = work.swarm, work.belief
    old, present = swarm.shared[p], swarm.sources[p, : swarm.numbers[p]]
    shared, sources = old.copy(), present.copy()
    change = _step(belief.spreads[column])
    shared[column] += change
    mean, spread = belief.means[column], belief.spreads[column]
    gain = ((old[column] - mean) ** 2 - (shared[column] - mean) ** 2) / 2 / spread**2
    for k in range(len(sources)):
        sources[k, OPACITY] += change if is_seen and column == WALLS else 0.0
        gain += source_cost(present[k], old, belief) - source_cost(sources[k], shared, belief)
    if not is_seen:
        if math.log(_uniform()) < gain:
            old[column] = shared[column]
        return
    parts, rates = work.parts[p].copy(), np.full(len(work.wants), math.exp(shared[BACKGROUND]))
    for k in range(len(sources)):
        if column != BACKGROUND:
            shine(parts[k], sources[k], shared, swarm.depths[p, k], work.data, work.views)
        for i in range(len(rates)):
            rates[i] += parts[k, i]
    if _try_rates(work, p, rates, gain):
        old[column] = shared[column]
        for k in range(len(sources)):
            present[k, OPACITY] = sources[k, OPACITY]
            copy_row(work.parts[p, k], parts[k])


@inlined
def _displace(source: Floats, places: Floats, pivot: int) -> float:
    """Move a source, and return the logarithm of the change of volume.

    Seen from afar or from one side, it may lie anywhere on a long curved ridge of the likelihood,
    or on its mirror image. So it also swings round a bin, moves away from it, and is reflected.
    """
    centre, choice = complex(places[pivot, 0], places[pivot, 1]), _uniform()
    offset, volume = complex(source[X], source[Y]) - centre, 0.0
    if choice < 0.3:
        offset += complex(_normal(), _normal()) * 60 ** -_uniform()
    elif choice < 0.4:
        source[Z] += _step(0.7)
    elif choice < 0.65:
        offset *= cmath.rect(1.0, _step(1.5))
    elif choice < 0.9:
        volume = 2 * _step(0.8)
        offset *= math.exp(volume / 2)
    else:
        other = (pivot + int(_uniform() * 17) - 8) % len(places)
        line = complex(places[other, 0], places[other, 1]) - centre + 1e-9
        offset = (offset / line).conjugate() * line
    source[X], source[Y] = (centre + offset).real, (centre + offset).imag
    return volume


@inlined
def _conceive(source: Floats, shared: Floats, work: Work) -> None:
    """Draw a new source, but for its strength: from the prior, or near a bin that wants one."""
    belief, box = work.belief, work.belief.box
    if _uniform() < 0.5:
        rows, columns = belief.odds.shape
        row, column = divmod(_bisect(belief.totals, _uniform() * belief.totals[-1]), columns)
        source[X] = box[0] + (box[1] - box[0]) * (column + _uniform()) / columns
        source[Y] = box[2] + (box[3] - box[2]) * (row + _uniform()) / rows
    else:
        place, angle = work.data.places[_pick(work.wants)], math.tau * _uniform()
        reach = _NEAREST * (_FARTHEST / _NEAREST) ** _uniform()
        source[X], source[Y] = (
            place[0] + reach * math.cos(angle),
            place[1] + reach * math.sin(angle),
        )
    source[Z], source[STRENGTH] = belief.height[0] + belief.height[1] * _normal(), shared[LEVEL]
    source[OPACITY] = shared[WALLS] + belief.opacity_spread * _normal()
    _draw_lifetime(source, work.epoch)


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
    return math.log(odds) + _lifetime_gain(source, work.epoch)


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


@inlined
def _draw_lifetime(source: Floats, latest: float) -> None:
    """A source was always there, or came, or went. The latest change is the likeliest time."""
    source[CAME], source[WENT] = 0.0, math.inf
    if latest and _uniform() < 2 / 3:
        epoch = latest if _uniform() < 0.5 else 1.0 + int(_uniform() * latest)
        source[CAME if _uniform() < 0.5 else WENT] = epoch
        if source[WENT] > 1 and source[WENT] < math.inf and _uniform() < 0.5:
            source[CAME] = 1.0 + int(_uniform() * (source[WENT] - 1))


@inlined
def _lifetime_gain(source: Floats, latest: float) -> float:
    """Return the logarithm of a lifetime's prior probability over that of its being drawn."""
    if not latest:
        return 0.0
    odds = _WENT if source[WENT] < math.inf else _CAME_LATER if source[CAME] else 1.0
    return math.log(3 * odds)
