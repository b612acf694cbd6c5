"""A survey as the fit takes it: true rates, pooled where they were taken at one place."""

from dataclasses import dataclass, replace

import numpy as np

from radiation_analysis.logs.dead_time import counts_per_unit, scaled
from radiation_analysis.logs.log import Log
from radiation_analysis.sources.surroundings import detector_kinds
from radiation_analysis.twin.instrument import Instrument
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

_SIDE = 0.08  # m, of the cubes in which readings are pooled
_MOST, _FEWEST = 5000, 5  # bins


@dataclass(frozen=True)
class Observations:
    """Rows of bins.

    Attributes:
        exposures: The counts that a rate of 1 gives. If they are not `is_counted`, they are only
            the number of readings.
        kinds: Each one's number in `detectors`, whose first is the commonest.
        blind_from: The true rate from which the instrument may be paralysed.
        bins: The bin of each reading of the log, or -1 if it was left out.
    """

    poses: Floats
    values: Floats
    exposures: Floats
    is_counted: bool
    kinds: np.ndarray
    detectors: list[str]
    blind_from: float
    bins: np.ndarray

    @property
    def points(self) -> Floats:
        return self.poses[:, :3, 3]

    def moved(self, offset: Floats) -> "Observations":
        """Return these in another frame, given the 4 × 4 pose of theirs in it."""
        return replace(self, poses=offset @ self.poses)

    def thinned(self, count: int) -> "Observations":
        rows = slice(None, None, -(-len(self.values) // count))
        columns = ("poses", "values", "exposures", "kinds")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})


def observe(log: Log, instrument: Instrument, place: Place, warnings: list[str]) -> Observations:
    gain, dead_time = counts_per_unit(log) or instrument.calibration, instrument.dead_time
    counted = scaled(log, gain, "cps") if gain else log
    model = DetectorModel(counted.unit, dead_time=dead_time)
    model.check(counted, Place("--dead-time"))
    kept = ~(model.lower_bounds(counted) | model.uncorrectable(counted))
    if lost := np.count_nonzero(~kept):
        warnings.append(
            f"{lost} saturated readings were left out, so the hottest places are unseen"
        )
    true = dead_time.true_rates(counted.values)
    is_counted = bool(gain and log.durations.all())
    exposures = log.durations * (gain or 1.0) if is_counted else np.ones(len(log))
    exposures = exposures * (dead_time.observed(true + 1e-9) / (true + 1e-9))
    (names, kinds), turns = detector_kinds(log), _turns(log, instrument, warnings)

    side, marks = _SIDE, np.column_stack([kinds, np.round(5 * turns[:, :, 0])])[kept]
    while True:
        keys = np.column_stack([np.floor(log.points[kept] / side), marks])
        _, firsts, bins = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        if len(firsts) <= _MOST or side > 100:
            break
        side *= 1.25
    if len(firsts) < _FEWEST:
        raise InputError(place, f"locating needs {_FEWEST} readings or more, in different places")
    bins = np.argsort(np.argsort(firsts))[bins.ravel()]  # in the order of the walk
    firsts, weights = np.flatnonzero(kept)[np.sort(firsts)], exposures[kept]
    sums = np.bincount(bins, weights).astype(np.float64)
    poses = np.tile(np.eye(4), (len(firsts), 1, 1))
    poses[:, :3, :3] = turns[firsts]
    poses[:, :3, 3] = np.transpose(
        [np.bincount(bins, weights * x) / sums for x in log.points[kept].T]
    )
    values = np.bincount(bins, weights * true[kept]) / sums / (gain or 1.0)
    blind_from = 0.7 / dead_time.seconds if dead_time.seconds and dead_time.paralysable else np.inf
    of_readings = np.full(len(log), -1)
    of_readings[kept] = bins
    own = kinds[firsts], names, blind_from / (gain or 1.0), of_readings
    return Observations(poses, values, sums, is_counted, *own)


def _turns(log: Log, instrument: Instrument, warnings: list[str]) -> Floats:
    """Return each reading's rotation. An instrument that sees all round needs none."""
    if instrument.view.sensitivity is None:
        return np.broadcast_to(np.eye(3), (len(log), 3, 3))
    if (log.axes == (1, 0, 0)).all():
        warnings.append("the readings do not say where the detector looked, so it is never turned")
        return np.broadcast_to(np.asarray(instrument.turn), (len(log), 3, 3))
    ahead = log.axes / (np.linalg.norm(log.axes, axis=1, keepdims=True) + 1e-12)
    left = np.cross((1e-9, 0, 1), ahead)
    left /= np.linalg.norm(left, axis=1, keepdims=True) + 1e-30
    return np.stack([ahead, left, np.cross(ahead, left)], axis=2)
