"""The compiled parts of the source fit: its field, its likelihood, and the way to an optimum.

Parameters are ln(background), the exponent a of the transmission T, and for each source x, y, z and
ln S, with S its unshielded rate at 1 m. The field is b + sum(S T^a / r²). `depth` is -ln T for each
source and bin. It is held still here, since only Python can ask for a transmission.
"""

import math

import numpy as np

from radiation_core.compiled import compiled, inlined
from radiation_core.detector.dead_time import observed_rate, observed_slope
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import inverse_square
from radiation_layer.inference.pooling import Counts

_MOST_STEPS = 30
_LONGEST_STEP = 2.0  # in m, or in a logarithm
_CONVERGED = 0.005


inlined(observed_rate)
inlined(observed_slope)


@inlined
def part(source: Floats, exponent: float, place: Floats, depth: float) -> tuple[float, float]:
    """Return one source's rate at a place, and the square of its distance."""
    square = (place[0] - source[0]) ** 2 + (place[1] - source[1]) ** 2 + (place[2] - source[2]) ** 2
    return inverse_square(math.exp(source[3] - exponent * depth), square), square


@inlined
def _shown(data: Counts, rate: float) -> float:
    return observed_rate(rate, data.dead_time, data.paralysable) if data.dead_time else rate


@inlined
def deviance(data: Counts, index: int, rate: float) -> float:
    """Return a bin's deviance. A saturated one counts only against a rate that is below it."""
    n, m = data.counts[index], _shown(data, rate) * data.exposures[index]
    shape = data.shapes[index]
    if data.saturated[index] and m > n:
        return 0.0
    own = n * math.log(n / m) if n > 0 else 0.0
    return max(2 * (own - (n + shape) * math.log((n + shape) / (m + shape))), 0.0)


@inlined
def penalty(data: Counts, deviance: float) -> float:
    """Return minus the logarithm of a bin's likelihood, with tails as heavy as Student's."""
    return data.tails / 2 * math.log1p(deviance / data.tails)


@compiled
def field(parameters: Floats, places: Floats, depth: Floats) -> tuple[Floats, Floats]:
    """Return the rate at each place, and its derivatives (places, parameters)."""
    rates = np.full(len(places), math.exp(parameters[0]))
    slopes = np.zeros((len(places), len(parameters)))
    slopes[:, 0] = rates
    for number in range(len(depth)):
        first = 2 + 4 * number
        source = parameters[first : first + 4]
        for index in range(len(places)):
            rate, square = part(source, parameters[1], places[index], depth[number, index])
            rates[index] += rate
            slopes[index, 1] -= rate * depth[number, index]
            for axis in range(3):
                slopes[index, first + axis] = inverse_square(2 * rate, square) * (
                    places[index, axis] - source[axis]
                )
            slopes[index, first + 3] = rate
    return rates, slopes


@compiled
def assess(
    parameters: Floats, data: Counts, depth: Floats, prior: Floats
) -> tuple[float, Floats, Floats]:
    """Return minus the logarithm of the posterior density, its gradient and Fisher's information.

    Args:
        prior: The means and the standard deviations of the parameters, (2, parameters).
    """
    rates, slopes = field(parameters, data.places, depth)
    offsets = (parameters - prior[0]) / prior[1]
    cost, gradient = (offsets**2).sum() / 2, offsets / prior[1]
    information = np.diag(prior[1] ** -2)
    for index in range(len(rates)):
        exposure, row = data.exposures[index], slopes[index]
        mean, gain = _shown(data, rates[index]) * exposure, 1.0
        if data.dead_time:
            gain = observed_slope(rates[index], data.dead_time, data.paralysable)
        if data.saturated[index] and mean > data.counts[index]:
            continue
        misfit = deviance(data, index, rates[index])
        cost += penalty(data, misfit)
        weight = (
            gain * exposure / (mean + mean * mean / data.shapes[index]) / (1 + misfit / data.tails)
        )
        for one in range(len(row)):
            gradient[one] += weight * (mean - data.counts[index]) * row[one]
            scaled = weight * gain * exposure * row[one]
            for other in range(len(row)):
                information[one, other] += scaled * row[other]
    return cost, gradient, information


@compiled
def descend(start: Floats, data: Counts, depth: Floats, prior: Floats) -> Floats:
    """Take a bounded number of Levenberg-Marquardt steps towards the nearest optimum."""
    parameters, damping = start.copy(), 0.01
    cost, gradient, information = assess(parameters, data, depth, prior)
    for _ in range(_MOST_STEPS):
        damped = information + np.diag(damping * np.diag(information))
        if parameters[1] == 0 and gradient[1] > 0:  # A wall cannot add to the rate.
            damped[1, 1] *= 1e12
        step = -np.linalg.solve(damped, gradient)
        tried = parameters + step / max(np.abs(step).max() / _LONGEST_STEP, 1.0)
        tried[1] = max(tried[1], 0.0)
        outcome = assess(tried, data, depth, prior)
        if outcome[0] < cost:
            gain, parameters, damping = cost - outcome[0], tried, max(damping / 5, 1e-7)
            cost, gradient, information = outcome
            if gain < _CONVERGED:
                break
        else:
            damping *= 8
    return parameters
