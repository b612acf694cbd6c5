"""The particles' steps, against distributions that are known in closed form."""

import numpy as np
import pytest
from scipy import stats

from radiation_layer.inference.belief import BACKGROUND, LEVEL, STRENGTH, Belief, X
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.particles import Particles
from radiation_layer.inference.running_pool import RunningPool, rows_of
from radiation_layer.survey.counting import Count

ODDS = np.array([[1.5, 0.5]])  # Three sources in four lie at x < 0.


def sampled(counts, number, updates):
    """Return the numbers of sources, the sources, and what they share, over many updates."""
    box, means, spreads = np.array([-5.0, 5, -5, 5]), np.log([1, 100, 1, 0.02]), np.full(4, 0.5)
    belief = Belief(box, ODDS, ODDS.cumsum(), number, 2.0, means, spreads, (-0.3, 0.4), 0.8, 0.4)
    pool, particles, forward, swarms = RunningPool(), Particles(), ForwardModel(), []
    pool.add(rows_of(counts))
    for _ in range(updates):
        particles.update(*pool.counts(), forward, belief)
        swarms += zip(*(each.copy() for each in particles.swarm[:3]), strict=True)
    numbers, sources, shared = zip(*swarms[len(swarms) // 10 :], strict=True)
    present = np.vstack([own[:n] for n, own in zip(numbers, sources, strict=True)])
    return np.array(numbers), present, np.array(shared)


def test_readings_that_tell_nothing_leave_the_prior():
    nothing = [Count((x, 0.3 * x * x, 0), 0.0, 1e-9) for x in (-2.0, 0.0, 1.0, 3.0)]

    numbers, sources, shared = sampled(nothing, 3.0, 400)

    shares = np.bincount(numbers)[:6] / len(numbers)
    assert shares == pytest.approx(stats.nbinom(2, 2 / (2 + 3)).pmf(range(6)), abs=0.025)
    assert (sources[:, X] < 0).mean() == pytest.approx(0.75, abs=0.025)
    assert sources[:, STRENGTH].mean() == pytest.approx(np.log(100), abs=0.1)
    assert shared[:, [BACKGROUND, LEVEL]].std(axis=0) == pytest.approx([0.5, 0.5], rel=0.1)


def test_with_no_source_the_background_has_the_posterior_that_integration_gives():
    counts = [4, 7, 5, 3, 6, 5]

    _, _, shared = sampled([Count((x, 0, 0), n, 1.0) for x, n in enumerate(counts)], 1e-9, 100)

    logs = np.linspace(-2, 4, 600)
    weights = stats.norm(0, 0.5).pdf(logs) * stats.poisson(np.exp(logs)[:, None]).pmf(counts).prod(
        1
    )
    # The likelihood's 10% of noise and its wider tails give the prior a little more weight.
    assert shared[:, BACKGROUND].mean() == pytest.approx(np.average(logs, weights=weights), abs=0.1)
