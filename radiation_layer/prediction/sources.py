"""The field of the sources that explain the readings."""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.belief import WALLS, Belief
from radiation_layer.inference.containers import containers
from radiation_layer.inference.forward_model import ForwardModel, Transmission, Walls
from radiation_layer.inference.likelihood import BELOW, Prior, Solution
from radiation_layer.inference.particles import MOST_SOURCES, Particles
from radiation_layer.inference.pooling import USUAL_NOISE, BatchPool, Counts
from radiation_layer.inference.posterior import Posterior
from radiation_layer.inference.running_pool import Views
from radiation_layer.prediction.districts import Ground, Model, Prediction
from radiation_layer.prediction.lattice import Lattice
from radiation_layer.prediction.predictor import Predictor
from radiation_layer.settings import LayerSettings

# The prior. Its rates are multiples of the upper threshold, and its spreads are of logarithms.
_DENSITY, _DENSITY_IN_CONTAINERS = 0.003, 0.2  # sources for each m²
_CLUMPING = 1.0
_BACKGROUND, _LEVEL, _OPACITY, _SCATTER = 0.01, 2.5, 0.8, 0.02
_SPREADS = 1.5, 1.1, 0.8, 1.0  # of those four
_STRENGTH_SPREAD, _OPACITY_SPREAD = 0.8, 0.4  # of one source about the usual
_HEIGHT_SPREAD = 0.4  # m
_BEYOND = 1.0  # m outside the map, where sources may still be
_GIVEN = 1e-3  # The standard deviation of what is known

_RASTER = 0.15  # m, of the density of sources
_BANDWIDTH = 0.3  # m, over which each particle stands for others
_MODEL_ERROR = 0.05
_HIDDEN = 2.0  # A source that adds fewer standard deviations to the bins may go unseen.
_WITNESSES = 32
_UNSEEN_POINTS = 24  # along each side
_UNEXPLAINED = 4.0  # standard deviations


class SourceFit(Predictor):
    """Any number of isotropic point sources and a background, fitted to the counts.

    The rate is the posterior's mean. Away from the detector, the mask is made from the square of
    the mean of its root, which a few particles with a strong source in an unlikely place do not
    sway.

    Args:
        transmission: The shielding, if it is known. By default it is that of the map's walls,
            with an attenuation that is fitted.
    """

    def __init__(
        self, grid: Grid, settings: LayerSettings, transmission: Transmission | None = None
    ) -> None:
        super().__init__(grid, settings)
        self._settings, self._transmission = settings, transmission

    def set_walls(self, occupied: NDArray[np.bool_]) -> None:
        """Take the map's occupied cells, on the grid."""
        self._walls = occupied
        self._expire()

    def solutions(self) -> list[Solution]:
        """Return the likeliest sets of sources in the robot's district, best first."""
        self._refresh()
        if not (occupied := self._districts.occupied):
            return []
        model, (data, _) = occupied[-1].model, occupied[-1].pool.counts()
        assert isinstance(model, _Sources)
        pool, flags = BatchPool(DetectorModel()), data.saturated.astype(int)
        values = data.counts / data.exposures
        pool.add(Readings(points=data.places, values=values, durations=data.exposures, flags=flags))
        posterior = Posterior(pool, model.forward, Prior(self._settings.height(), USUAL_NOISE))
        posterior.update()
        return posterior.solutions

    def _make_model(self) -> Model:
        return _Sources(self._settings, self._transmission)


