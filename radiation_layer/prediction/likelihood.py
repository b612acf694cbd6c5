"""Point sources and a background, and how well they explain pooled counts."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import xlogy

from radiation_core.transforms import Floats
from radiation_layer.prediction.bins import SCATTER, Counts
from radiation_layer.prediction.walls import Transmission

CORE = 0.05**2
"""Added to every squared distance, in m², since no detector is a point."""

BELOW = 0.3
"""How far below the detector a source is expected, in m, until the readings tell."""

_SOURCE_COST = 8.0  # A source must raise the logarithm of the likelihood by this much.
_MOST_STEPS = 20
_GIVEN = 1e-4  # The standard deviation of a parameter that is given
_LARGEST_LOG = 100.0


@dataclass(frozen=True)
class Solution:
    """One explanation of the counts.

    Attributes:
        parameters: ln(background), the exponent of the transmission, and for each source
            x, y, z and ln(its unshielded rate at 1 m).
        covariance: That of the parameters, by Laplace's approximation, widened by any misfit.
        cost: Minus the logarithm of the posterior density, up to a constant.
    """

    parameters: Floats
    covariance: Floats
    cost: float

    @property
    def sources(self) -> Floats:
        return self.parameters[2:].reshape(-1, 4)


def depths(transmission: Transmission, sources: Floats, points: Floats) -> Floats:
    """Return the mean free paths between each source and each point."""
    shares = np.asarray(transmission(sources[:, :3], points))
    if shares.shape != (len(sources), len(points)) or not np.isfinite(shares).all():
        raise ValueError("a transmission must give a finite share for each source and each point")
    return -np.log(np.maximum(shares, 1e-30))


def field(parameters: Floats, points: Floats, depth: Floats) -> tuple[Floats, Floats]:
    """Return b + sum(S T^a / r²) at each point, and its derivatives by the parameters."""
    sources, background = parameters[2:].reshape(-1, 4), np.exp(parameters[0])
    offsets = points - sources[:, None, :3]
    squares = np.einsum("spi,spi->sp", offsets, offsets) + CORE
    parts = np.exp(sources[:, 3:] - parameters[1] * depth) / squares
    slopes = np.empty((len(parameters), len(points)))
    slopes[0], slopes[1] = background, -(parts * depth).sum(axis=0)
    for axis in range(3):
        slopes[2 + axis :: 4] = 2 * parts / squares * offsets[..., axis]
    slopes[5::4] = parts
    return background + parts.sum(axis=0), slopes.T


class Likelihood:
    """Negative binomial counts, of variance m + (SCATTER m)², with broad Gaussian priors.

    A saturated bin counts only against a rate that is below it.

    Args:
        is_known: Whether `transmission` is true as it stands. If not, its exponent is fitted,
            from 0: walls shield nothing until the readings show that they do.
        height: The z of every source, in m, or None to fit it.
    """

    def __init__(
        self, data: Counts, transmission: Transmission, is_known: bool, height: float | None
    ) -> None:
        self.data, self.transmission = data, transmission
        x, y, z = data.places.mean(axis=0)
        span = 10 + np.ptp(data.places, axis=0).max()
        self.height = z - BELOW if height is None else height
        low, high = np.log(np.quantile(data.rates, [0.1, 1]))
        low -= 1.5  # The lowest readings are the most that the background can be.
        self._common = np.array([[low, float(is_known)], [2.0, _GIVEN if is_known else 2.0]])
        spread = 1.0 if height is None else _GIVEN
        self._each = np.array([[x, y, self.height, high], [span, span, spread, 4.0]])

    def empty(self) -> Floats:
        """Return parameters with no source, from which to start."""
        return self._common[0].copy()

    def expected(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return `field` at the bins."""
        return field(parameters, self.data.places, self._depths(parameters))

    def weights(self, rates: Floats) -> Floats:
        """Return 1 / the standard deviation of each bin's rate, or 0 for a bound that is met."""
        data = self.data
        deviations = np.sqrt(rates / data.exposures + (SCATTER * rates) ** 2)
        return np.where(data.saturated & (rates * data.exposures > data.counts), 0, 1 / deviations)

    def solve(self, start: Floats) -> Solution:
        """Return the nearest optimum, or a bounded number of steps towards it."""
        count = len(start) // 4
        mean, deviation = np.hstack([self._common, np.tile(self._each, count)])
        logs = np.r_[True, False, np.tile([False, False, False, True], count)]
        high = np.where(logs, np.abs(mean) + _LARGEST_LOG, np.inf)
        low = -high
        low[1] = 0.0
        depth, last = self._depths(start), {}

        def residuals(step: Floats) -> Floats:
            parameters = start + step
            rates, slopes = field(parameters, self.data.places, depth)
            misfit, change = self._deviance(rates)
            last["slopes"] = np.vstack([slopes * change[:, None], np.diag(1 / deviation)])
            return np.r_[misfit, (parameters - mean) / deviation]

        def slopes(step: Floats) -> Floats:
            residuals(step)
            return last["slopes"]

        # The solver takes the size of its first step from the start's, so that is made 1.
        start = start.clip(low + 1e-3, high - 1e-3)
        scale = np.minimum(deviation, 1.0)
        start = start - scale
        bounds = low - start, high - start
        step = least_squares(
            residuals, scale, slopes, bounds, x_scale=scale, ftol=1e-4, max_nfev=_MOST_STEPS
        ).x
        depth = self._depths(start + step)  # The walls were held still during the steps.
        squares, bins = residuals(step) ** 2, len(self.data.counts)
        _, singular, axes = np.linalg.svd(last["slopes"], full_matrices=False)
        covariance = (axes.T / singular**2) @ axes * max(squares[:bins].mean(), 1.0)
        return Solution(start + step, covariance, squares.sum() / 2 + _SOURCE_COST * count)

    def _depths(self, parameters: Floats) -> Floats:
        return depths(self.transmission, parameters[2:].reshape(-1, 4), self.data.places)

    def _deviance(self, rates: Floats) -> tuple[Floats, Floats]:
        """Return the signed roots of the deviances, and their derivatives by the rates."""
        n, m, k = self.data.counts, rates * self.data.exposures, SCATTER**-2
        deviance = 2 * (xlogy(n, n / m) - (n + k) * np.log((n + k) / (m + k)))
        roots = np.sign(m - n) * np.sqrt(np.maximum(deviance, 0))
        variance = m + m * m / k
        is_small = np.abs(roots) < 1e-3
        change = np.where(is_small, variance**-0.5, (m - n) / variance / (roots + is_small))
        counts = ~(self.data.saturated & (m > n))
        return roots * counts, change * self.data.exposures * counts
