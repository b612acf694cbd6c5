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
from radiation_layer.prediction.likelihood import Likelihood, Solution, depths
from radiation_layer.prediction.predictor import Predictor
from radiation_layer.prediction.sampling import add_fields
from radiation_layer.prediction.search import search
from radiation_layer.prediction.walls import Transmission, Walls
from radiation_layer.settings import LayerSettings

_SAMPLES = 48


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
        shares = np.cumsum(softmax([-solution.cost for solution in solutions]))
        counts = np.diff(np.rint(_SAMPLES * shares).astype(int), prepend=0)
        z = float(np.average(data.places[:, 2], weights=data.exposures))
        sums = np.zeros((2, len(lattice.ys), len(lattice.xs)))
        for solution, count in zip(solutions, counts.tolist(), strict=True):
            if count:
                samples = likelihood.sample(solution, count, self._rng)
                passed = _passed(solution, lattice, z, transmission)
                add_fields(sums, samples, passed, lattice.xs, lattice.ys, z, lattice.slack)
        mean, square = sums / _SAMPLES
        unseen = _unseen(likelihood, solutions[0], lattice, z)
        return mean, np.sqrt((square - mean**2).clip(0) + unseen**2)


def _passed(solution: Solution, lattice: Lattice, z: float, transmission: Transmission) -> Floats:
    """Return the share of each source that gets to each block. Coarseness errs upwards."""
    coarse = lattice.coarse(z)
    passed = np.ones((len(solution.sources), len(lattice.ys), len(lattice.xs)))
    if exponent := solution.parameters[1]:
        depth = depths(transmission, solution.sources, coarse.reshape(-1, 3))
        for number, paths in enumerate(depth.reshape(-1, *coarse.shape[:2])):
            if paths.any():
                least = ndimage.minimum_filter(paths, size=3)
                passed[number] = lattice.refine(np.exp(-exponent * least))
    return passed


def _unseen(likelihood: Likelihood, best: Solution, lattice: Lattice, z: float) -> Floats:
    """Return the rate that a bare source 1 m from each block could give within the bins' noise."""
    coarse, data = lattice.coarse(z), likelihood.data
    rates = np.maximum(likelihood.expected(best.parameters)[0], data.rates)
    shapes = 1 / (cdist(coarse.reshape(-1, 3), data.places, "sqeuclidean") + 1)
    information = np.einsum("pb,pb,b->p", shapes, shapes, likelihood.weights(rates) ** 2)
    # Where every bin is saturated there is no information, and so no finite bound.
    return lattice.refine(np.maximum(information, 1e-60).reshape(coarse.shape[:2]) ** -0.5)
