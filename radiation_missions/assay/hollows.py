"""Finding the containers that have lost their filling. What shines through would be theirs."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.strengths import Strengths, fit_amounts
from radiation_missions.assay.model import Contents, responses
from radiation_missions.missions.inspection.settings import InspectionSettings

_LEAST_NOISE = 0.05  # of a rate
_NEAR, _AHEAD = 1.6, 0.75  # m, and a cosine: the counts that a container stands before
_WORTH_TRYING, _BETTER = 1.0, 0.97  # times the misfit: by the quick forecast, and with transport


def fit_with_hollows(pairs: Contents, counts: Readings, settings: InspectionSettings) -> Strengths:
    """Fit the activities, with those containers hollow that the counts show to hide nothing."""
    known = responses(pairs, counts, settings)
    fit, changes = fit_amounts(counts, known, _LEAST_NOISE), _unshieldings(pairs, counts, settings)
    while changes:
        misfits = {
            number: _misfit(fit_amounts(counts, np.delete(known + change, number, 1), _LEAST_NOISE))
            for number, change in changes.items()
        }
        likeliest = min(misfits, key=misfits.__getitem__)
        if misfits[likeliest] > _WORTH_TRYING * _misfit(fit):
            break
        del changes[likeliest]
        tried = responses(hollow := _hollow(pairs, likeliest), counts, settings)
        other = fit_amounts(counts, tried, _LEAST_NOISE)
        if _misfit(other) > _BETTER * _misfit(fit):
            break
        pairs, known, fit = hollow, tried, other
    return fit


def _misfit(fit: Strengths) -> float:
    return float(np.sqrt(np.mean(fit.residuals**2)))


def _unshieldings(
    pairs: Contents, counts: Readings, settings: InspectionSettings
) -> dict[int, Floats]:
    """Return by build-up, which is quick, how the responses would change with each one hollow."""
    rough, changes = responses(pairs, counts, settings, transport=False), {}
    for number, (container, listed) in enumerate(pairs):
        if (rows := _facing(counts, container.centre)).any() and listed.filling != "none":
            hollow = responses(_hollow(pairs, number), counts.select(rows), settings, False)
            changes[number] = np.zeros(rough.shape)
            changes[number][rows] = hollow - rough[rows]
    return changes


def _facing(counts: Readings, centre: Floats) -> NDArray[np.bool_]:
    gaps = np.linalg.norm(offsets := centre - counts.points, axis=1)
    return (gaps < _NEAR) & ((offsets * counts.axes).sum(axis=1) > _AHEAD * gaps)


def _hollow(pairs: Contents, number: int) -> Contents:
    container, listed = pairs[number]
    hollow = container, dataclasses.replace(listed, filling="none")
    return [*pairs[:number], hollow, *pairs[number + 1 :]]
