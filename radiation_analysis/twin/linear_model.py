"""Readings as a sum of candidates, with all else that could make them differ from it.

Errors that many readings share, such as that of a shield's density, are further columns with a
normal prior. They are integrated out, so no number of readings can average them away.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial import KDTree

from radiation_analysis.least_squares import non_negative
from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.forward import Responses
from radiation_analysis.twin.observations import Observations
from radiation_core.transforms import Floats

DENSITY_ERROR = 0.1  #: The relative standard deviation of each solid's density.
PLACE_PRIOR = 0.5  #: In m: how far a free source may move within one linear step.

_POSE_ERROR = 0.05  # m
_NOISES = 0.03 * 1.25 ** np.arange(18)  # relative
_UNKNOWN_SCATTER = 0.03  # of the unshielded field, before any has been transported
_FREEDOM = 5.0  # of Student's distribution of the residuals
_NEIGHBOURS = 6
_STEP = 0.02  # m, of finite differences


class Normal(NamedTuple):
    """The normal equations of some columns, with the shared errors integrated out."""

    gram: Floats
    projections: Floats
    total: float

    def solve(self, without: Sequence[int] = ()) -> tuple[Floats, float]:
        """Return the best amplitudes that are not negative, and their χ²."""
        kept, found = np.delete(np.arange(len(self.gram)), without), np.zeros(len(self.gram))
        found[kept] = non_negative(self.gram[np.ix_(kept, kept)], self.projections[kept])
        return found, self.total - float(found @ self.projections)


class LinearModel:
    """A fit of the `sources` and an even background, which is the last column and amplitude.

    Attributes:
        efficiencies: Of each kind of detector, beside the commonest.
        noise: The readings' relative standard deviation about the fit, beyond counting.
        inflation: How many readings have one error in common.
    """

    def __init__(self, data: Observations, responses: Responses, sources: list[Candidate]) -> None:
        self.data, self.responses, self.sources = data, responses, sources
        self.efficiencies, self.noise, self.inflation = np.ones(len(data.detectors)), 0.5, 1.0
        self._least = 1e-3 * float(np.median(data.values)) or 1e-6 * data.values.max() or 1e-9
        self._counting = 1.0 if data.is_counted else 10 * self._least * data.exposures.mean()
        count = min(_NEIGHBOURS + 1, len(data.values))
        self._neighbours = KDTree(data.points).query(data.points, count)[1][:, 1:]
        self.deviations = np.sqrt(self._variances(data.values, 0.0, self.noise, self._counting))
        self._densities = np.zeros((len(data.values), 0))
        self._slopes: dict[Candidate, Floats] = {}
        self._columns = np.zeros((0, 0))
        self.amplitudes = np.zeros(len(sources) + 1)
        self.set_sources(sources)

    @property
    def columns(self) -> Floats:
        """What each source, and the background, gives each bin's own detector."""
        return self._columns * self.efficiencies[self.data.kinds, None]

    @property
    def fitted(self) -> Floats:
        return self._columns @ self.amplitudes * self.efficiencies[self.data.kinds]

    @property
    def free(self) -> list[int]:
        """The numbers of the sources that fill no container."""
        return [number for number, each in enumerate(self.sources) if not each.fills]

    def set_sources(self, sources: list[Candidate]) -> None:
        """Take other sources, or better values of the same ones, and solve."""
        self.responses.keep(sources)
        self.sources, self._slopes = sources, {}
        self._columns = np.column_stack([self.responses(sources), np.ones(len(self.data.values))])
        self.amplitudes = np.zeros(len(sources) + 1)
        self.amplitudes = self.normal(self._densities).solve()[0]

    def find_densities(self) -> None:
        """Allow from now on for errors in the densities of the solids between."""
        lit = np.flatnonzero(self.amplitudes[:-1])
        parts, own = self.columns[:, lit] * self.amplitudes[lit], [self.sources[n] for n in lit]
        changes = DENSITY_ERROR * self.responses.forward.by_density(own, parts, self.data.points)
        self._densities = np.maximum(changes, -0.5 * self.fitted[:, None])

    def shared_errors(self, fixed: Candidate | None = None) -> Floats:
        """Return a column for one standard deviation of each error that readings have in common.

        The last ones are three for the place of each free source, but for that which is `fixed`.
        """
        kinds = self.data.kinds[:, None] == np.arange(1, len(self.efficiencies))
        columns = [self._densities, 0.5 * kinds * self.fitted[:, None]]
        for number in self.free:
            if (source := self.sources[number]) is not fixed:
                scale = PLACE_PRIOR * self.amplitudes[number] * self.efficiencies[self.data.kinds]
                columns.append(self._slope(source) * scale[:, None])
        return np.hstack(columns)

    def normal(self, shared: Floats, rows: np.ndarray | slice = slice(None)) -> Normal:
        weights = 1 / self.deviations[rows, None]
        own = np.column_stack([self.columns[rows], self.data.values[rows]]) * weights
        taken = _basis(shared[rows] * weights, shared.shape[1]).T @ own
        products = own.T @ own - taken.T @ taken
        return Normal(products[:-1, :-1], products[:-1, -1], float(products[-1, -1]))

    def gains(self, without: Candidate | None = None) -> "Gains":
        shared, owners = self.shared_errors(without), [*self.sources, "background"]
        lit = [n for n in np.flatnonzero(self.amplitudes).tolist() if owners[n] is not without]
        basis = _basis(
            np.hstack([shared, self.columns[:, lit]]) / self.deviations[:, None], shared.shape[1]
        )
        target = self.data.values / self.deviations
        weights = self.efficiencies[self.data.kinds] / self.deviations
        return Gains(basis, target - basis @ (basis.T @ target), weights)

    def reweigh(self, rounds: int = 2, trust: float = 0.5) -> None:
        """Fit the noise, the detectors' efficiencies and the amplitudes in turn.

        Args:
            trust: How far a reading's expected size is taken from the fit, and not from itself.
        """
        data = self.data
        for _ in range(rounds):
            self._fit_efficiencies()
            fitted, gains = self.fitted, self.gains()
            left = 1 - np.einsum("ij,ij->i", gains.basis, gains.basis)
            residuals = gains.residuals * self.deviations / np.sqrt(left.clip(0.1))
            expected = trust * fitted + (1 - trust) * data.values
            variances = self._fit_noise(residuals, expected, self._known_variances())
            scores = residuals / np.sqrt(variances)
            self.deviations = np.sqrt(
                variances * np.maximum((_FREEDOM + scores**2) / (_FREEDOM + 4), 1)
            )
            self.deviations[fitted > data.blind_from] *= 1e3
            scores = scores.clip(-3, 3)
            alike = (scores * scores[self._neighbours].sum(axis=1)).mean()
            self.inflation = max(float((scores**2).mean() + alike), 1.0)
            self.amplitudes = self.normal(self._densities).solve()[0]

    def expected_deviations(self, rates: Floats) -> Floats:
        """Return the standard deviations of readings about some rates, if none is an outlier."""
        return np.sqrt(self._variances(rates, self._known_variances(), self.noise, self._counting))

    def _fit_efficiencies(self) -> None:
        if len(self.efficiencies) > 1:
            fitted, kinds = self.fitted, self.data.kinds
            weights = fitted / self.deviations**2
            sums = [
                np.bincount(kinds, weights * each, len(self.efficiencies))
                for each in (self.data.values, fitted)
            ]
            ratios = (sums[0] + 1e-9) / (sums[1] + 1e-9)
            self.efficiencies = self.efficiencies * ratios / ratios[0]
            self.amplitudes = self.amplitudes * ratios[0]

    def _known_variances(self) -> Floats:
        """Return those of a pose that is a little off, of shadows' edges, and of the scatter."""
        lit, points = np.flatnonzero(self.amplitudes[:-1]), self.data.points
        own, columns, slopes = [self.sources[n] for n in lit], self.columns, np.zeros(points.shape)
        for number, source in zip(lit, own, strict=True):
            offsets = points - source.centre
            rates = columns[:, number] * self.amplitudes[number]
            slopes += offsets * (2 * rates / ((offsets**2).sum(axis=1) + 0.1))[:, None]
        variances = _POSE_ERROR**2 * (slopes[:, :2] ** 2).sum(axis=1) + self.responses.variances
        for number in np.intersect1d(lit, self.free).tolist():
            scale = self.amplitudes[number] * self.efficiencies[self.data.kinds]
            variances += (scale * self.responses.edges(self.sources[number])) ** 2
        if not self.responses.is_settled:
            bare = self.responses.forward.unshielded(own, points) @ self.amplitudes[lit]
            variances += np.minimum(_UNKNOWN_SCATTER * bare, 2 * self.data.values) ** 2
        return variances

    def _variances(
        self, rates: Floats, known: Floats | float, noise: float, counting: float
    ) -> Floats:
        exposures = self.data.exposures
        counted = counting * (rates + self.data.is_counted * 0.5 / exposures) / exposures
        return known + counted + (noise * rates) ** 2 + self._least**2

    def _fit_noise(self, residuals: Floats, expected: Floats, known: Floats) -> Floats:
        """Take the likeliest relative noise and, if the counts are not known, counting noise."""
        variances = functools.partial(self._variances, expected, known)
        usual = 1e3 * self._least * float(self.data.exposures.mean())
        countings = [1.0] if self.data.is_counted else (usual * np.geomspace(1e-5, 0.3, 8)).tolist()

        def cost(pair: tuple[float, float]) -> float:
            own = variances(*pair)
            return float((np.log(own) + 11 * np.log1p(residuals**2 / own / 9)).sum())

        self.noise, self._counting = min(itertools.product(_NOISES.tolist(), countings), key=cost)
        return variances(self.noise, self._counting)

    def _slope(self, source: Candidate) -> Floats:
        """Return the change of its column with each of x, y and z. It stays on any surface."""
        if source not in self._slopes:
            moves = (
                np.eye(3)
                if source.normal is None
                else np.eye(3) - np.outer(source.normal, source.normal)
            )
            moved = [
                replace(source, centre=source.centre + s * _STEP * m)
                for s in (1, -1)
                for m in moves
            ]
            found, own = self.responses([*moved, replace(source)]), slice(6, 7)
            ahead, behind = found[:, :3] - found[:, own], found[:, own] - found[:, 3:6]
            # A step into a solid or a shadow says nothing of the slope, so the smaller one holds.
            self._slopes[source] = np.where(np.abs(ahead) < np.abs(behind), ahead, behind) / _STEP
        return self._slopes[source]


class Gains(NamedTuple):
    """Tells what one more column would gain, while all that is fitted gives way to it."""

    basis: Floats
    residuals: Floats
    weights: Floats

    def information(self, columns: Floats) -> Floats:
        """Return 1 / the variance of each column's amplitude."""
        whitened = columns * self.weights[:, None]
        own = np.einsum("ij,ij->j", whitened, whitened)
        return np.maximum(own - ((self.basis.T @ whitened) ** 2).sum(axis=0), 1e-6 * own + 1e-300)

    def __call__(self, columns: Floats) -> Floats:
        """Return the fall in χ² for each column."""
        return ((self.residuals * self.weights) @ columns).clip(0) ** 2 / self.information(columns)


def _basis(columns: Floats, with_prior: int) -> Floats:
    """Return Q, such that Q Qᵀ y is the fit to y. The first amplitudes have a unit prior."""
    if not columns.shape[1]:
        return columns
    gram = columns.T @ columns
    ridge = (np.arange(len(gram)) < with_prior) + 1e-9 * np.diag(gram) + 1e-300
    return solve_triangular(np.linalg.cholesky(gram + np.diag(ridge)), columns.T, lower=True).T
