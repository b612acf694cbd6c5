"""A Gaussian process on the logarithm of the rate."""

import itertools

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from radiation_core.transforms import Floats
from radiation_layer.inference.pooling import USUAL_NOISE, Counts
from radiation_layer.inference.running_pool import Views
from radiation_layer.prediction.districts import Ground, Model, Prediction
from radiation_layer.prediction.lattice import Lattice
from radiation_layer.prediction.predictor import Predictor

_LENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0)  # m
_AMPLITUDES = (1.0, 2.5)  # Never less, or a flat survey would vouch for places far from it.
_KNOWN = 0.8  # A place has a rate if the readings leave less than this share of the variance.
_POINTS = 48  # along each side
_SUPERSEDED = 1.0  # m. A bin so near to one from after a change of the field is left out.


class GaussianProcess(Predictor):
    """Assumes only that the field is smooth. It knows neither sources nor walls.

    The kernel is Matérn's of order 3/2, with the length and the amplitude of the highest marginal
    likelihood. The rate is the posterior's median.
    """

    def _make_model(self) -> Model:
        return _Process()


class _Process(Model):
    def predict(self, data: Counts, views: Views, ground: Ground, lattice: Lattice) -> Prediction:
        is_older = views.epochs[:, None] < views.epochs
        is_current = ~(is_older & (cdist(data.places, data.places) < _SUPERSEDED)).any(axis=1)
        used = is_current & ~data.saturated
        if not used.any():
            used = is_current
        elif data.saturated.any():
            # A lower bound says something only where the other readings put the rate below it.
            used |= is_current & (np.log(data.rates) > _Regression(data, used).at(data.places)[0])
        posterior, coarse = _Regression(data, used), lattice.coarse(_POINTS)
        mean, variance = (
            coarse.interpolate(values, lattice.xs, lattice.ys)
            for values in posterior.at(coarse.points())
        )
        rates = np.where(variance < _KNOWN * posterior.amplitude**2, np.exp(mean), np.nan)
        deviations = rates * np.sqrt(np.expm1(variance) * np.exp(variance))
        return Prediction(lattice, rates, rates, lambda: deviations)


class _Regression:
    def __init__(self, data: Counts, used: np.ndarray) -> None:
        self._places, logs = data.places[used], np.log(data.rates[used])
        self._mean = logs.mean()
        noise = np.diag(1 / (data.counts[used] + 0.5) + USUAL_NOISE**2)
        distances, lowest = cdist(self._places, self._places), np.inf
        for length, amplitude in itertools.product(_LENGTHS, _AMPLITUDES):
            root = cholesky(_matern(distances, length, amplitude) + noise, lower=True)
            white = solve_triangular(root, logs - self._mean, lower=True)
            if (cost := white @ white / 2 + np.log(root.diagonal()).sum()) < lowest:
                lowest, self._root, self._white = cost, root, white
                self._length, self.amplitude = length, amplitude

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the variance of the logarithm of the rate."""
        between = _matern(cdist(self._places, points), self._length, self.amplitude)
        gains = solve_triangular(self._root, between, lower=True)
        variance = self.amplitude**2 - (gains**2).sum(axis=0)
        return self._mean + self._white @ gains, variance.clip(0)


def _matern(distances: Floats, length: float, amplitude: float) -> Floats:
    scaled = np.sqrt(3) / length * distances
    return amplitude**2 * (1 + scaled) * np.exp(-scaled)
