"""Locating sources in a whole survey at once."""

from dataclasses import replace

import numpy as np

from radiation_analysis.logs.dead_time import check_dead_time
from radiation_analysis.logs.log import Log
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats
from radiation_layer.inference.detection_limit import DetectionLimit, responses
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.posterior import Model, Posterior
from radiation_layer.inference.source_report import SourceReport, findings

_SPOTS = 40  # along each side of the box around the readings
_ROUNDS = 12
_FEWEST = 5
_WIDEST = 2000.0  # m
_MANY_COUNTS = 1000.0  # for the median reading, where the counts are not known


def locate(
    log: Log, model: Model, place: Place, seed: int = 0
) -> tuple[SourceReport, float | None, float]:
    """Return the sources, the strongest that could hide among the readings, and their scatter.

    Nothing is said of hiding if every reading is saturated.
    """
    _check(log, model, place)
    places = np.nan_to_num(log.points, nan=_usual_height(log.points[:, 2]))
    exposures = _exposures(log)
    locator, doubts, pinned = (
        Posterior(model, seed),
        [],
        _pinned(log.values * exposures, log.values),
    )
    if pinned.any():
        doubts.append(f"{pinned.sum()} readings have the same highest value, so count as saturated")
    locator.add(places, log.values * exposures, exposures, log.saturated, pinned)
    locator.update(2)
    spots = _spots(places, locator.likelihood.height)
    seen = responses(model.transmission, spots, locator.likelihood.data.places)
    calm = 0
    for _ in range(_ROUNDS):
        before = len(locator.solutions[0].sources)
        DetectionLimit(locator, spots, seen).try_likeliest()
        PairTest(locator).try_likeliest()
        locator.update()
        if (calm := (calm + 1) * (len(locator.solutions[0].sources) == before)) == 3:
            break
    found = findings(locator)
    if not log.values.any():
        doubts.append("every reading is zero. Was the detector on, and not paralysed?")
    if log.unit == "cps" and log.values.max() > 5000 and not model.dead_time.seconds:
        doubts.append(f"rates reach {log.values.max():.0f} cps, and no dead time was given")
    hiding = float(DetectionLimit(locator, spots, seen).weakest().max())
    is_blind = locator.likelihood.data.saturated.all()
    return (
        replace(found, doubts=found.doubts + doubts),
        None if is_blind else hiding,
        locator.scatter,
    )


def _check(log: Log, model: Model, place: Place) -> None:
    size = np.ptp(log.points[:, :2], axis=0).max()
    if len(log.values) < _FEWEST or size < 0.1:
        raise InputError(place, f"locating needs {_FEWEST} readings or more, in different places")
    if size > _WIDEST:
        raise InputError(
            place, f"it spans {size:.0f} m. Cut out a part of {_WIDEST:.0f} m or less."
        )
    check_dead_time(log, model.dead_time)


def _pinned(counts: Floats, values: Floats) -> np.ndarray:
    """Mark the readings at the end of an instrument's range: more than chance would make equal."""
    top = values == values.max()
    return top & (top.sum() >= 3 and counts[top].min() >= 100)


def _usual_height(heights: Floats) -> float:
    return 0.0 if np.isnan(heights).all() else float(np.nanmedian(heights))


def _exposures(log: Log) -> Floats:
    """Return the counts for each unit of rate. Where the file does not tell, a second is assumed
    for a count rate. For a dose rate, all noise is then left to the fitted scatter.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        known = np.where(log.values > 0, log.values / log.variances, log.variances**-0.5)
    usual = 1.0 if log.unit == "cps" else _MANY_COUNTS / (float(np.median(log.values)) or 1.0)
    return np.where(np.isfinite(known) & (known > 0), known, usual)


def _spots(places: Floats, height: float) -> Floats:
    x, y = np.linspace(places[:, :2].min(axis=0), places[:, :2].max(axis=0), _SPOTS).T
    return np.stack(np.broadcast_arrays(x, y[:, None], height), axis=-1).reshape(-1, 3)
