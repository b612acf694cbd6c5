"""The posterior of the activities, by Markov steps on the normal equations.

A container is empty, or has an activity whose logarithm is normal about a level that is learnt.
Containers that look alike would hold a plain sampler back. So when one changes, its likest
neighbours make up for it as well as they can.
"""

import math

import numpy as np

from radiation_analysis.twin.linear_model import Normal
from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

_SPREAD = 2.0  # of the logarithm of an activity about the level
_LEVEL_SPREAD = 3.0
_NEIGHBOURS = 8
_SAMPLES, _BURN = 600, 0.25
_LEAST_SWEEPS, _UPDATES = 800, 150_000


def sample(normal: Normal, start: Floats, containers: int, seed: int) -> Floats:
    """Return rows of amplitudes. Those after the containers have a flat prior above zero."""
    sizes = np.sqrt(np.diag(normal.gram).clip(1e-200))
    gram, count = normal.gram / np.outer(sizes, sizes), len(start)
    np.fill_diagonal(gram, 1.0)
    neighbours = np.argsort(2 * np.eye(count) - gram, axis=1)[:, : min(_NEIGHBOURS, count - 1)]
    sure = start[:containers][(start * sizes)[:containers] > 5]
    level = np.log(np.median(sure if len(sure) else np.r_[5 / sizes[:containers], 1.0]))
    state = np.where(np.arange(count) < containers, start * sizes, np.maximum(start * sizes, 1e-3))
    sweeps = max(_UPDATES // count, _LEAST_SWEEPS)
    given = gram, normal.projections / sizes, np.log(sizes), np.ascontiguousarray(neighbours)
    return _chain(*given, state, containers, float(level), sweeps, seed) / sizes


@inlined
def _slab(value: float, middle: float) -> float:
    """Return the logarithm of the prior density of an activity that is not zero."""
    offset = (math.log(value) - middle) / _SPREAD
    return -(offset**2) / 2 - math.log(value * _SPREAD * math.sqrt(math.tau))


@inlined
def _weight(value: float, mean: float, information: float, middle: float, odds: float) -> float:
    """Return the logarithm of a container's posterior density over that of its being proposed."""
    fit = -information * (value - mean) ** 2 / 2
    if value == 0:
        return fit
    prior = _slab(value, middle)
    proposed = fit + math.log(information / math.tau) / 2
    return fit + odds + prior - np.logaddexp(proposed, prior)


@compiled
def _chain(
    gram: Floats,
    projections: Floats,
    scales: Floats,
    neighbours: np.ndarray,
    state: Floats,
    containers: int,
    first_level: float,
    sweeps: int,
    seed: int,
) -> Floats:
    np.random.seed(seed)  # noqa: NPY002  This is numba's own generator.
    count, level, odds = len(state), first_level, 0.0
    slopes, samples = projections.copy(), np.zeros((_SAMPLES, count))
    for j in range(count):
        for k in range(count):
            slopes[k] -= gram[j, k] * state[j]
    helpers, shares = np.empty(_NEIGHBOURS, np.int64), np.empty(_NEIGHBOURS)
    for sweep in range(sweeps):
        for j in range(count):
            size, chance = 0, np.random.random()  # noqa: NPY002
            for k in neighbours[j]:
                if state[k] > 0 and np.random.random() < 2 * chance:  # noqa: NPY002
                    helpers[size] = k
                    size += 1
            _regress(gram, j, helpers[:size], shares)
            _step(gram, slopes, scales, state, j, helpers[:size], shares, containers, level, odds)
            if j < containers and neighbours.shape[1]:
                other = neighbours[j, int(chance**2 * neighbours.shape[1])]
                if other < containers:
                    _swap(gram, slopes, scales, state, j, other, level)
        full, total = 0, 0.0
        for j in range(containers):
            if state[j] > 0:
                full, total = full + 1, total + math.log(state[j]) - scales[j]
        share = np.random.beta(1.0 + full, 2.0 + containers - full)  # noqa: NPY002
        odds, precision = math.log(share / (1 - share)), full / _SPREAD**2 + _LEVEL_SPREAD**-2
        level = (total / _SPREAD**2 + first_level / _LEVEL_SPREAD**2) / precision
        level += np.random.standard_normal() / math.sqrt(precision)  # noqa: NPY002
        if sweep >= _BURN * sweeps:
            row = int((sweep - _BURN * sweeps) / ((1 - _BURN) * sweeps) * _SAMPLES)
            for j in range(count):
                samples[row, j] = state[j]
    return samples


@inlined
def _regress(gram: Floats, j: int, helpers: np.ndarray, shares: Floats) -> None:
    """Find how much of each helper best stands in for one of column j. It need not be exact."""
    for a in range(len(helpers)):
        shares[a] = 0.0
    for _ in range(30 if len(helpers) > 1 else 1):
        for a in range(len(helpers)):
            rest = gram[j, helpers[a]]
            for b in range(len(helpers)):
                rest -= gram[helpers[a], helpers[b]] * shares[b]
            shares[a] += rest


@inlined
def _change(gram: Floats, slopes: Floats, state: Floats, j: int, value: float) -> None:
    step, state[j] = value - state[j], value
    for k in range(len(state)):
        slopes[k] -= gram[j, k] * step


@compiled
def _step(
    gram: Floats,
    slopes: Floats,
    scales: Floats,
    state: Floats,
    j: int,
    helpers: np.ndarray,
    shares: Floats,
    containers: int,
    level: float,
    odds: float,
) -> None:
    """Propose nothing, what the readings ask for, or what the prior does, a third of the time each."""
    slope, information = slopes[j], 1.0
    for a in range(len(helpers)):
        slope -= shares[a] * slopes[helpers[a]]
        information -= 2 * shares[a] * gram[j, helpers[a]]
        for b in range(len(helpers)):
            information += shares[a] * shares[b] * gram[helpers[a], helpers[b]]
    information, middle = max(information, 1e-9), level + scales[j]
    mean, choice = state[j] + slope / information, np.random.random()  # noqa: NPY002
    draw = np.random.standard_normal()  # noqa: NPY002
    value, gain = mean + draw / math.sqrt(information), 0.0
    if j < containers and choice < 2 / 3:
        value = 0.0 if choice < 1 / 3 else math.exp(middle + _SPREAD * draw)
    if value < 0 or value == state[j]:
        return
    if j < containers:
        gain = _weight(value, mean, information, middle, odds)
        gain -= _weight(state[j], mean, information, middle, odds)
    step = value - state[j]
    for a in range(len(helpers)):
        k = helpers[a]
        after = state[k] - shares[a] * step
        if after <= 0:
            return
        if k < containers:
            gain += _slab(after, level + scales[k]) - _slab(state[k], level + scales[k])
    if math.log(np.random.random() + 1e-300) < gain:  # noqa: NPY002
        _change(gram, slopes, state, j, value)
        for a in range(len(helpers)):
            _change(gram, slopes, state, helpers[a], state[helpers[a]] - shares[a] * step)


@compiled
def _swap(
    gram: Floats, slopes: Floats, scales: Floats, state: Floats, j: int, k: int, level: float
) -> None:
    """Let two containers trade what they give the readings."""
    step = state[k] - state[j]
    gain = step * (slopes[j] - slopes[k]) - step**2 * (1 - gram[j, k])
    for own, other in ((j, k), (k, j)):
        if state[own] > 0:
            gain += _slab(state[own], level + scales[other]) - _slab(
                state[own], level + scales[own]
            )
    if step != 0 and math.log(np.random.random() + 1e-300) < gain:  # noqa: NPY002
        before = state[j]
        _change(gram, slopes, state, j, state[k])
        _change(gram, slopes, state, k, before)
