"""The field of the sources that explain the readings."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax

from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import Transmission, Walls
from radiation_layer.inference.likelihood import Likelihood, Solution, depths
from radiation_layer.inference.model_search import search
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.sampler import add_fields
from radiation_layer.prediction.blocks import Blocks
from radiation_layer.prediction.predictor import Predictor
from radiation_layer.settings import LayerSettings

_SAMPLES = 64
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

    def _predict(self, data: Counts, lattice: Blocks) -> tuple[Floats, Floats]:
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


def _passed(solution: Solution, lattice: Blocks, z: float, transmission: Transmission) -> Floats:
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


def _unseen(likelihood: Likelihood, best: Solution, lattice: Blocks, z: float) -> Floats:
    """Return the rate that a source 1 m from each block could give within the bins' noise.

    Shielding counts at least in full here, since that hides the most.
    """
    coarse, data = lattice.coarse(z, every=2), likelihood.data
    points, stride = coarse.reshape(-1, 3), math.ceil(len(data.counts) / _WITNESSES)
    weights = likelihood.weights(np.maximum(likelihood.expected(best.parameters)[0], data.rates))
    bare = weights / (cdist(points, data.places, "sqeuclidean") + 1)
    # Rays are dear, so the walls' effect is found for a few bins, and taken to hold for all.
    depth = depths(likelihood.transmission, points, data.places[::stride])
    some = bare[:, ::stride] ** 2 + 1e-300
    passed = np.average(np.exp(-2 * max(best.parameters[1], 1) * depth), axis=1, weights=some)
    # Where every bin is saturated there is no information, and so no finite bound.
    information = np.maximum((bare**2).sum(axis=1) * passed, 1e-60).reshape(coarse.shape[:2])
    return np.exp(lattice.refine(-np.log(information) / 2))


def compile_now() -> None:
    """Run a small fit. The first on a machine compiles, which a moving robot must not wait for."""
    fit = SourceFit(Grid((0.0, 0.0), 1.0, (2, 2)), LayerSettings())
    fit.set_walls(np.eye(2, dtype=np.bool_))
    fit.add(Measurement(0.5, 0.5, 0.0, Reading(0.0, 1.0, 1.0)))
    fit.cells()
