"""Samples of the posterior around one optimum.

Seen from afar or from one side, a source may lie anywhere on a long curved ridge of the likelihood.
An optimum and its covariance would hide that.
"""

import math

import numpy as np

from radiation_core.compiled import compiled
from radiation_core.transforms import Floats
from radiation_layer.inference.optimiser import deviance, field, part, penalty
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.steps import normal, uniform

_SWEEPS = 12  # between samples


@compiled
def sample(
    start: Floats, data: Counts, depth: Floats, prior: Floats, roots: Floats, count: int, seed: int
) -> Floats:
    """Return `count` sets of parameters, by Metropolis steps on one source at a time.

    Args:
        roots: For each source, a root (4, 4) of its covariance with the others held still.
    """
    np.random.seed(seed)  # noqa: NPY002  This is numba's own generator, one for each thread.
    now, bins = start.copy(), len(data.counts)
    parts = np.empty((len(depth) + 1, bins))
    for block in range(len(parts)):
        _fill(parts[block], now, block, data, depth)
    pivots = [data.places[parts[block].argmax()] for block in range(len(parts))]
    rates = parts.sum(axis=0)
    cost = _cost(now, rates, data, prior)
    samples, changed = np.empty((count, len(now))), np.empty(bins)
    for sweep in range(count * _SWEEPS):
        for block in range(len(parts)):
            tried, volume = now.copy(), 0.0
            if block == len(depth):
                tried[0] += normal() * 10 ** (-2 * uniform())
            else:
                volume = _move(tried[2 + 4 * block : 6 + 4 * block], roots[block], pivots[block])
            _fill(changed, tried, block, data, depth)
            others = np.maximum(rates - parts[block], 0.0)
            new_cost = _cost(tried, others + changed, data, prior)
            if math.log(uniform()) < cost - new_cost + volume:
                now, cost, rates, parts[block] = tried, new_cost, others + changed, changed
        samples[sweep // _SWEEPS] = now
    return samples


@compiled
def joint_steps(
    start: Floats, data: Counts, depth: Floats, prior: Floats, root: Floats, steps: int
) -> Floats:
    """Take Metropolis steps on all parameters at once, for sources that trade strength.

    Args:
        root: A root of the parameters' covariance.
    """
    now, rates = start.copy(), field(start, data.places, depth)[0]
    cost, changed = _cost(now, rates, data, prior), np.empty(len(rates))
    for _ in range(steps):
        tried, size = now.copy(), 2.4 / math.sqrt(len(now)) * (1.0 if uniform() < 0.8 else 0.2)
        for column in range(len(now)):
            tried += root[:, column] * (size * normal())
        rates[:] = 0.0
        for block in range(len(depth) + 1):
            _fill(changed, tried, block, data, depth)
            rates += changed
        new_cost = _cost(tried, rates, data, prior)
        if tried[1] >= 0 and math.log(uniform()) < cost - new_cost:
            now, cost = tried, new_cost
    return now


@compiled
def _move(source: Floats, root: Floats, pivot: Floats) -> float:
    """Change a source, and return the logarithm of the change of volume."""
    if uniform() < 0.5:
        size = 10 ** (0.2 - uniform())
        for column in range(4):
            source += root[:, column] * (size * normal())
        return 0.0
    # Swing it round the bin that sees it best, or make it farther and stronger.
    change = 0.6 * 10 ** -uniform() * normal() * (1 + 0j if uniform() < 0.5 else 1j)
    offset = complex(source[0] - pivot[0], source[1] - pivot[1]) * np.exp(change)
    source[0], source[1] = pivot[0] + offset.real, pivot[1] + offset.imag
    source[3] += 2 * change.real
    return 2 * change.real


@compiled
def _fill(rates: Floats, parameters: Floats, block: int, data: Counts, depth: Floats) -> None:
    if block == len(depth):
        rates[:] = math.exp(parameters[0])
        return
    source = parameters[2 + 4 * block : 6 + 4 * block]
    for index in range(len(rates)):
        rates[index] = part(source, parameters[1], data.places[index], depth[block, index])[0]


@compiled
def _cost(parameters: Floats, rates: Floats, data: Counts, prior: Floats) -> float:
    cost = (((parameters - prior[0]) / prior[1]) ** 2).sum() / 2
    for index in range(len(rates)):
        cost += penalty(data, deviance(data, index, rates[index]))
    return cost
