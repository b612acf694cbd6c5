"""Finding how many sources there are, and the rival explanations that the counts allow."""

import numpy as np
from scipy.spatial.distance import cdist

from radiation_core.transforms import Floats
from radiation_layer.inference.likelihood import Likelihood, Solution

MOST_SOURCES = 8
_MOST_RIVALS = 4
_RULED_OUT = 6.0  # A rival that costs this much more than the best is dropped.
_SAME = 0.3  # m. Solutions whose sources are all this near each other's are one.
_CANDIDATES = 96
_FIRST_PATIENCE = 6  # rounds with no gain. A later search needs one, since more will follow.


def search(
    likelihood: Likelihood, previous: list[Solution], rng: np.random.Generator
) -> list[Solution]:
    """Improve on earlier solutions by adding, removing and moving sources. Best first."""
    starts = [solution.parameters for solution in previous] or [likelihood.empty()]
    found = [likelihood.solve(start) for start in starts]
    patience = 1 if previous else _FIRST_PATIENCE
    for _ in range(3 * MOST_SOURCES):
        best = min(found, key=lambda solution: solution.cost)
        starts = _with_another(likelihood, best.parameters, rng)
        if count := len(best.sources):
            one = int(rng.integers(count))
            without = np.delete(best.parameters, np.s_[2 + 4 * one : 6 + 4 * one])
            starts += [without, _mirrored(likelihood, best, [one]), _farther(likelihood, best, one)]
            if count > 1:
                starts.append(_mirrored(likelihood, best, list(range(count))))
        found += map(likelihood.solve, starts)
        patience -= min(solution.cost for solution in found) > best.cost - _RULED_OUT
        if not patience:
            break
    return distinct(found)


def _with_another(
    likelihood: Likelihood, parameters: Floats, rng: np.random.Generator
) -> list[Floats]:
    """Try sources around the bins that are too high, and rank them by a linear fit."""
    if len(parameters) // 4 == MOST_SOURCES:
        return []
    data = likelihood.data
    rates, slopes = likelihood.expected(parameters)
    weights = likelihood.weights(rates)
    excess = likelihood.excess(rates)
    odds = excess.clip(0.1) ** 2
    places = data.places[rng.choice(len(odds), _CANDIDATES, p=odds / odds.sum())]
    angles, reach = rng.uniform(0, 2 * np.pi, _CANDIDATES), np.geomspace(0.2, 8, _CANDIDATES)
    places[:, :2] += (reach * [np.cos(angles), np.sin(angles)]).T
    places[:, 2] = likelihood.height
    exponent = parameters[1] if parameters[1] > 0.05 else 0.0
    shapes = weights * likelihood.forward(places, data.places, exponent)
    # What a change of the background or of the other strengths could do is no gain.
    basis, _ = np.linalg.qr(slopes[:, np.r_[0, 5 : len(parameters) : 4]] * weights[:, None])
    norms = (shapes**2).sum(axis=1)
    shapes -= shapes @ basis @ basis.T
    match = shapes @ excess
    strengths = match / ((shapes**2).sum(axis=1) + 1e-6 * norms + 1e-300)
    gains = match.clip(0) * strengths
    # The best of the near ones, of the middling and of the far, if over 2 standard deviations.
    best = [band[gains[band].argmax()] for band in np.split(np.arange(_CANDIDATES), 3)]
    return [np.r_[parameters, places[i], np.log(strengths[i])] for i in best if gains[i] > 4]


def _mirrored(likelihood: Likelihood, solution: Solution, which: list[int]) -> Floats:
    """Reflect sources in the line along which each was best seen."""
    sources, places = solution.sources.copy(), likelihood.data.places[:, :2]
    for index in which:
        weights = 1 / (((places - sources[index, :2]) ** 2).sum(axis=1) + 1)
        middle = np.average(places, axis=0, weights=weights)
        normal = np.linalg.eigh((places - middle).T * weights @ (places - middle))[1][:, 0]
        sources[index, :2] -= 2 * ((sources[index, :2] - middle) @ normal) * normal
    return np.r_[solution.parameters[:2], sources.ravel()]


def _farther(likelihood: Likelihood, solution: Solution, index: int) -> Floats:
    """Swap a source for a stronger one beyond it, which looks much the same from one side."""
    sources, places = solution.sources.copy(), likelihood.data.places[:, :2]
    squares = ((places - sources[index, :2]) ** 2).sum(axis=1) + 1
    sources[index, :2] += 2 * (sources[index, :2] - np.average(places, 0, 1 / squares))
    sources[index, 2:] = likelihood.height, sources[index, 3] + 2 * np.log(3)
    return np.r_[solution.parameters[:2], sources.ravel()]


def distinct(found: list[Solution]) -> list[Solution]:
    """Return the few solutions that differ and are not ruled out, best first."""
    ranked = sorted(found, key=lambda solution: solution.cost)
    kept: list[Solution] = []
    for solution in ranked:
        if solution.cost <= ranked[0].cost + _RULED_OUT and not any(
            _is_same(solution.sources, other.sources) for other in kept
        ):
            kept.append(solution)
    return kept[:_MOST_RIVALS]


def _is_same(some: Floats, others: Floats) -> bool:
    if len(some) != len(others):
        return False
    return not len(some) or bool(cdist(some[:, :2], others[:, :2]).min(axis=1).max() < _SAME)
