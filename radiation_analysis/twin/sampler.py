"""The posterior of the activities, by Markov steps on the normal equations.

A container is empty, or has an activity whose logarithm is normal about a level, and
with a spread, that are both learnt. Containers that look alike would hold a plain sampler back.
So when one changes, its likest neighbours make up for it as well as they can.
"""

import math

import numpy as np

from radiation_analysis.twin.linear_model import Normal
from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.steps import normal, seed_steps, uniform

_SPREAD, _AS_SURE_AS = 1.6, 5.0  # of an activity's logarithm, and how many containers that is worth
_LEVEL_SPREAD = 3.0
_NEIGHBOURS = 8
_SAMPLES, _BURN = 600, 0.25
_LEAST_SWEEPS, _UPDATES = 800, 150_000

Prior = tuple[float, float, float]  # the level, the spread, and the logarithm of the odds of any


def sample(equations: Normal, start: Floats, containers: int, seed: int) -> Floats:
    """Return rows of amplitudes. Those after the containers have a flat prior above zero."""
    sizes = np.sqrt(np.diag(equations.gram).clip(1e-200))
    gram, count = equations.gram / np.outer(sizes, sizes), len(start)
    np.fill_diagonal(gram, 1.0)
    neighbours = np.argsort(2 * np.eye(count) - gram, axis=1)[:, : min(_NEIGHBOURS, count - 1)]
    sure = start[:containers][(start * sizes)[:containers] > 5]
    level = np.log(np.median(sure if len(sure) else np.r_[5 / sizes[:containers], 1.0]))
    state = np.where(np.arange(count) < containers, start * sizes, np.maximum(start * sizes, 1e-3))
    sweeps = max(_UPDATES // count, _LEAST_SWEEPS)
    given = gram, equations.projections / sizes, np.log(sizes), np.ascontiguousarray(neighbours)
    seed_steps(seed)
    return _chain(*given, state, containers, float(level), sweeps) / sizes


@inlined
def _slab(value: float, scale: float, prior: Prior) -> float:
    """Return the logarithm of the prior density of an activity that is not zero."""
    offset = (math.log(value) - scale - prior[0]) / prior[1]
    return -(offset**2) / 2 - math.log(value * prior[1] * math.sqrt(math.tau))


@inlined
def _weight(value: float, mean: float, information: float, scale: float, prior: Prior) -> float:
    """Return the logarithm of a container's posterior density over that of its being proposed."""
    fit = -information * (value - mean) ** 2 / 2
    if value == 0:
        return fit
    slab = _slab(value, scale, prior)
    proposed = fit + math.log(information / math.tau) / 2
    return fit + prior[2] + slab - np.logaddexp(proposed, slab)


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
) -> Floats:
    count, prior = len(state), (first_level, _SPREAD, 0.0)
    slopes, samples = projections.copy(), np.zeros((_SAMPLES, count))
    for j in range(count):
        for k in range(count):
            slopes[k] -= gram[j, k] * state[j]
    helpers, shares = np.empty(_NEIGHBOURS, np.int64), np.empty(_NEIGHBOURS)
    burn = int(_BURN * sweeps)
    for sweep in range(sweeps):
        for j in range(count):
            size, chance = 0, uniform()
            for k in neighbours[j]:
                if state[k] > 0 and uniform() < 2 * chance:
                    helpers[size] = k
                    size += 1
            _regress(gram, j, helpers[:size], shares)
            _step(gram, slopes, scales, state, j, helpers[:size], shares, containers, prior)
            if j < containers and neighbours.shape[1]:
                other = neighbours[j, int(chance**2 * neighbours.shape[1])]
                if other < containers:
                    _swap(gram, slopes, scales, state, j, other, prior)
        prior = _renewed(prior, state, scales, containers, first_level)
        if sweep >= burn:
            row = (sweep - burn) * _SAMPLES // (sweeps - burn)
            for j in range(count):
                samples[row, j] = state[j]
    return samples


@compiled
def _renewed(prior: Prior, state: Floats, scales: Floats, containers: int, first: float) -> Prior:
    full, total, squares = 0, 0.0, _AS_SURE_AS * _SPREAD**2
    for j in range(containers):
        if state[j] > 0:
            own = math.log(state[j]) - scales[j]
            full, total, squares = full + 1, total + own, squares + (own - prior[0]) ** 2
    variance = squares / np.random.chisquare(_AS_SURE_AS + full)  # noqa: NPY002
    precision = full / variance + _LEVEL_SPREAD**-2
    level = (total / variance + first / _LEVEL_SPREAD**2) / precision
    share = np.random.beta(1.0 + full, 2.0 + containers - full)  # noqa: NPY002
    return (
        level + normal() / math.sqrt(precision),
        math.sqrt(variance),
        math.log(share / (1 - share)),
    )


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
    prior: Prior,
) -> None:
    """Propose nothing, what the readings ask for, or what the prior does, each as often."""
    slope, information = slopes[j], 1.0
    for a in range(len(helpers)):
        slope -= shares[a] * slopes[helpers[a]]
        information -= 2 * shares[a] * gram[j, helpers[a]]
        for b in range(len(helpers)):
            information += shares[a] * shares[b] * gram[helpers[a], helpers[b]]
    information = max(information, 1e-9)
    mean, choice = state[j] + slope / information, uniform()
    draw = normal()
    value, gain = mean + draw / math.sqrt(information), 0.0
    if j < containers and choice < 2 / 3:
        value = 0.0 if choice < 1 / 3 else math.exp(scales[j] + prior[0] + prior[1] * draw)
    if value < 0 or value == state[j]:
        return
    if j < containers:
        gain = _weight(value, mean, information, scales[j], prior)
        gain -= _weight(state[j], mean, information, scales[j], prior)
    step = value - state[j]
    for a in range(len(helpers)):
        k = helpers[a]
        after = state[k] - shares[a] * step
        if after <= 0:
            return
        if k < containers:
            gain += _slab(after, scales[k], prior) - _slab(state[k], scales[k], prior)
    if math.log(uniform() + 1e-300) < gain:
        _change(gram, slopes, state, j, value)
        for a in range(len(helpers)):
            _change(gram, slopes, state, helpers[a], state[helpers[a]] - shares[a] * step)


@compiled
def _swap(
    gram: Floats, slopes: Floats, scales: Floats, state: Floats, j: int, k: int, prior: Prior
) -> None:
    """Let two containers trade what they give the readings."""
    step = state[k] - state[j]
    gain = step * (slopes[j] - slopes[k]) - step**2 * (1 - gram[j, k])
    for own, other in ((j, k), (k, j)):
        if state[own] > 0:
            gain += _slab(state[own], scales[other], prior) - _slab(state[own], scales[own], prior)
    if step != 0 and math.log(uniform() + 1e-300) < gain:
        before = state[j]
        _change(gram, slopes, state, j, state[k])
        _change(gram, slopes, state, k, before)
