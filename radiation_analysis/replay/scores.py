"""How well an estimator predicts the readings that it was not given."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from radiation_analysis.held_out import FOLDS, squares_and_folds
from radiation_analysis.logs.log import Log
from radiation_analysis.replay.replaying import Replay
from radiation_core.readings import Readings
from radiation_layer import LayerSettings
from radiation_layer.prediction.corrector import Corrector
from radiation_layer.prediction.estimate_cache import MakeEstimator

_NINETY = 1.645  # standard deviations


class Scores(NamedTuple):
    """Each square's mean of the held-out readings, against the estimate's mean at their places.

    A figure is None where there is nothing to judge it by.

    Attributes:
        covered: The share of the readings that had an estimate. The rest is of those alone.
        error: The median of the squares' relative errors.
        within_two: The share of the squares that are within a factor of 2, beyond counting noise.
        too_low: That of those where the estimate is too low by more.
        held: That of those inside the 90% interval, of the estimate and the counting together.
    """

    squares: int
    covered: float
    error: float | None = None
    within_two: float | None = None
    too_low: float | None = None
    held: float | None = None


def held_out_scores(
    replay: Replay, make: MakeEstimator, on_reading: Callable[[], object]
) -> Scores:
    """Replay the survey once for each fold, without that fold's squares."""
    points, true = replay.log.points[:, :2], _true_rates(replay.log, replay.settings)
    squares, folds = squares_and_folds(points, 2 * replay.settings.radius)
    is_judged = replay.grid.contains(points) & ~true.saturated
    rates, deviations = np.full((2, len(points)), np.nan)
    for fold in range(FOLDS):
        estimate, _ = replay.estimate(make, folds != fold, on_reading)
        cells = replay.grid.cell_of(points[own := is_judged & (folds == fold)])
        rates[own], deviations[own] = estimate.rates[cells], estimate.uncertainties[cells]
    if not (known := ~np.isnan(rates)).any():
        return Scores(0, 0.0)
    _, members, sizes = np.unique(squares[known], return_inverse=True, return_counts=True)
    measured, variance, predicted, deviation = (
        np.bincount(members, each[known]) / sizes
        for each in (true.values, true.variances, rates, deviations)
    )
    noise = np.sqrt(np.nan_to_num(variance) / sizes)
    is_low, is_high = 2 * predicted < measured - 2 * noise, predicted > 2 * (measured + 2 * noise)
    is_held = np.abs(predicted - measured) <= _NINETY * np.hypot(deviation, noise)
    shown, stated = measured > 0, ~np.isnan(deviation)
    return Scores(
        len(sizes),
        float(known.sum() / is_judged.sum()),
        float(np.median(np.abs(predicted[shown] / measured[shown] - 1))) if shown.any() else None,
        float(np.mean(~is_low & ~is_high)),
        float(is_low.mean()),
        float(is_held[stated].mean()) if stated.any() else None,
    )


def _true_rates(log: Log, settings: LayerSettings) -> Readings:
    """Return the readings as an estimator gets them, with dead time and efficiency allowed for."""
    responses, true = settings.figures(), []
    correctors = {name: Corrector(responses.of(name), settings) for name in set(log.detectors)}
    for each in log:
        true.append(correctors[each.detector].correct(each.reading, (each.x, each.y, each.z))[0])
    names = {"values": "value", "counts": "counts", "flags": "flags"}
    return log.replace(**{k: [getattr(each, name) for each in true] for k, name in names.items()})
