"""Locating sources in a whole survey at once."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from radiation_analysis.logs.dead_time import counts_per_unit, scaled
from radiation_analysis.logs.log import Log
from radiation_analysis.sources.nuclides import nuclides_by_source
from radiation_analysis.sources.surroundings import (
    Surroundings,
    SurroundingsFit,
    detector_kinds,
    first_efficiencies,
)
from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError, Place
from radiation_core.reading import Flag
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.detection_limit import DetectionLimit
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior
from radiation_layer.inference.source_report import SourceReport, misfits, report_sources

_SPOTS = 40  # along each side of the box around the readings
_ROUNDS = 12
_TURNS, _SETTLED = 4, 0.04  # of the sources and their surroundings; the change that ends them
_UNEVEN = 1.5  # the highest background over the lowest
_AT_PEAK = 0.9  # of the most that a paralysable counter shows
_SHIELDED = 0.3  # of the fitted rate
_FEWEST = 5
_WIDEST = 2000.0  # m
_MANY_COUNTS = 1000.0  # for the median dose rate. All its noise is then left to the fit.


class Located(NamedTuple):
    """The sources of a survey, in its own unit and as its commonest detector reads.

    Attributes:
        hiding: The detection limit among the readings. None if every one is saturated.
        noise: The readings' relative noise, beyond counting.
        nuclides: That of each source, if the survey has spectra.
    """

    report: SourceReport
    hiding: float | None
    noise: float
    efficiencies: dict[str, float]
    nuclides: list[str | None]


def locate(log: Log, dead_time: DeadTime, prior: Prior, place: Place, seed: int = 0) -> Located:
    _check(log, place)
    log = log.replace(points=np.nan_to_num(log.points, nan=_usual_height(log.points[:, 2])))
    gain, doubts = (counts_per_unit(log) if dead_time.seconds else None), []
    log = scaled(log, gain, "cps") if gain else log
    if log.unit == "cps" and log.values.max() > 5000 and not dead_time.seconds:
        doubts.append(f"rates reach {log.values.max():.0f} cps, and no dead time was given")
    if not log.values.any():
        doubts.append("every reading is zero. Was the detector on, and not paralysed?")
    detector = _detector(log, dead_time)
    if pinned := np.count_nonzero(log.values >= detector.saturation):
        doubts.insert(0, f"{pinned} readings have the same highest value, so count as saturated")
        log = log.replace(
            flags=log.flags | (log.values >= detector.saturation) * int(Flag.SATURATED)
        )
    posterior, around = _with_surroundings(log, detector, prior, seed)
    if dead_time.seconds and dead_time.paralysable and misfits(posterior):
        # Any reading fits a source that paralyses the detector, so only a good fit is believed.
        is_high = log.values > _AT_PEAK * dead_time.highest
        log = detector.corrected(log.replace(flags=is_high * int(Flag.SATURATED)))
        detector = DetectorModel(log.unit)
        posterior, around = _with_surroundings(log, detector, prior, seed)
    shielded = 0
    for _ in range(_TURNS):
        is_lit = _is_lit(log, around, detector)
        if not misfits(posterior) or is_lit.all() or is_lit.sum() < _FEWEST:
            break
        shielded, log = shielded + int((~is_lit).sum()), log.select(is_lit)
        posterior, around = _with_surroundings(log, detector, prior, seed)
    names, kinds = detector_kinds(log)
    if alone := len(set(log.detectors)) - len(names):
        doubts.append(
            f"{alone} detectors each read at one place, and are taken to be as {names[0]!r} is"
        )
    if around.ground.max() > _UNEVEN * around.ground.min():
        low, high = around.ground.min() / (gain or 1), around.ground.max() / (gain or 1)
        doubts.append(
            f"the background is uneven, from {low:.3g} to {high:.3g}. Natural ground can do that, "
            "and so can wide contamination or a source beyond the survey"
        )
    found = report_sources(posterior).scaled(1 / (gain or 1))
    if shielded:
        found = found.unexplained()
        doubts.append(
            f"{shielded} readings are far below the fit. They are taken to be shielded, and left "
            "out. Give --world to account for shields"
        )
    nuclides = []
    if log.spectra and found.sources:
        places = np.array([(each.x, each.y, each.z) for each in found.sources])
        parts = posterior.forward(places, log.points).T * [each.strength for each in found.sources]
        nuclides = nuclides_by_source(log, parts, doubts)
    limit = float(_limit(posterior).weakest().max()) / (gain or 1)
    return Located(
        replace(found, doubts=found.doubts + doubts),
        None if posterior.likelihood.data.saturated.all() else limit,
        posterior.noise,
        {name: float(around.efficiencies[kinds == n][0]) for n, name in enumerate(names)},
        nuclides,
    )


def _is_lit(log: Log, around: Surroundings, detector: DetectorModel) -> np.ndarray:
    """Tell the readings that are not far below the fit, by its own figures and by their counts."""
    expected = detector.dead_time.observed(around.rates * around.efficiencies)
    counts = expected * BatchPool(detector).exposures(log)
    return log.saturated | (log.values > _SHIELDED * expected) | (counts < 20)


def _with_surroundings(
    log: Log, detector: DetectorModel, prior: Prior, seed: int
) -> tuple[Posterior, Surroundings]:
    """Fit the sources, and the ground and the efficiencies, in turn."""
    kinds, exposures = detector_kinds(log)[1], BatchPool(detector).exposures(log)
    ones = np.ones(len(log))
    around = Surroundings(ones, first_efficiencies(log, kinds), [], ones)
    for _ in range(_TURNS):
        posterior = _fitted(
            _evened(log, around, exposures, detector.dead_time), detector, prior, seed
        )
        parameters, before = posterior.solutions[0].parameters, around
        fit = SurroundingsFit(log, kinds, exposures, posterior.noise, detector.dead_time)
        around = fit(parameters, before.efficiencies, posterior.likelihood.prior_of(parameters)[1])
        changes = around.efficiencies / before.efficiencies, around.ground / before.ground
        is_whole = len(around.kept) == len(posterior.solutions[0].sources)
        if is_whole and max(np.ptp(np.log(each)) for each in changes) < _SETTLED:
            break
    if not is_whole:
        sources = posterior.solutions[0].sources[around.kept]
        posterior.solutions = [posterior.likelihood.solve(np.r_[parameters[:2], sources.ravel()])]
    return posterior, around


def _evened(log: Log, around: Surroundings, exposures: Floats, dead_time: DeadTime) -> Log:
    """Return what the commonest detector would have read on even ground, with the same errors."""
    if np.ptp(around.ground) == 0 and (around.efficiencies == 1).all():
        return log
    shift = around.ground.mean() - around.ground
    true = (dead_time.true_rates(log.values) / around.efficiencies + shift).clip(0)
    values = dead_time.observed(true)
    exposures = exposures * around.efficiencies * (around.rates + shift) / around.rates
    seconds = exposures if log.unit == "cps" else np.ones(len(log))
    return log.replace(values=values, counts=values * exposures, durations=seconds)


def _fitted(log: Readings, detector: DetectorModel, prior: Prior, seed: int) -> Posterior:
    posterior = Posterior(BatchPool(detector), ForwardModel(), prior, seed)
    posterior.readings.add(log)
    posterior.update(2)
    calm = 0
    for _ in range(_ROUNDS):
        before = len(posterior.solutions[0].sources)
        _limit(posterior).try_likeliest()
        PairTest(posterior).try_likeliest()
        posterior.update()
        if (calm := (calm + 1) * (len(posterior.solutions[0].sources) == before)) == 3:
            break
    return posterior


def _limit(posterior: Posterior) -> DetectionLimit:
    places = posterior.likelihood.data.places
    spots = _spots(places, posterior.likelihood.height)
    return DetectionLimit(posterior, spots, posterior.forward(spots, places))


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
