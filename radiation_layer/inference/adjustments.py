"""The particles' steps that leave every source in its place, and so need no new depths."""

import math

import numpy as np

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.belief import (
    BACKGROUND,
    LEVEL,
    OPACITY,
    SCATTER,
    SOURCE_WIDTH,
    STRENGTH,
    WALLS,
    Belief,
    shine,
    source_cost,
    strength_density,
)
from radiation_layer.inference.running_pool import copy_row
from radiation_layer.inference.steps import (
    Work,
    any_step,
    draw_lifetime,
    lifetime_gain,
    try_part,
    try_rates,
    uniform,
)

_SEEN = (BACKGROUND, BACKGROUND, WALLS, SCATTER)
_UNSEEN = (LEVEL, LEVEL, LEVEL, WALLS)


@compiled
def adjust(work: Work) -> None:
    """Let each particle try one change that needs no new depths."""
    swarm, belief = work.swarm, work.belief
    part, rates = np.empty(len(work.wants)), np.empty(len(work.wants))
    new, latest = np.empty(SOURCE_WIDTH), work.epoch
    for p in range(len(swarm.numbers)):
        number, shared = swarm.numbers[p], swarm.shared[p]
        is_seen = uniform() * (number + 2) < 1 or not number
        columns = _SEEN if is_seen else _UNSEEN
        _try_shared(work, p, columns[int(uniform() * len(columns))], is_seen)
        if is_seen:
            continue
        slot, choice, gain = int(uniform() * number), uniform(), 0.0
        old = swarm.sources[p, slot]
        copy_row(new, old)
        if choice > 0.75:
            _try_trade(work, p, slot, rates)
            continue
        if latest and choice < 0.2:
            draw_lifetime(new, latest)
            gain = lifetime_gain(new, latest) - lifetime_gain(old, latest)
        elif choice < 0.5:
            new[STRENGTH] += any_step(1.0)
        else:
            change = any_step(2 * belief.opacity_spread)
            new[OPACITY] += change
            # Seen through a wall, a source may be stronger and the wall thicker.
            depth = swarm.depths[p, slot, int(uniform() * len(part))] * (uniform() < 0.5)
            new[STRENGTH] += depth * (math.exp(new[OPACITY]) - math.exp(old[OPACITY]))
        gain += source_cost(old, shared, belief) - source_cost(new, shared, belief)
        if abs(new[STRENGTH]) < 100:
            shine(part, new, shared, swarm.depths[p, slot], work.data, work.views)
            if try_part(work, p, slot, part, gain, rates):
                copy_row(old, new)


@inlined
def _try_trade(work: Work, p: int, slot: int, rates: Floats) -> None:
    """Shift some of one bin's rate between a source and another, or the background.

    Without this, whichever first came to explain the readings would keep them.
    """
    swarm, belief, parts = work.swarm, work.belief, work.parts[p]
    shared, pivot = swarm.shared[p], int(uniform() * len(rates))
    other = int(uniform() * swarm.numbers[p])
    is_background, background = other == slot, math.exp(shared[BACKGROUND])
    own, theirs = parts[slot, pivot], background if is_background else parts[other, pivot]
    ratio = math.exp(any_step(4.0))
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
    if try_rates(work, p, rates, gain):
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
    change = any_step(belief.spreads[column])
    shared[column] += change
    mean, spread = belief.means[column], belief.spreads[column]
    gain = ((old[column] - mean) ** 2 - (shared[column] - mean) ** 2) / 2 / spread**2
    for k in range(len(sources)):
        sources[k, OPACITY] += change if is_seen and column == WALLS else 0.0
        gain += source_cost(present[k], old, belief) - source_cost(sources[k], shared, belief)
    if not is_seen:
        if math.log(uniform()) < gain:
            old[column] = shared[column]
        return
    parts, rates = work.parts[p].copy(), np.full(len(work.wants), math.exp(shared[BACKGROUND]))
    for k in range(len(sources)):
        if column != BACKGROUND:
            shine(parts[k], sources[k], shared, swarm.depths[p, k], work.data, work.views)
        for i in range(len(rates)):
            rates[i] += parts[k, i]
    if try_rates(work, p, rates, gain):
        old[column] = shared[column]
        for k in range(len(sources)):
            present[k, OPACITY] = sources[k, OPACITY]
            copy_row(work.parts[p, k], parts[k])
