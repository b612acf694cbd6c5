"""What the particles' Metropolis-Hastings steps share: their state, their dice and their test."""

import math
from typing import NamedTuple

import numpy as np

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.belief import (
    BACKGROUND,
    CAME,
    WENT,
    Belief,
    Swarm,
    cost_of,
)
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import Views, copy_row

_CAME_LATER, _WENT = 0.05, 0.002  # The prior odds that a source came, or went, at some change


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


@compiled
def seed_steps(number: int) -> None:
    np.random.seed(number)  # noqa: NPY002  This is numba's own generator, one for each thread.


@inlined
def uniform() -> float:
    return np.random.random()  # noqa: NPY002


@inlined
def normal() -> float:
    return np.random.standard_normal()  # noqa: NPY002


@inlined
def any_step(largest: float) -> float:
    """Return a normal step of any size down to a thirtieth, to suit any state of knowledge."""
    return largest * 30 ** -uniform() * normal()


@inlined
def pick(weights: Floats) -> int:
    left = uniform() * total_of(weights)
    for i in range(len(weights)):
        left -= weights[i]
        if left < 0:
            return i
    return len(weights) - 1


@inlined
def bisect(totals: Floats, value: float) -> int:
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if totals[middle] < value else (low, middle)
    return low


@inlined
def total_of(values: Floats) -> float:
    total = 1e-300
    for value in values:
        total += value
    return total


@inlined
def try_part(work: Work, p: int, slot: int, part: Floats, gain: float, rates: Floats) -> bool:
    """Decide on another part for one source, and keep the rates and the cost if it is taken."""
    background, now, before = (
        math.exp(work.swarm.shared[p, BACKGROUND]),
        work.rates[p],
        work.parts[p, slot],
    )
    for i in range(len(part)):
        rates[i] = max(now[i] - before[i], background) + part[i]
    is_taken = try_rates(work, p, rates, gain)
    if is_taken:
        copy_row(before, part)
    return is_taken


@inlined
def try_rates(work: Work, p: int, rates: Floats, gain: float) -> bool:
    most = work.swarm.costs[p] + (gain - math.log(uniform())) / work.power
    cost = cost_of(work.data, rates, most)
    if cost < math.inf:
        work.swarm.costs[p] = cost
        copy_row(work.rates[p], rates)
    return cost < math.inf


@inlined
def draw_lifetime(source: Floats, latest: float) -> None:
    """A source was always there, or came, or went. The latest change is the likeliest time."""
    source[CAME], source[WENT] = 0.0, math.inf
    if latest and uniform() < 2 / 3:
        epoch = latest if uniform() < 0.5 else 1.0 + int(uniform() * latest)
        source[CAME if uniform() < 0.5 else WENT] = epoch
        if source[WENT] > 1 and source[WENT] < math.inf and uniform() < 0.5:
            source[CAME] = 1.0 + int(uniform() * (source[WENT] - 1))


@inlined
def lifetime_gain(source: Floats, latest: float) -> float:
    """Return the logarithm of a lifetime's prior probability over that of its being drawn."""
    if not latest:
        return 0.0
    odds = _WENT if source[WENT] < math.inf else _CAME_LATER if source[CAME] else 1.0
    return math.log(3 * odds)
