"""The posterior of the sources, given readings and a forward model.

It is found by optimisation, and so names each source. `gzrad locate` and the search use it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.special import softmax

from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference import optimiser
from radiation_layer.inference.forward_model import ForwardModel, Walls
from radiation_layer.inference.likelihood import BESIDE, Likelihood, Prior, Solution
from radiation_layer.inference.model_search import MOST_SOURCES, distinct, search
from radiation_layer.inference.pooling import USUAL_NOISE, BatchPool, Counts
from radiation_layer.inference.wall_fit import FittedWalls, fit_walls

_LEAST_NOISE = 0.01
_SHIFTS = 0.1 * np.array([[1, 1, 0, 0], [1, -1, 0, 0], [-1, 1, 0, 0], [-1, -1, 0, 0]])  # m
_FEWEST = 30  # readings, from which the noise is taken from the data
_SMEAR = 0.3  # of the field's second difference over a reading's path: the error that it makes


class Posterior:
    """An unknown number of point sources and a background. Add to `readings`, and `update`.

    Attributes:
        solutions: The rival explanations at the last `update`, best first.
        noise: The relative noise beyond counting, as given or as estimated.
    """

    def __init__(
        self, readings: BatchPool, forward: ForwardModel, prior: Prior, seed: int = 0
    ) -> None:
        self.readings, self.forward, self.prior = readings, forward, prior
        self.solutions: list[Solution] = []
        self.noise = USUAL_NOISE if prior.noise is None else prior.noise
        self._rng = np.random.default_rng(seed)
        self._likelihood: Likelihood | None = None

    @property
    def likelihood(self) -> Likelihood:
        assert self._likelihood is not None, "call update() first"
        return self._likelihood

    @property
    def shares(self) -> Floats:
        """The probability of each solution."""
        return softmax([-solution.cost for solution in self.solutions])

    def update(self, rounds: int = 1) -> None:
        """Improve the solutions. Each round refits the noise, and then the sources."""
        data = self.readings.counts()
        for _ in range(rounds):
            weighed = data._replace(shapes=1 / self._variances(data), tails=self.prior.tails)
            self._likelihood = Likelihood(weighed, self.forward, self.prior)
            self.solutions = search(self._likelihood, self.solutions, self._rng)
            rates = self._likelihood.expected(self.solutions[0].parameters)[0]
            if np.median(self._likelihood.dead_time.slope(rates)) < 0:
                # Paralysing sources fit any first readings, and no step leads away from them.
                self.solutions = distinct(self.solutions + search(self._likelihood, [], self._rng))
            if self.prior.group_credit:  # It favours splitting a source in two.
                self._try_merging()
            if isinstance(self.forward.transmission, FittedWalls):
                self._fit_walls(self.forward.transmission)

    def samples(self, count: int) -> Iterator[tuple[Solution, Floats]]:
        """Yield each solution with its share of `count` samples, as rows of its parameters."""
        counts = np.diff(np.rint(count * np.cumsum(self.shares)).astype(int), prepend=0)
        for solution, own in zip(self.solutions, counts.tolist(), strict=True):
            if own:
                yield solution, self.likelihood.sample(solution, own, self._rng)

    def try_sources(self, sources: Floats) -> bool:
        """Try rows of x, y, z and ln(strength) as a start. Return whether that gave the best."""
        if len(sources) > MOST_SOURCES:
            return False
        tried = self.likelihood.solve(np.r_[self.solutions[0].parameters[:2], sources.ravel()])
        self.solutions = distinct([*self.solutions, tried])
        return self.solutions[0] is tried

    def _fit_walls(self, walls: FittedWalls) -> None:
        """Refit the walls, also without the faintest source, which may stand in for a thin one."""
        likelihood, before = self.likelihood, walls.logs
        best, cost = fit_walls(likelihood, walls, self.solutions[0].parameters)
        if walls.logs is before:
            return
        if len(best.sources) > 1:
            logs, first = walls.logs, 2 + 4 * int(self.prominences(best).argmin())
            fewer, other = fit_walls(
                likelihood, walls, np.delete(best.parameters, np.r_[first : first + 4])
            )
            best, walls.logs = (fewer, walls.logs) if other < cost else (best, logs)
        self.solutions = distinct(
            [best, *(likelihood.solve(s.parameters) for s in self.solutions[1:])]
        )

    def prominences(self, solution: Solution) -> Floats:
        """Return each source's highest share of a reading."""
        rates, slopes = self.likelihood.expected(solution.parameters)
        return (slopes[:, 5::4] / rates[:, None]).max(axis=0)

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
        depth = self.forward.depths(solution.sources, places)
        return optimiser.field(solution.parameters, places, depth)

    def shadow_errors(self, places: Floats) -> Floats:
        """Return the relative error of the best solution's rates that comes of unknown walls."""
        if not self.prior.shadow_error:
            return np.zeros(len(places))
        sources = self.solutions[0].sources
        bare = np.exp(sources[:, 3:]) * ForwardModel()(sources, places)
        passed = self.forward.passed(sources, places)
        errors = self.prior.shadow_error * np.sqrt(passed * (1 - passed))
        # A map shows a wall's end only to about a cell, and so the edge of its shadow.
        for shift in _SHIFTS:
            errors = np.maximum(errors, abs(self.forward.passed(sources + shift, places) - passed))
        return np.minimum((bare * errors).sum(axis=0) / self.field(places)[0], 1.0)

    def _variances(self, data: Counts) -> Floats:
        """Return each bin's relative variance beyond counting.

        A reading is a mean along a path, and is fitted as a point. Beside a source and at the edge
        of a shadow that is wrong, so there it counts for less.
        """
        smear, places = np.zeros(len(data.counts)), data.places
        if self.solutions and (data.path or self.prior.noise is None):
            shown = self.likelihood.dead_time.observed
            middle = np.maximum(shown(self.field(places)[0]), 1e-30)
            for step in np.eye(3)[:2] * data.path / 2:
                ends = shown(self.field(places + step)[0]) + shown(self.field(places - step)[0])
                smear = np.maximum(smear, np.minimum(_SMEAR * np.abs(ends / middle - 2), 1) ** 2)
            smear += self.shadow_errors(places) ** 2
            if self.prior.noise is None and (used := ~data.saturated).sum() >= _FEWEST:
                means = (middle * data.exposures)[used]
                errors = (data.counts[used] / means - 1) ** 2
                spare = max(1 - (len(self.solutions[0].parameters) - 1) / len(errors), 0.3)
                self.noise = _noise(errors / spare, 1 / means + smear[used], data.numbers[used])
        return max(self.noise, _LEAST_NOISE) ** 2 / data.numbers + smear


def _noise(errors: Floats, known: Floats, numbers: Floats) -> float:
    """Return the noise at which the squared errors are as large as their variances."""

    def surplus(noise: float) -> float:
        return float(np.minimum(errors / (known + noise**2 / numbers), 16).mean()) - 1

    if surplus(_LEAST_NOISE) <= 0:
        return _LEAST_NOISE
    return float(brentq(surplus, _LEAST_NOISE, 2.0)) if surplus(2.0) < 0 else 2.0


def compile_now() -> None:
    """Run a small fit. The first on a machine compiles, which a moving robot must not wait for."""
    grid, occupied = Grid((0.0, 0.0), 1.0, (2, 2)), np.eye(2, dtype=np.bool_)
    walls = FittedWalls(grid, occupied)
    posterior = Posterior(BatchPool(DetectorModel()), ForwardModel(walls), Prior())
    posterior.readings.add(Readings(values=[1.0, 2.0]))
    posterior.update()
    list(posterior.samples(1))
    Walls(grid, occupied).depths(np.zeros((1, 3)), np.ones((1, 3)))