class _Sources(Model):
    def __init__(self, settings: LayerSettings, transmission: Transmission | None) -> None:
        self.forward = ForwardModel(transmission) if transmission else ForwardModel()
        self._upper, self._height = settings.thresholds().upper, settings.height()
        self._is_known = transmission is not None
        self._ground: Ground | None = None
        self._box, self._numbers = (
            np.zeros(4),
            np.zeros((0, 0)),
        )  # the sources expected in each cell
        self._particles = Particles()

    def predict(self, data: Counts, views: Views, ground: Ground, lattice: Lattice) -> Prediction:
        self._take_ground(ground)
        particles = self._particles
        particles.update(data, views, self.forward, self._belief(lattice.z))
        blur = (lattice.xs[1] - lattice.xs[0]) ** 2 / 6
        mean, root, square = particles.moments(lattice.points(), blur)
        variances = functools.partial(_variances, lattice, mean, square)
        fitted = particles.rates.mean(axis=0)
        opacity = max(math.exp(particles.swarm.shared[:, WALLS].mean()), 1.0)
        unseen = functools.partial(_unseen, self.forward, data, fitted, opacity, lattice)
        doubts = _misfits(data, fitted)
        if particles.swarm.numbers.max() == MOST_SOURCES:
            doubts.append(
                f"no more than {MOST_SOURCES} sources are fitted, and there may be others"
            )
        return Prediction(
            lattice, mean, root**2, lambda: np.sqrt(variances() + unseen() ** 2), doubts
        )

    def _take_ground(self, ground: Ground) -> None:
        before, (grid, walls) = self._ground, (ground.grid, ground.walls)
        if before and before.grid == grid and np.all(before.walls == walls):
            return
        self._ground = Ground(grid, None if walls is None else walls.copy())
        if walls is not None and not self._is_known:
            self.forward = ForwardModel(Walls(grid, walls), is_exact=False)
        side = max(round(_RASTER / grid.resolution), 1)
        marked = np.zeros(grid.shape, bool) if walls is None else containers(walls, grid.resolution)
        step, (left, _, bottom, _) = side * grid.resolution, grid.extent
        border = math.ceil(_BEYOND / step)
        marked = np.pad(marked[side // 2 :: side, side // 2 :: side], border)
        corner = left - border * step, bottom - border * step
        self._box = np.array(Grid(corner, step, (marked.shape[0], marked.shape[1])).extent)
        self._numbers = np.where(marked, _DENSITY_IN_CONTAINERS, _DENSITY) * step**2

    def _belief(self, z: float) -> Belief:
        """Return the prior, whose only scale is the rate that the user calls hot."""
        means = np.log([_BACKGROUND * self._upper, _LEVEL * self._upper, _OPACITY, _SCATTER])
        spreads, opacity_spread = np.array(_SPREADS), _OPACITY_SPREAD
        if self._is_known:
            means[WALLS:], spreads[WALLS:], opacity_spread = (0.0, -50.0), _GIVEN, _GIVEN
        height = (
            (z - BELOW, _HEIGHT_SPREAD) if self._height is None else (float(self._height), _GIVEN)
        )
        odds = self._numbers / self._numbers.mean()
        where = self._box, odds, odds.cumsum(), float(self._numbers.sum()), _CLUMPING
        return Belief(*where, means, spreads, height, _STRENGTH_SPREAD, opacity_spread)


def _deviations(data: Counts, rates: Floats) -> Floats:
    """Return the standard deviation of each bin's rate about true `rates`."""
    return np.sqrt(rates / data.exposures + rates**2 / data.shapes)


def _variances(lattice: Lattice, mean: Floats, square: Floats) -> Floats:
    """Return the particles' variance about their mean, as if each stood for others near it.

    So few cannot put a source at every place where one may be, and that is where the rate peaks.
    """
    widths = [_BANDWIDTH / (each[1] - each[0]) for each in (lattice.ys, lattice.xs)]
    first, second = (
        gaussian_filter(v.reshape(lattice.shape), widths).ravel() for v in (mean, square)
    )
    return (second - 2 * mean * first + mean**2).clip(0) + (_MODEL_ERROR * mean) ** 2


def _misfits(data: Counts, fitted: Floats) -> list[str]:
    excess = (data.counts / data.exposures - fitted) / _deviations(data, (data.rates + fitted) / 2)
    sizes = np.where(data.saturated, excess, np.abs(excess))
    if (odd := np.count_nonzero(sizes > _UNEXPLAINED)) <= len(sizes) // 100:
        return []
    x, y, _ = data.places[sizes.argmax()]
    return [
        f"sources do not explain the readings at {odd} of {len(sizes)} places, the worst at "
        f"({x:.1f}, {y:.1f}). The readings are shown there, and the prediction may be wrong"
    ]


def _unseen(
    forward: ForwardModel, data: Counts, fitted: Floats, opacity: float, lattice: Lattice
) -> Floats:
    """Return the rate that a source 1 m from each point could give within the bins' noise."""
    coarse = lattice.coarse(_UNSEEN_POINTS)
    points, stride = coarse.points(), math.ceil(len(data.counts) / _WITNESSES)
    weights = ~data.saturated / _deviations(data, np.maximum(fitted, data.rates))
    bare = weights / (cdist(points, data.places, "sqeuclidean") + 1)
    # Rays are slow, so the walls' effect is found for a few bins, and taken to hold for all.
    depths, some = forward.depths(points, data.places[::stride]), bare[:, ::stride] ** 2 + 1e-300
    passed = np.average(np.exp(-2 * opacity * depths), axis=1, weights=some)
    # Where every bin is saturated there is no information, and so no finite bound.
    information = np.maximum((bare**2).sum(axis=1) * passed, 1e-60)
    return (
        _HIDDEN
        * np.exp(coarse.interpolate(-np.log(information) / 2, lattice.xs, lattice.ys)).ravel()
    )
