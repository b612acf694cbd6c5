"""The field of the sources that explain the readings."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.prediction.bins import Counts
from radiation_layer.prediction.lattice import Lattice
from radiation_layer.prediction.likelihood import CORE, Likelihood, Solution, depths, field
from radiation_layer.prediction.predictor import Predictor
from radiation_layer.prediction.search import search
from radiation_layer.prediction.walls import Transmission, Walls
from radiation_layer.settings import LayerSettings


class SourceFit(Predictor):
    """An unknown number of isotropic point sources and a background, fitted to the counts.

    The rate is the mean of the rival solutions, weighted by their posterior densities.

    Args:
        transmission: The shielding, if it is known. By default it is that of the map's walls,
            with an attenuation that is fitted.
    """

    def __init__(
        self, grid: Grid, settings: LayerSettings, transmission: Transmission | None = None
    ) -> None:
        super().__init__(grid, settings)
        self._height = settings.height()
        self._known = transmission
        self._walls: Transmission = lambda sources, points: np.ones((len(sources), len(points)))
        self._solutions: list[Solution] = []
        self._rng = np.random.default_rng(0)

    def set_walls(self, occupied: NDArray[np.bool_]) -> None:
        """Take the map's occupied cells, on the grid."""
        self._walls = Walls(self.grid, occupied)
        self._expire()

    def solutions(self) -> list[Solution]:
        """Return the explanations that the readings allow, best first."""
        self._refresh()
        return self._solutions

    def _predict(self, data: Counts, lattice: Lattice) -> tuple[Floats, Floats]:
        transmission = self._known or self._walls
        likelihood = Likelihood(data, transmission, self._known is not None, self._height)
        self._solutions = solutions = search(likelihood, self._solutions, self._rng)
        shares = softmax([-solution.cost for solution in solutions])[:, None, None]
        z = float(np.average(data.places[:, 2], weights=data.exposures))
        rates, deviations = np.stack([_draw(s, lattice, z, transmission) for s in solutions], 1)
        mean = (shares * rates).sum(axis=0)
        variance = (shares * (deviations**2 + (rates - mean) ** 2)).sum(axis=0)
        return mean, np.sqrt(variance + _unseen(likelihood, solutions[0], lattice, z) ** 2)


def _draw(
    solution: Solution, lattice: Lattice, z: float, transmission: Transmission
) -> tuple[Floats, Floats]:
    """Return one solution's rates and their standard deviations. Coarseness errs upwards."""
    parameters, coarse = solution.parameters, lattice.coarse(z)
    points, shape = coarse.reshape(-1, 3), coarse.shape[:2]
    depth = depths(transmission, solution.sources, points)
    rates = np.full((len(lattice.ys), len(lattice.xs)), np.exp(parameters[0]))
    for (x, y, height, strength), paths in zip(solution.sources, depth, strict=True):
        dx, dy = ((np.abs(d) - lattice.slack).clip(0) for d in (lattice.xs - x, lattice.ys - y))
        shares = ndimage.maximum_filter(np.exp(-parameters[1] * paths).reshape(shape), size=3)
        passed = lattice.refine(shares) if shares.min() < 0.99 else 1.0
        rates += np.exp(strength) * passed / (dx**2 + (dy**2 + (z - height) ** 2 + CORE)[:, None])
    values, slopes = field(parameters, points, depth)
    relative = np.sqrt(((slopes @ solution.covariance) * slopes).sum(axis=1).clip(0)) / values
    return rates, rates * lattice.refine(ndimage.maximum_filter(relative.reshape(shape), size=3))


def _unseen(likelihood: Likelihood, best: Solution, lattice: Lattice, z: float) -> Floats:
    """Return the rate that a bare source 1 m from each block could give within the bins' noise."""
    coarse, data = lattice.coarse(z), likelihood.data
    rates = np.maximum(likelihood.expected(best.parameters)[0], data.rates)
    shapes = 1 / (cdist(coarse.reshape(-1, 3), data.places, "sqeuclidean") + 1)
    information = shapes**2 @ likelihood.weights(rates) ** 2
    # Where every bin is saturated there is no information, and so no finite bound.
    return lattice.refine(np.maximum(information, 1e-60).reshape(coarse.shape[:2]) ** -0.5)
