"""Dead time in a recorded survey: the counts that were lost, and where the detector was blind."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.track import Track
from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.detector.paralysis import ParalysisWatch
from radiation_core.errors import InputError, Place
from radiation_core.reading import Flag
from radiation_core.readings import AnyReadings, Readings
from radiation_core.transforms import Floats

_FEWEST = 100  # readings. Fewer may be a walk in long steps.
_UNORDERED = (
    "the rows are not in the order of a walk, so a detector that went blind near the highest "
    "readings may go unnoticed. Sort them by time."
)
_Walks = list[NDArray[np.intp]]  # the rows of each detector


def with_dead_time(track: Track, dead_time: DeadTime, upper: float) -> Track:
    """Return true rates, and mark as saturated those that are only lower bounds.

    With no dead time, the rates stay, and the live layer's default rule finds a collapse.

    Args:
        upper: The rate of the highest cost. A collapse to below it would show as a way through.
    """
    if dead_time.seconds and track.log.unit != "cps" and (gain := counts_per_unit(track.log)):
        counted = replace(track, log=scaled(track.log, gain, "cps"))
        counted = with_dead_time(counted, dead_time, gain * upper)
        return replace(counted, log=scaled(counted.log, 1 / gain, track.log.unit))
    log, detector = track.log, DetectorModel(track.log.unit, dead_time=dead_time)
    detector.check(log, Place("--dead-time"))
    if dead_time.seconds and track.is_corrected:
        cause = "the log says that its `cpm` is corrected already. Use --column counts_5s."
        raise InputError(Place("--dead-time"), cause)
    held = detector.uncorrectable(log)
    warnings = _named(track, held, f"are near the most that a counter of {dead_time} can show")
    if dead_time.paralysable:
        walks, places = _rows_by_detector(track), track.metres()
        overload = detector.overload
        ordered = [rows for rows in walks if _is_ordered(places[rows])]
        if dead_time.seconds:
            blind = _blind(track, ordered, overload, {min(upper, overload), overload})
            blind |= _enclosed(ordered, held | blind, log.values >= overload)
        else:
            blind = _blind(track, ordered, overload, {min(upper, overload)})
        warnings += [_UNORDERED] * bool(len(ordered) < len(walks) and log.values.max() >= overload)
        cause = "fell faster than the field can, as those of a paralysed detector do"
        advice = " Give --dead-time, or --non-paralysable if it cannot go blind."
        warnings += _named(track, blind & ~held, cause, "" if dead_time.seconds else advice)
        held |= blind
    log = detector.corrected(log.replace(flags=log.flags | held * int(Flag.SATURATED)))
    log.warnings = log.warnings + warnings
    return replace(track, log=log)


def counts_per_unit(log: Readings) -> float | None:
    """Return the cps for each unit of the rates, if the readings show their counts too."""
    if log.unit == "cps":
        return 1.0
    shown = (log.counts > 0) & (log.values > 0) & (log.durations > 0)
    gains = log.counts[shown] / log.values[shown] / log.durations[shown]
    return float(np.median(gains)) if len(gains) else None


def scaled(log: AnyReadings, factor: float, unit: str) -> AnyReadings:
    """Return the readings in another unit."""
    log = log.replace(values=log.values * factor)
    log.unit = unit
    return log


def _is_ordered(places: Floats) -> bool:
    """Tell a walk from rows in any order, whose steps are as long as the survey is wide."""
    if len(places) < _FEWEST:
        return True
    steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
    return bool(np.median(steps) <= np.linalg.norm(places.std(axis=0)) / 2)


def _blind(track: Track, walks: _Walks, overload: float, levels: set[float]) -> NDArray[np.bool_]:
    """Find collapses from `overload` to below any of `levels`.

    Each detector is followed both ways, since it may start blind or be blinded all at once.
    """
    values = track.log.values
    blind = np.zeros(len(values), dtype=np.bool_)
    if values.max() < overload or values.min() >= max(levels):
        return blind
    places = np.hstack([track.metres(), np.nan_to_num(track.log.points[:, 2:])])
    for own, level in itertools.product(walks, levels):
        for rows in (own, own[::-1]):
            watch = ParalysisWatch(overload, level)
            verdicts = map(
                watch.is_blind, zip(*places[rows].T.tolist(), strict=True), values[rows].tolist()
            )
            blind[rows] |= np.fromiter(verdicts, np.bool_, len(rows))
    return blind


def _enclosed(walks: _Walks, held: NDArray[np.bool_], high: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Find the runs of `high` readings between two that are `held`: they may be past the peak."""
    found = np.zeros_like(held)
    for rows in walks:
        is_end = held[rows] | ~high[rows]
        ends, before = np.r_[False, held[rows][is_end], False], np.cumsum(is_end)
        found[rows] = ~is_end & ends[before] & ends[before + 1]
    return found


def _rows_by_detector(track: Track) -> _Walks:
    if len(set(track.log.detectors)) == 1:
        return [np.arange(len(track.log.values))]
    names = np.unique(track.log.detectors, return_inverse=True)[1]
    order = np.argsort(names, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(names[order])) + 1)


def _named(track: Track, marked: NDArray[np.bool_], cause: str, advice: str = "") -> list[str]:
    if not marked.any():
        return []
    first = track.name_of(int(marked.argmax()))
    return [
        f"{marked.sum():,} of {len(marked):,} readings {cause} (first: {first}). They count as "
        f"saturated, and have the highest cost.{advice}"
    ]
