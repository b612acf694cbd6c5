"""What a survey shows beside its sources: ground that varies, and detectors that differ."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from radiation_core.detector.dead_time import DeadTime
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.optimiser import field

_SHORTEST, _PARTS = 12.0, 5  # Natural ground changes over so many m, or that part of the survey.
_GROUND_SPREAD, _EFFICIENCY_SPREAD = 0.35, 1.5  # of their logarithms
_PRICE = 14.0  # the χ² that a source must gain over uneven ground
_UNEVEN = 9.0  # the χ² that uneven ground must gain over even ground
_MOST = 1500  # readings
_NEAREST = 3


class Surroundings(NamedTuple):
    """The ground's rate and the detector's efficiency at each reading, and the sources that stay.

    Attributes:
        kept: The rows of the given sources that the ground does not explain.
        rates: The whole true rate at each reading.
    """

    ground: Floats
    efficiencies: Floats
    kept: list[int]
    rates: Floats


def detector_kinds(log: Readings) -> tuple[list[str], np.ndarray]:
    """Number the detectors, the commonest first. One that read at one place cannot be compared."""
    names, kinds, numbers = np.unique(log.detectors, return_inverse=True, return_counts=True)
    order = [
        kind
        for rank, kind in enumerate(np.argsort(-numbers, kind="stable").tolist())
        if not rank or np.ptp(log.points[kinds == kind], axis=0).max() > 0
    ]
    ranks = np.zeros(len(names), np.intp)
    ranks[order] = np.arange(len(order))
    return names[order].tolist(), ranks[kinds]


def first_efficiencies(log: Readings, kinds: np.ndarray) -> Floats:
    """Guess each reading's efficiency, from the nearest readings of the commonest detector."""
    found, usual = np.ones(len(log)), np.flatnonzero(kinds == 0)[:: len(log) // _MOST + 1]
    logs = np.log(log.values + 0.01 * log.values.mean() + 1e-30)
    for kind in range(1, kinds.max() + 1):
        own = np.flatnonzero(kinds == kind)[:: len(log) // _MOST + 1]
        near = usual[np.argsort(cdist(log.points[own], log.points[usual]))[:, :_NEAREST]]
        found[kinds == kind] = np.exp(np.median(logs[own] - logs[near].mean(axis=1)))
    return found


class SurroundingsFit:
    """Fits some sources again, together with the ground and the efficiencies.

    Args:
        exposures: The counts that a rate of 1 gives in each reading.
        noise: The relative one, beyond counting.
    """

    def __init__(
        self, log: Readings, kinds: np.ndarray, exposures: Floats, noise: float, dead_time: DeadTime
    ) -> None:
        self._log, self._dead_time, self._rows = log, dead_time, np.s_[:: len(log) // _MOST + 1]
        self._kinds = kinds[:, None] == np.arange(1, kinds.max() + 1)
        self._exposures, self._noise = exposures, noise
        low, high = log.points[:, :2].min(axis=0), log.points[:, :2].max(axis=0)
        length = max(float(max(high - low)) / _PARTS, _SHORTEST)
        axes = (
            np.arange(a - length / 2, b + length, length) for a, b in zip(low, high, strict=True)
        )
        bumps = np.exp(
            -cdist(log.points[:, :2], list(itertools.product(*axes)), "sqeuclidean") / length**2
        )
        bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
        self._bumps = _GROUND_SPREAD * (bumps - bumps.mean(axis=0))

    def __call__(self, parameters: Floats, efficiencies: Floats, spreads: Floats) -> Surroundings:
        """Start from a `Solution`'s parameters, whose priors have these standard deviations."""
        gains = np.log(efficiencies[self._kinds.argmax(axis=0)]) / _EFFICIENCY_SPREAD
        self._start, self._spreads, self._gains = parameters, spreads, gains
        rates = field(parameters, *self._places(len(parameters) // 4, np.s_[:]))[0] * efficiencies
        shown = (self._dead_time.observed(rates) + self._log.values) / 2
        self._deviations = np.sqrt(
            (shown + 0.5 / self._exposures) / self._exposures + (self._noise * shown) ** 2
        )
        kept = list(range(len(parameters) // 4))
        even, best = self._fit(kept, False), self._fit(kept, True)
        while kept:
            rivals = {one: self._fit([n for n in kept if n != one], True) for one in kept}
            weakest = min(rivals, key=lambda one: rivals[one][0])
            if rivals[weakest][0] > best[0] + _PRICE:
                break
            best, kept = rivals[weakest], rivals[weakest][1].kept
        is_uneven = best[0] + _UNEVEN < even[0] + _PRICE * (len(even[1].kept) - len(kept))
        return (best if is_uneven else even)[1]

    def _places(self, count: int, rows: slice) -> tuple[Floats, Floats]:
        places = np.ascontiguousarray(self._log.points[rows])
        return places, np.zeros((count, len(places)))

    def _fit(self, kept: list[int], is_uneven: bool) -> tuple[float, Surroundings]:
        chosen = np.r_[0:2, [2 + 4 * n + k for n in kept for k in range(4)]].astype(np.intp)
        start, spreads = self._start[chosen], self._spreads[chosen]
        bumps = self._bumps[:, : self._bumps.shape[1] * is_uneven]
        ends = np.cumsum([len(start), bumps.shape[1]])

        def model(steps: Floats, rows: slice) -> tuple[Surroundings, Floats]:
            own, heights, gains = np.split(steps, ends)
            parameters = (start + own * spreads).clip(-1e4, None)
            parameters[0], parameters[5::4] = min(parameters[0], 60), parameters[5::4].clip(max=60)
            rates, slopes = field(parameters, *self._places(len(kept), rows))
            ground = slopes[:, 0] * np.exp((bumps[rows] @ heights).clip(-20, 20))
            rates, slopes[:, 0] = (rates - slopes[:, 0]).clip(0) + ground, ground
            kinds = _EFFICIENCY_SPREAD * self._kinds[rows]
            efficiencies = np.exp((kinds @ gains).clip(-20, 20))
            slopes = np.hstack(
                [slopes * spreads, ground[:, None] * bumps[rows], rates[:, None] * kinds]
            )
            return Surroundings(ground, efficiencies, kept, rates), slopes * efficiencies[:, None]

        rows = self._rows
        weights = np.sqrt(rows.step) / self._deviations[rows] * ~self._log.saturated[rows]

        def residuals(steps: Floats) -> Floats:
            found = model(steps, rows)[0]
            shown = self._dead_time.observed(found.rates * found.efficiencies)
            return np.r_[(shown - self._log.values[rows]) * weights, steps]

        def jacobian(steps: Floats) -> Floats:
            found, slopes = model(steps, rows)
            scales = weights * self._dead_time.slope(found.rates * found.efficiencies)
            return np.vstack([slopes * scales[:, None], np.eye(len(steps))])

        first = np.r_[np.zeros(ends[-1]), self._gains]
        found = least_squares(residuals, first, jacobian, method="lm", ftol=1e-4, max_nfev=60)
        return 2 * float(found.cost), model(found.x, np.s_[:])[0]
