"""The layer's source fit, for answers rather than maps: with dead time, and honest noise."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.special import softmax

from radiation_core.detector.dead_time import DeadTime
from radiation_core.transforms import Floats
from radiation_layer.inference import optimiser
from radiation_layer.inference.forward_model import Transmission
from radiation_layer.inference.likelihood import BESIDE, Likelihood, Solution, depths
from radiation_layer.inference.model_search import MOST_SOURCES, distinct, search
from radiation_layer.inference.pooling import SCATTER, Counts

_MOST_BINS = 2000
_TAILS = 30.0  # Heavier ones, as the layer has, would make the intervals too wide.
_SOURCE_COST = 5.0  # A false source is dearer here than in a cost map.
_GROUP_CREDIT = 6.0  # Sources lie in groups, as drums do.
_LEAST_SCATTER = 0.01
_FEWEST = 30  # readings, from which the scatter is taken from the data
_SMEAR = 0.3  # of the field's second difference over a reading's path: the error that it makes


def unshielded(sources: Floats, points: Floats) -> Floats:
    return np.ones((len(sources), len(points)))


@dataclass(frozen=True)
class Model:
    """What is known beforehand.

    Attributes:
        dead_time: The detector's. If it is given, saturated readings count like any other.
        height: The z of every source, in m, or None to fit it.
        scatter: The readings' relative noise beyond counting, or None to take it from them.
        transmission: The shielding, which is taken to be true.
    """

    dead_time: DeadTime = field(default_factory=DeadTime)
    height: float | None = None
    scatter: float | None = None
    transmission: Transmission = unshielded


class Posterior:
    """Fits an unknown number of point sources and a background to readings.

    Attributes:
        solutions: The rival explanations at the last `update`, best first.
        scatter: The relative noise beyond counting, as given or as estimated.
    """

    def __init__(self, model: Model, seed: int = 0) -> None:
        self.model, self.rng = model, np.random.default_rng(seed)
        self.solutions: list[Solution] = []
        self.scatter = SCATTER if model.scatter is None else model.scatter
        self._rows = [np.empty((0, 6))]  # x, y, z, counts, exposure, whether saturated
        self._likelihood: Likelihood | None = None

    def __len__(self) -> int:
        return sum(map(len, self._rows))

    @property
    def likelihood(self) -> Likelihood:
        assert self._likelihood is not None, "call update() first"
        return self._likelihood

    @property
    def shares(self) -> Floats:
        """The probability of each solution."""
        return softmax([-solution.cost for solution in self.solutions])

    def add(
        self,
        places: ArrayLike,
        counts: ArrayLike,
        exposures: ArrayLike,
        saturated: ArrayLike,
        pinned: ArrayLike = False,
    ) -> None:
        """Take in one reading or many. An exposure is the counts that a rate of 1 would give.

        A reading that is `pinned` at the end of the range is a lower bound, whatever the dead time.
        """
        is_bound = np.logical_and(saturated, not self.model.dead_time.seconds) | np.asarray(pinned)
        rest = np.atleast_1d(counts, exposures, is_bound)
        self._rows.append(np.column_stack([np.reshape(places, (-1, 3)), *rest]).astype(np.float64))

    def update(self, rounds: int = 1) -> None:
        """Improve the solutions. Each round refits the noise, and then the sources."""
        self._rows = [np.vstack(self._rows)]
        pooled, numbers, path = _pooled(self._rows[0])
        for _ in range(rounds):
            model = self.model
            data = Counts(
                pooled[:, :3].copy(),
                pooled[:, 3].copy(),
                pooled[:, 4].copy(),
                pooled[:, 5] > 0,
                1 / self._variances(pooled, numbers, path),
                _TAILS,
                float(model.dead_time.seconds),
                model.dead_time.paralysable,
            )
            self._likelihood = Likelihood(
                data, model.transmission, True, model.height, _SOURCE_COST, _GROUP_CREDIT
            )
            self.solutions = search(self._likelihood, self.solutions, self.rng)
            self._try_merging()

    def try_sources(self, sources: Floats) -> bool:
        """Try rows of x, y, z and ln(strength) as a start. Return whether that gave the best."""
        if len(sources) > MOST_SOURCES:
            return False
        tried = self.likelihood.solve(np.r_[self.solutions[0].parameters[:2], sources.ravel()])
        self.solutions = distinct([*self.solutions, tried])
        return self.solutions[0] is tried

    def _try_merging(self) -> None:
        """Try each two sources that are near each other as one."""
        sources = self.solutions[0].sources
        for pair in KDTree(sources[:, :2]).query_pairs(BESIDE[1], output_type="ndarray"):
            strengths = np.exp(sources[pair, 3])
            merged = np.r_[strengths @ sources[pair, :3] / strengths.sum(), np.log(strengths.sum())]
            self.try_sources(np.vstack([np.delete(sources, pair, axis=0), merged]))

    def field(self, places: Floats, solution: Solution | None = None) -> tuple[Floats, Floats]:
        """Return the true rates of a solution, by default the best, and their derivatives."""
        solution, places = solution or self.solutions[0], np.ascontiguousarray(places)
        depth = depths(self.model.transmission, solution.sources, places)
        return optimiser.field(solution.parameters, places, depth)

    def _variances(self, pooled: Floats, numbers: Floats, path: float) -> Floats:
        """Return each bin's relative variance beyond counting.

        A reading is a mean along a path, and is fitted as a point. Beside a source and at the edge
        of a shadow that is wrong, so there it counts for less.
        """
        smear, places = np.zeros(len(pooled)), pooled[:, :3]
        if self.solutions:
            shown = self.model.dead_time.observed
            middle = np.maximum(shown(self.field(places)[0]), 1e-30)
            for step in np.eye(3)[:2] * path / 2:
                ends = shown(self.field(places + step)[0]) + shown(self.field(places - step)[0])
                smear = np.maximum(smear, np.minimum(_SMEAR * np.abs(ends / middle - 2), 1) ** 2)
            if self.model.scatter is None and (used := pooled[:, 5] == 0).sum() >= _FEWEST:
                means = (middle * pooled[:, 4])[used]
                errors = (pooled[used, 3] / means - 1) ** 2
                spare = max(1 - (len(self.solutions[0].parameters) - 1) / len(errors), 0.3)
                self.scatter = _scatter(errors / spare, 1 / means + smear[used], numbers[used])
        return max(self.scatter, _LEAST_SCATTER) ** 2 / numbers + smear


def _scatter(errors: Floats, known: Floats, numbers: Floats) -> float:
    """Return the scatter at which the squared errors are as large as their variances."""

    def surplus(scatter: float) -> float:
        return float(np.minimum(errors / (known + scatter**2 / numbers), 16).mean()) - 1

    if surplus(_LEAST_SCATTER) <= 0:
        return _LEAST_SCATTER
    return float(brentq(surplus, _LEAST_SCATTER, 2.0)) if surplus(2.0) < 0 else 2.0


def _pooled(rows: Floats) -> tuple[Floats, Floats, float]:
    """Return at most `_MOST_BINS` bins, their numbers of readings, and a reading's path in m."""
    steps = np.linalg.norm(np.diff(rows[:, :2], axis=0), axis=1)
    nearest = KDTree(rows[:, :2]).query(rows[:: len(rows) // 500 + 1, :2], 2)[0][:, 1]
    # Rows that jump about are in no order, and were each taken at one place.
    path = float(np.median(steps)) if steps.size else 0.0
    path = path if path < 1 or path < 3 * np.median(nearest) else 0.0
    if len(rows) <= _MOST_BINS:
        return rows, np.ones(len(rows)), min(path, 1.0)
    side = 0.02
    while True:
        cells = np.floor((rows[:, :3] - rows[:, :3].min(axis=0)) / side)
        keys = cells @ np.r_[1, np.cumprod(cells.max(axis=0)[:2] + 1)] * 2 + rows[:, 5]
        _, index, numbers = np.unique(keys, return_inverse=True, return_counts=True)
        if len(numbers) <= _MOST_BINS:
            break
        side *= max((len(numbers) / _MOST_BINS) ** 0.5, 1.2)
    weighted = rows * np.where([True, True, True, False, False, True], rows[:, 4:5], 1)
    sums = np.column_stack([np.bincount(index, column) for column in weighted.T]).astype(float)
    sums[:, :3] /= sums[:, 4:5]
    return sums, numbers.astype(np.float64), max(min(path, 1.0), side)
