"""What the particles are, what is believed of them beforehand, and what field each one gives.

A particle's rate is b + Σ S T / r². Through walls of d mean free paths, T is exp(-d), and a small
share of scattered photons that falls far more slowly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import inverse_square
from radiation_layer.inference.optimiser import deviance
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import Views

# A source: its place, the logarithms of its rate at 1 m and of the factor on its depths, the epoch
# in which it came, and that in which it was gone.
X, Y, Z, STRENGTH, OPACITY, CAME, WENT, SOURCE_WIDTH = range(8)
# What a particle's sources share, as logarithms: the background, the usual strength, the usual
# opacity, and the scattered share.
BACKGROUND, LEVEL, WALLS, SCATTER = range(4)

_PER_PATH = 64  # entries of the tables for each mean free path
_DIRECT = np.exp(-np.arange(32 * _PER_PATH) / _PER_PATH)
_SCATTERED = _DIRECT**0.2 - _DIRECT
_FREEDOM = 5.0  # of Student's distribution of a strength about the level


class Belief(NamedTuple):
    """The prior.

    Attributes:
        box: Where sources can be: left, right, bottom and top, in m.
        odds: For each cell of a raster over the box, the density of sources over the mean one.
        totals: The running sum of those, along the rows.
        number, clumping: The mean and the shape of the negative binomial number of sources.
        means, spreads: The normal distributions of what the sources share.
        height: The mean and the standard deviation of a source's z, in m.
        strength_spread, opacity_spread: Those of one source about what all share.
    """

    box: Floats
    odds: Floats
    totals: Floats
    number: float
    clumping: float
    means: Floats
    spreads: Floats
    height: tuple[float, float]
    strength_spread: float
    opacity_spread: float


class Swarm(NamedTuple):
    """The particles, each a row of every array.

    Attributes:
        numbers: How many of its rows of `sources` each uses.
        depths: The forward model's mean free paths from each source to each bin.
        costs: Minus the logarithm of each one's likelihood.
    """

    numbers: NDArray[np.int64]
    sources: Floats
    shared: Floats
    depths: NDArray[np.float32]
    costs: Floats


@inlined
def _passed(depth: float, scatter: float) -> float:
    entry = int(min(depth * _PER_PATH + 0.5, len(_DIRECT) - 1))
    return _DIRECT[entry] + scatter * _SCATTERED[entry]


@inlined
def shine(
    part: Floats, source: Floats, shared: Floats, depths: np.ndarray, data: Counts, views: Views
) -> None:
    """Fill `part` with the rate that one source gives each bin."""
    strength, opacity = math.exp(source[STRENGTH]), math.exp(source[OPACITY])
    scatter, places = min(math.exp(shared[SCATTER]), 1.0), data.places
    x, y, z, came, went = source[X], source[Y], source[Z], source[CAME], source[WENT]
    for i in range(len(part)):
        dx, dy, dz = x - places[i, 0], y - places[i, 1], z - places[i, 2]
        square = dx * dx + dy * dy + dz * dz
        rate = inverse_square(strength * _passed(opacity * depths[i], scatter), square)
        if views.sharpnesses[i]:
            along = dx * views.axes[i, 0] + dy * views.axes[i, 1] + dz * views.axes[i, 2]
            inside = math.exp(views.sharpnesses[i] * (along / math.sqrt(square + 1e-12) - 1))
            rate *= views.leakages[i] + (1 - views.leakages[i]) * inside
        part[i] = rate if came <= views.epochs[i] < went else 0.0


@inlined
def cost_of(data: Counts, rates: Floats, most: float) -> float:
    """Return the sum of the bins' `penalty`, or infinity as soon as that is over `most`."""
    cost, product = 0.0, 1.0
    for i in range(len(rates) - 1, -1, -1):
        product *= 1 + deviance(data, i, rates[i]) / data.tails
        if i % 8 == 0:
            cost, product = cost + data.tails / 2 * math.log(product), 1.0
            if not cost <= most:
                return math.inf
    return cost


@inlined
def strength_density(strength: float, level: float, belief: Belief) -> float:
    """Return the prior density of the logarithm of a strength."""
    offset = (strength - level) / belief.strength_spread
    return 0.3796 / belief.strength_spread / (1 + offset**2 / _FREEDOM) ** 3


@inlined
def prior_strength(level: float, belief: Belief) -> float:
    return level + belief.strength_spread * np.random.standard_t(_FREEDOM)  # noqa: NPY002


@inlined
def odds_at(source: Floats, belief: Belief) -> float:
    box, (rows, columns) = belief.box, belief.odds.shape
    row = (source[Y] - box[2]) / (box[3] - box[2]) * rows
    column = (source[X] - box[0]) / (box[1] - box[0]) * columns
    return belief.odds[int(row), int(column)] if 0 <= row < rows and 0 <= column < columns else 0.0


@inlined
def source_cost(source: Floats, shared: Floats, belief: Belief) -> float:
    """Return minus the logarithm of a source's prior density, up to a constant."""
    odds = odds_at(source, belief)
    if not odds:
        return math.inf
    height = (source[Z] - belief.height[0]) / belief.height[1]
    opacity = (source[OPACITY] - shared[WALLS]) / belief.opacity_spread
    density = strength_density(source[STRENGTH], shared[LEVEL], belief)
    return (height**2 + opacity**2) / 2 - math.log(odds * density)


@compiled
def rates_at_bins(swarm: Swarm, data: Counts, views: Views) -> tuple[Floats, Floats]:
    """Return each source's part of each bin's rate, and each particle's rates. Renew the costs."""
    parts = np.empty((*swarm.sources.shape[:2], len(data.counts)))
    rates = np.empty((len(parts), len(data.counts)))
    for p in range(len(parts)):
        rates[p].fill(math.exp(swarm.shared[p, BACKGROUND]))
        for k in range(swarm.numbers[p]):
            shine(
                parts[p, k], swarm.sources[p, k], swarm.shared[p], swarm.depths[p, k], data, views
            )
            for i in range(len(data.counts)):
                rates[p, i] += parts[p, k, i]
        swarm.costs[p] = cost_of(data, rates[p], math.inf)
    return parts, rates


@compiled
def add_field(
    sums: Floats, sources: Floats, shared: Floats, depths: Floats, points: Floats, blur: float
) -> None:
    """Add one particle's rates at points (3, P) to `sums[0]`, and their roots and squares below.

    Args:
        blur: It is added to each squared distance, in m².
    """
    rates = np.full(points.shape[1], math.exp(shared[BACKGROUND]))
    scatter, passed = min(math.exp(shared[SCATTER]), 1.0), np.empty(len(rates))
    xs, ys, zs = points[0], points[1], points[2]
    for k in range(len(sources)):
        x, y, z = sources[k, X], sources[k, Y], sources[k, Z]
        strength, opacity = math.exp(sources[k, STRENGTH]), math.exp(sources[k, OPACITY])
        for i in range(len(rates)):
            passed[i] = _passed(opacity * depths[k, i], scatter)
        for i in range(len(rates)):
            square = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2 + blur
            rates[i] += inverse_square(strength * passed[i], square)
    for i in range(len(rates)):
        sums[0, i] += rates[i]
        sums[1, i] += math.sqrt(rates[i])
        sums[2, i] += rates[i] ** 2
