"""What the readings say of one more source, at each of many places."""

import numpy as np
from scipy.spatial.distance import cdist

from radiation_core.transforms import Floats
from radiation_layer.inference.posterior import Posterior

NOTICED = 6.0
"""In standard deviations: a source that stands out this much is found about six times in seven."""

APART = 2.0
"""In m. Nearer to a found source, another is hard to tell from it, and is not ruled out."""

_PROMISING = 3.5  # standard deviations


class DetectionLimit:
    """A linear test for a further source at each spot. The fitted parameters may give way to it.

    Args:
        seen: The forward model's rates from the spots to the posterior's bins.

    Attributes:
        information: 1 / the variance of a source's strength at each spot.
        covariance: That of the fitted parameters.
        absorbed: How far those would move for a source of strength 1 at each spot.
        gaps: From each spot to each found source, in m.
    """

    def __init__(self, posterior: Posterior, spots: Floats, seen: Floats) -> None:
        self._posterior, self._spots = posterior, spots
        best, likelihood = posterior.solutions[0], posterior.likelihood
        rates, slopes = likelihood.expected(best.parameters)
        weights, excess = likelihood.weights(rates), likelihood.excess(rates).clip(-5, 5)
        shapes, slopes = seen * weights, slopes * weights[:, None]
        self.covariance = np.linalg.inv(best.information)
        overlap = shapes @ slopes
        self.absorbed = overlap @ self.covariance
        own = np.einsum("sb,sb->s", shapes, shapes)
        shared = np.einsum("sp,sp->s", overlap, self.absorbed)
        self.information = np.maximum(own - shared, 1e-3 * own + 1e-60)
        self._correlations = shapes @ excess - self.absorbed @ (slopes.T @ excess)
        self.gaps = cdist(spots[:, :2], best.sources[:, :2])

    def weakest(self) -> Floats:
        """Return the weakest source that would have shown at each spot that is `APART`."""
        return np.where((self.gaps > APART).all(axis=1), NOTICED / np.sqrt(self.information), 0.0)

    def try_likeliest(self) -> bool:
        """Try a source where one stands out the most. Return whether the posterior took it."""
        scores = self._correlations / np.sqrt(self.information)
        spot = int(scores.argmax())
        strength = self._correlations[spot] / self.information[spot]
        if scores[spot] <= _PROMISING:
            return False
        new = np.r_[self._spots[spot], np.log(strength)]
        return self._posterior.try_sources(np.vstack([self._posterior.solutions[0].sources, new]))
