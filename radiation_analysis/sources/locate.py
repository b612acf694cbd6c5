"""Locating sources in a whole survey at once."""

import math
from dataclasses import replace

import numpy as np

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError, Place
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.detection_limit import DetectionLimit
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior
from radiation_layer.inference.source_report import SourceReport, report_sources

_SPOTS = 40  # along each side of the box around the readings
_ROUNDS = 12
_FEWEST = 5
_WIDEST = 2000.0  # m
_MANY_COUNTS = 1000.0  # for the median dose rate. All its noise is then left to the fit.


def locate(
    log: Readings, dead_time: DeadTime, prior: Prior, place: Place, seed: int = 0
) -> tuple[SourceReport, float | None, float]:
    """Return the sources, the detection limit among the readings, and their relative noise.

    There is no detection limit if every reading is saturated.
    """
    _check(log, place)
    log = log.replace(points=np.nan_to_num(log.points, nan=_usual_height(log.points[:, 2])))
    detector, doubts = _detector(log, dead_time), []
    if pinned := np.count_nonzero(log.values >= detector.saturation):
        doubts.append(f"{pinned} readings have the same highest value, so count as saturated")
    posterior = Posterior(BatchPool(detector), ForwardModel(), prior, seed)
    posterior.readings.add(log)
    posterior.update(2)
    spots = _spots(log.points, posterior.likelihood.height)
    seen = posterior.forward(spots, posterior.likelihood.data.places)
    calm = 0
    for _ in range(_ROUNDS):
        before = len(posterior.solutions[0].sources)
        DetectionLimit(posterior, spots, seen).try_likeliest()
        PairTest(posterior).try_likeliest()
        posterior.update()
        if (calm := (calm + 1) * (len(posterior.solutions[0].sources) == before)) == 3:
            break
    found = report_sources(posterior)
    if not log.values.any():
        doubts.append("every reading is zero. Was the detector on, and not paralysed?")
    if log.unit == "cps" and log.values.max() > 5000 and not dead_time.seconds:
        doubts.append(f"rates reach {log.values.max():.0f} cps, and no dead time was given")
    limit = float(DetectionLimit(posterior, spots, seen).weakest().max())
    is_blind = posterior.likelihood.data.saturated.all()
    return (
        replace(found, doubts=found.doubts + doubts),
        None if is_blind else limit,
        posterior.noise,
    )


def _check(log: Readings, place: Place) -> None:
    size = np.ptp(log.points[:, :2], axis=0).max()
    if len(log.values) < _FEWEST or size < 0.1:
        raise InputError(place, f"locating needs {_FEWEST} readings or more, in different places")
    if size > _WIDEST:
        raise InputError(
            place, f"it spans {size:.0f} m. Cut out a part of {_WIDEST:.0f} m or less."
        )


def _detector(log: Readings, dead_time: DeadTime) -> DetectorModel:
    """Model the instrument. Its range ends where more readings are equal than chance would make."""
    usual = 1.0 if log.unit == "cps" else _MANY_COUNTS / (float(np.median(log.values)) or 1.0)
    detector = DetectorModel(log.unit, usual, dead_time=dead_time)
    detector.check(log, Place("--dead-time"))
    highest = float(log.values.max())
    counts = highest * BatchPool(detector).exposures(log)[log.values == highest]
    return replace(
        detector, saturation=highest if len(counts) >= 3 and counts.min() >= 100 else math.inf
    )


def _usual_height(heights: Floats) -> float:
    return 0.0 if np.isnan(heights).all() else float(np.nanmedian(heights))


def _spots(places: Floats, height: float) -> Floats:
    x, y = np.linspace(places[:, :2].min(axis=0), places[:, :2].max(axis=0), _SPOTS).T
    return np.stack(np.broadcast_arrays(x, y[:, None], height), axis=-1).reshape(-1, 3)
