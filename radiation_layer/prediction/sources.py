"""The field of the sources that explain the readings."""

import functools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel, Transmission, Walls, unshielded
from radiation_layer.inference.likelihood import Likelihood, Prior, Solution
from radiation_layer.inference.pooling import USUAL_NOISE, Counts
from radiation_layer.inference.posterior import Posterior
from radiation_layer.prediction.blocks import Blocks
from radiation_layer.prediction.predictor import Predictor
from radiation_layer.settings import LayerSettings

# For a cost map, a false source does less harm than a missed one, and outliers are common.
_PRIOR = Prior(noise=USUAL_NOISE, source_cost=2.0, group_credit=0.0, tails=10.0)
_WITNESSES = 32


class SourceFit(Predictor):
    """An unknown number of isotropic point sources and a background, fitted to the counts.

    The rate is the posterior's mean, over samples from the rival solutions.

    Args:
        transmission: The shielding, if it is known. By default it is that of the map's walls,
            with an attenuation that is fitted.
    """

    def __init__(
        self, grid: Grid, settings: LayerSettings, transmission: Transmission | None = None
    ) -> None:
        super().__init__(grid, settings)
        self._is_known = transmission is not None
        self._forward = ForwardModel(transmission or unshielded, self._is_known)
        self._posterior = Posterior(
            self._pool, self._forward, replace(_PRIOR, height=settings.height())
        )

    def set_walls(self, occupied: NDArray[np.bool_]) -> None:
        """Take the map's occupied cells, on the grid."""
        if not self._is_known:
            self._forward = ForwardModel(Walls(self.grid, occupied), is_exact=False)
        self._expire()

    def solutions(self) -> list[Solution]:
        """Return the explanations that the readings allow, best first."""
        self._refresh()
        return self._posterior.solutions

    def _predict(self, data: Counts, blocks: Blocks, z: float) -> tuple[Floats, Floats]:
        posterior = self._posterior
        posterior.forward = self._forward
        posterior.update()
        passed = functools.partial(_passed, posterior.forward, blocks, z)
        predicted = posterior.predict(blocks.points(z), passed, blocks.slack)
        mean, deviation = (values.reshape(len(blocks.ys), -1) for values in predicted)
        unseen = _unseen(posterior.likelihood, posterior.solutions[0], blocks, z)
        return mean, np.sqrt(deviation**2 + unseen**2)


def _passed(forward: ForwardModel, blocks: Blocks, z: float, solution: Solution) -> Floats:
    """Return the share of each source that gets to each block. Coarseness errs upwards."""
    coarse = blocks.coarse(z)
    passed = np.ones((len(solution.sources), len(blocks.ys) * len(blocks.xs)))
    if solution.exponent:
        depth = forward.depths(solution.sources, coarse.reshape(-1, 3))
        for number, paths in enumerate(depth.reshape(-1, *coarse.shape[:2])):
            if paths.any():
                least = ndimage.minimum_filter(paths, size=3)
                passed[number] = blocks.refine(np.exp(-solution.exponent * least)).ravel()
    return passed


def _unseen(likelihood: Likelihood, best: Solution, blocks: Blocks, z: float) -> Floats:
    """Return the rate that a source 1 m from each block could give within the bins' noise.

    Shielding counts at least in full here, since that hides the most.
    """
    coarse, data = blocks.coarse(z, every=2), likelihood.data
    points, stride = coarse.reshape(-1, 3), math.ceil(len(data.counts) / _WITNESSES)
    weights = likelihood.weights(np.maximum(likelihood.expected(best.parameters)[0], data.rates))
    bare = weights / (cdist(points, data.places, "sqeuclidean") + 1)
    # Rays are slow, so the walls' effect is found for a few bins, and taken to hold for all.
    depth = likelihood.forward.depths(points, data.places[::stride])
    some = bare[:, ::stride] ** 2 + 1e-300
    passed = np.average(np.exp(-2 * max(best.exponent, 1) * depth), axis=1, weights=some)
    # Where every bin is saturated there is no information, and so no finite bound.
    information = np.maximum((bare**2).sum(axis=1) * passed, 1e-60).reshape(coarse.shape[:2])
    return np.exp(blocks.refine(-np.log(information) / 2))
