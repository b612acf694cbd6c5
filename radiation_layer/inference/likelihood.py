"""Point sources and a background, and how well they explain pooled counts."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from radiation_core.detector.dead_time import DeadTime
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.optimiser import assess, descend, field
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.sampler import joint_steps, sample

BELOW = 0.3
"""How far below the detector a source is expected, in m, until the readings tell."""

BESIDE = (0.5, 2.0)
"""In m. Sources this far apart are a group. Nearer ones are not told apart."""

_USUAL_DISTANCE = 3.0  # m from a source to the highest reading, until the readings tell
_GIVEN = 1e-4  # The standard deviation of a parameter that is given


@dataclass(frozen=True)
class Solution:
    """One explanation of the counts.

    Attributes:
        parameters: ln(background), the exponent of the transmission, and for each source
            x, y, z and ln(its unshielded rate at 1 m).
        information: The inverse of their covariance, by Laplace's approximation.
        cost: Minus the logarithm of the evidence for this solution, up to a constant.
    """

    parameters: Floats
    information: Floats
    cost: float

    @property
    def exponent(self) -> float:
        return float(self.parameters[1])

    @property
    def sources(self) -> Floats:
        return self.parameters[2:].reshape(-1, 4)


@dataclass(frozen=True)
class Prior:
    """What is believed before any reading. The defaults suit a search for answers.

    Attributes:
        height: The z of every source, in m, or None to fit it.
        noise: The readings' relative noise beyond counting, or None to take it from them.
        source_cost: Minus the logarithm of the prior odds of one more source.
        group_credit: The logarithm of how much likelier a m² `BESIDE` a source is to hold another,
            since sources lie in groups, as drums do.
        tails: See `Counts`. Heavier tails would make the intervals too wide.
        shadow_error: Twice the error of the share of a source that passes a wall, if that is half.
        backscatter: The most that the floor and the walls may add to a source's own rate.
    """

    height: float | None = None
    noise: float | None = None
    source_cost: float = 5.0
    group_credit: float = 6.0
    tails: float = 30.0
    shadow_error: float = 0.0
    backscatter: float = 0.0


class Likelihood:
    """Negative binomial counts, with broad Gaussian priors."""

    def __init__(self, data: Counts, forward: ForwardModel, prior: Prior) -> None:
        self.data, self.forward = data, forward
        self.dead_time = DeadTime(data.dead_time, data.paralysable)
        self._source_cost, self._group_credit = prior.source_cost, prior.group_credit
        height, is_known = prior.height, forward.is_exact
        x, y, z = data.places.mean(axis=0)
        span = 5 + np.ptp(data.places, axis=0).max() / 2
        self.height = z - BELOW if height is None else height
        low, high = np.log(np.quantile(data.rates, [0.1, 1]))
        low -= 1.5  # The lowest readings are the most that the background can be.
        self._common = np.array([[low, float(is_known)], [2.0, _GIVEN if is_known else 2.0]])
        spread = 1.0 if height is None else _GIVEN
        self._each = np.array(
            [[x, y, self.height, high + 2 * np.log(_USUAL_DISTANCE)], [span, span, spread, 2.5]]
        )

    def empty(self) -> Floats:
        """Return parameters with no source, from which to start."""
        return self._common[0].copy()

    def expected(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return `field` at the bins."""
        return field(parameters, self.data.places, self._depths(parameters))

    def deviations(self, rates: Floats) -> Floats:
        """Return the standard deviation of each bin's shown rate. That of a met bound is inf."""
        data = self.data
        shown = np.maximum(self.dead_time.observed(rates), 1e-30)
        is_met = data.saturated & (shown * data.exposures > data.counts)
        return np.where(is_met, np.inf, np.sqrt(shown / data.exposures + shown**2 / data.shapes))

    def weights(self, rates: Floats) -> Floats:
        """Return 1 / the standard deviation of each bin's true rate, or 0 for a bound that is met.

        It is negative where a paralysed detector shows less as the rate rises.
        """
        return self.dead_time.slope(rates) / self.deviations(rates)

    def excess(self, rates: Floats) -> Floats:
        """Return by how many standard deviations each bin is above the true `rates`."""
        data, dead_time = self.data, self.dead_time
        above = data.counts / data.exposures - dead_time.observed(rates)
        slopes = dead_time.slope(rates)
        return above * self.weights(rates) / np.where(slopes, slopes, 1.0)

    def solve(self, start: Floats) -> Solution:
        """Return the nearest optimum, or a bounded number of steps towards it."""
        prior = self.prior_of(start)
        parameters = descend(start, self.data, self._depths(start), prior)
        cost, _, information = assess(parameters, self.data, self._depths(parameters), prior)
        # Occam's factor: the more finely a source must be placed, the less likely it was.
        narrowing = np.linalg.slogdet(information * np.outer(prior[1], prior[1]))[1] / 2
        cost += narrowing + self._source_cost * (len(start) // 4)
        if self._group_credit:
            places = parameters[2:].reshape(-1, 4)[:, :2]
            gaps = np.tril(cdist(places, places))
            cost -= self._group_credit * ((gaps > BESIDE[0]) & (gaps < BESIDE[1])).any(axis=1).sum()
        return Solution(parameters, information, cost)

    def sample(self, solution: Solution, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` sets of parameters from the posterior around a solution."""
        values, axes = np.linalg.eigh(solution.information)
        root, start = axes / np.sqrt(values.clip(1e-2)), solution.parameters
        depth, prior, samples = (
            self._depths(start),
            self.prior_of(start),
            np.empty((count, len(start))),
        )
        for number in range(count):
            if number % 4 == 0:
                start = self._chain(solution, start, depth, 1, rng)[0]
            start = samples[number] = joint_steps(start, self.data, depth, prior, root, len(start))
        return samples

    def _chain(
        self, solution: Solution, start: Floats, depth: Floats, count: int, rng: np.random.Generator
    ) -> Floats:
        roots = np.empty((len(solution.sources), 4, 4))
        for number, first in enumerate(range(2, len(start), 4)):
            own = solution.information[first : first + 4, first : first + 4]
            values, axes = np.linalg.eigh(own)
            roots[number] = axes / np.sqrt(values.clip(1e-2))
        seed = int(rng.integers(2**31))
        return sample(start, self.data, depth, self.prior_of(start), roots, count, seed)

    def prior_of(self, parameters: Floats) -> Floats:
        """Return their means and standard deviations, as two rows."""
        return np.hstack([self._common, np.tile(self._each, len(parameters) // 4)])

    def _depths(self, parameters: Floats) -> Floats:
        return self.forward.depths(parameters[2:].reshape(-1, 4), self.data.places)
