"""Adding the points and patches that the containers leave unexplained."""

import numpy as np

from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.linear_model import Gains, LinearModel
from radiation_analysis.twin.spaces import Space

MOST_FREE = 12

# The χ² that each must gain: twice the logarithm of the prior odds against it.
_PRICES = {"point": 26.0, "patch": 34.0, "volume": 5.0}
_PROMISING = 8.0  # The χ² of a seed that is worth following
_RELEVANT = 0.15  # of some reading: a free source that gives less only mends the model's errors
_STARTS, _APART = 3, 1.0  # seeds that are followed, and the m between them
_FIRST_STEP, _LAST_STEP = 0.4, 0.01  # m
_PATIENCE = 2


def search(model: LinearModel, space: Space) -> None:
    """Add, move and remove free sources, until the fit has all that the readings call for."""
    _prune(model)
    _polish(model, space)
    model.responses.keep(space.seeds)
    seeds, patience = model.responses(space.seeds), _PATIENCE
    while len(model.free) < MOST_FREE and patience and space.seeds:
        gains = model.gains()
        scores = gains(seeds)
        starts: list[Candidate] = []
        for row in np.argsort(-scores)[:60].tolist():
            seed = space.seeds[row]
            is_new = all(np.linalg.norm(seed.centre - s.centre) > _APART for s in starts)
            if is_new and len(starts) < _STARTS and scores[row] > _PROMISING:
                starts.append(seed)
        if not starts:
            break
        found = (_followed(model, space, gains, start, _FIRST_STEP) for start in starts)
        gain, new = max(found, key=lambda pair: pair[0])
        if gain + _PRICES[new.kind] < _PRICES["point"] / 2:
            break
        noise = model.noise
        model.set_sources([*model.sources, new])
        model.reweigh()
        _polish(model, space)
        is_needed = bool(model.free) and _margin(model, model.free[-1]) > 0
        patience = _PATIENCE if is_needed or model.noise < 0.85 * noise else patience - 1
    _prune(model, space)


def _followed(
    model: LinearModel, space: Space, gains: Gains, source: Candidate, step: float
) -> tuple[float, Candidate]:
    """Move a source while that gains, and try its other forms. Return its gain less its price."""

    def best(sources: list[Candidate]) -> tuple[float, Candidate]:
        prices = [_PRICES[each.kind] * model.inflation for each in sources]
        scores = gains(model.responses(sources)) - prices
        return float(scores.max()), sources[scores.argmax()]

    def climbed(score: float, source: Candidate, step: float) -> tuple[float, Candidate]:
        for _ in range(40):
            near = space.around(source, step)
            if near and (tried := best(near))[0] > score + 0.05:
                score, source = tried
            elif (step := step / 2) < _LAST_STEP:
                break
        return score, source

    found = climbed(*best([source]), step)
    if others := [each for each in space.forms(found[1]) if each.kind != found[1].kind]:
        found = max(found, climbed(*best(others), _FIRST_STEP / 2), key=lambda pair: pair[0])
    return found[0] + _PRICES[found[1].kind] * (model.inflation - 1), found[1]


def _polish(model: LinearModel, space: Space) -> None:
    for _ in range(2 if len(model.free) > 1 else 1):
        for number in model.free:
            sources = list(model.sources)
            gains = model.gains(sources[number])
            sources[number] = _followed(model, space, gains, sources[number], _FIRST_STEP / 2)[1]
            model.set_sources(sources)
    if model.free:
        model.reweigh()


def _margin(model: LinearModel, number: int) -> float:
    """Return by how much a free source is worth its price."""
    source, part = model.sources[number], model.columns[:, number] * model.amplitudes[number]
    if not (part > _RELEVANT * model.fitted).any():
        return -np.inf
    normal, count = model.normal(model.shared_errors(source)), len(model.sources) - len(model.free)
    (kept, least), (dropped, cost) = normal.solve(), normal.solve([number])
    more = np.count_nonzero(dropped[:count]) - np.count_nonzero(kept[:count])
    return (cost - least) / model.inflation + _PRICES["volume"] * more - _PRICES[source.kind]


def _prune(model: LinearModel, space: Space | None = None) -> None:
    while model.free:
        margins = {number: _margin(model, number) for number in model.free}
        if margins[worst := min(margins, key=margins.__getitem__)] > 0:
            return
        model.set_sources(model.sources[:worst] + model.sources[worst + 1 :])
        model.reweigh()
        if space:
            _polish(model, space)
