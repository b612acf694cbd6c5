"""Finding the containers that have lost their filling. What shines through would be theirs."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.strengths import Strengths, are_blanks, fit_amounts
from radiation_missions.assay.model import Contents, responses
from radiation_missions.missions.inspection.manifest import Listed
from radiation_missions.missions.inspection.settings import InspectionSettings

_LEAST_NOISE = 0.05  # of a rate
_MODEL_ERROR = 0.06  # of an activity: what a filling's density and the scatter's sum come to
_NEAR, _AHEAD = 1.6, 0.75  # m, and a cosine: the counts that a container stands before
_ALIKE = 2.0  # counts that err alike, since they share a stop
_MISLISTED = 16.0  # The most χ² that a container gets for differing from the manifest
_WORTH_TRYING, _MOST_TRIED = 20.0, 3  # The χ² by which build-up may understate a gain
_CLOSE = 6.0  # The χ² within which two explanations are not told apart


def fit_with_hollows(
    pairs: Contents, counts: Readings, settings: InspectionSettings
) -> tuple[Strengths, list[int]]:
    """Fit the activities, with those containers hollow that the counts show to hide nothing.

    Also return the containers that could as well be hollow as filled. The listed activities help
    to choose between those two, and have no part in the fit.
    """
    known, unsure = responses(pairs, counts, settings), list[int]()
    blanks = are_blanks(counts, np.array([each.centre for each, _ in pairs]), settings.detector)
    blanks &= not blanks.all()
    background = _background(counts, known, blanks)
    counts, known = counts.select(~blanks), known[~blanks]

    def fitted(tried: Floats) -> Strengths:
        fit = fit_amounts(counts, tried, _LEAST_NOISE, background)
        return fit._replace(deviations=np.hypot(fit.deviations, _MODEL_ERROR * fit.values))

    def misfit(tried: Floats, empty: int | None = None) -> Floats:
        """Return χ² of the counts and of the manifest, but for a constant."""
        kept = [n for n in range(len(pairs)) if n != empty]
        return _misfit(fitted(tried[:, kept]), [pairs[n][1] for n in kept])

    while True:
        before, rough = misfit(known), responses(pairs, counts, settings, transport=False)
        forecasts = {
            n: sum(misfit(known + _emptied(pairs, n, counts, settings, rough) - rough, n) - before)
            for n, (container, listed) in enumerate(pairs)
            if listed.filling != "none" and _facing(counts, container.centre).any()
        }
        tried = {
            n: _emptied(pairs, n, counts, settings, known, transport=True)
            for n in sorted(forecasts, key=forecasts.__getitem__)[:_MOST_TRIED]
            if forecasts[n] < _WORTH_TRYING
        }
        rises = {n: misfit(each, n) - before for n, each in tried.items()}
        if min(map(sum, rises.values()), default=0) >= 0:
            return fitted(known), unsure + [n for n, rise in rises.items() if sum(rise) < _CLOSE]
        number = min(rises, key=lambda n: sum(rises[n]))
        if rises[number][0] > 0:  # Only the manifest speaks for it, and the counts do not.
            unsure.append(number)
        pairs, known = _hollow(pairs, number), tried[number]


def _misfit(fit: Strengths, listed: list[Listed]) -> Floats:
    """The scatter of the counts about the fit is taken to be their noise."""
    said = np.array([each.activity for each in listed], float)
    gaps = np.minimum(((fit.values - said) / fit.deviations) ** 2, _MISLISTED)
    scatter = math.log(np.mean(fit.residuals**2) + 1e-12)
    return np.array([len(fit.residuals) / _ALIKE * scatter, np.nansum(gaps)])


def _background(
    counts: Readings, known: Floats, blanks: NDArray[np.bool_]
) -> tuple[float, float] | None:
    """Return the background and its deviation, from the counts that faced no container.

    Among the others, a background would take up the model's errors. What the walls scatter adds
    to each blank, and more than to a count that faces a pile, so the lowest is nearest.
    """
    if not blanks.any():
        return None
    fit = fit_amounts(counts.select(~blanks), known[~blanks], _LEAST_NOISE)
    left = counts.values[blanks] - known[blanks] @ fit.values
    return max(float(left.min()), 0.0), float(left.std())


def _emptied(
    pairs: Contents,
    number: int,
    counts: Readings,
    settings: InspectionSettings,
    known: Floats,
    transport: bool = False,
) -> Floats:
    """Return the `known` responses with one container hollow.

    Only the counts that face it are found anew, so that the others' noise cancels in a comparison.
    """
    rows, changed = _facing(counts, pairs[number][0].centre), known.copy()
    changed[rows] = responses(_hollow(pairs, number), counts.select(rows), settings, transport)
    return changed


def _facing(counts: Readings, centre: Floats) -> NDArray[np.bool_]:
    gaps = np.linalg.norm(offsets := centre - counts.points, axis=1)
    return (gaps < _NEAR) & ((offsets * counts.axes).sum(axis=1) > _AHEAD * gaps)


def _hollow(pairs: Contents, number: int) -> Contents:
    container, listed = pairs[number]
    hollow = container, dataclasses.replace(listed, filling="none", activity=None)
    return [*pairs[:number], hollow, *pairs[number + 1 :]]
