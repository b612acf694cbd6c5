"""A survey of any length as a bounded number of counts, so that a fit never grows slower."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from radiation_core.reading import Flag
from radiation_core.readings import Measurement
from radiation_core.transforms import Floats

MOST_BINS = 400
SCATTER = 0.1
"""The relative standard deviation of a bin's rate about any model, beyond counting noise."""

_NEAR = 0.1  # m. A reading joins a bin that is this near.
_APART = 1e12  # m. Saturated readings lie this far along a fourth axis, to have bins of their own.
_NOMINAL_COUNTS = 50.0  # A reading at the upper threshold, as in West et al. (2022).


class Counts(NamedTuple):
    """Pooled readings, and how they come about.

    Attributes:
        exposures: The counts that a rate of 1 would give, with no dead time.
        shapes: Those of the counts' negative binomial distributions: 1 / their scatter².
        tails: The deviance beyond which a bin is taken to be one that no model explains.
        dead_time: In s, for rates in cps.
    """

    places: Floats
    counts: Floats
    exposures: Floats
    saturated: NDArray[np.bool_]
    shapes: Floats
    tails: float = 10.0
    dead_time: float = 0.0
    paralysable: bool = True

    @property
    def rates(self) -> Floats:
        """The rates with half a count added, since an empty bin does not prove a rate of zero."""
        return (self.counts + 0.5) / self.exposures


class Exposures:
    """Tells the counts that a rate of 1 would have given in a reading.

    Args:
        nominal: Those of a second, for a detector that has not yet shown its counts.
    """

    def __init__(self, nominal: float) -> None:
        self._nominal = nominal
        self._sensitivities: dict[str, float] = {}

    def of(self, measurement: Measurement) -> float:
        reading, detector = measurement.reading, measurement.detector
        duration = reading.duration or 1.0
        if reading.counts > 0 and reading.value > 0:
            self._sensitivities[detector] = reading.counts / reading.value / duration
        guess = 1.0 if reading.unit == "cps" and reading.duration else self._nominal
        return self._sensitivities.get(detector, guess) * duration


class Bins:
    """Pools readings by place. When full it joins neighbours, first where the field is flat.

    Args:
        upper: The upper threshold. It sets the weight of a reading whose counts are not known.
    """

    def __init__(self, upper: float) -> None:
        self._exposures = Exposures(_NOMINAL_COUNTS / upper)
        self._places = np.zeros((MOST_BINS, 4))
        self._sums = np.zeros((MOST_BINS, 2))  # counts, exposure
        self._size = 0

    def add(self, measurement: Measurement) -> None:
        if self._size == MOST_BINS:
            self._thin()
        reading, new = measurement.reading, self._size
        exposure = self._exposures.of(measurement)
        kind = _APART if reading.flags & Flag.SATURATED else 0.0
        self._places[new] = measurement.x, measurement.y, measurement.z, kind
        self._sums[new] = reading.value * exposure, exposure
        squares = ((self._places[:new] - self._places[new]) ** 2).sum(axis=1)
        if new and squares.min() < _NEAR**2:
            self._join(int(squares.argmin()), new)
        else:
            self._size += 1

    def counts(self) -> Counts:
        places, sums = self._places[: self._size], self._sums[: self._size]
        return Counts(
            places[:, :3].copy(),
            sums[:, 0].copy(),
            sums[:, 1].copy(),
            places[:, 3] > 0,
            np.full(self._size, SCATTER**-2),
        )

    def _join(self, kept: int, other: int) -> None:
        self._sums[kept] += self._sums[other]
        share = self._sums[other, 1] / self._sums[kept, 1]
        self._places[kept] += share * (self._places[other] - self._places[kept])

    def _thin(self) -> None:
        distances, pairs = KDTree(self._places).query(self._places, k=2)
        own = np.arange(MOST_BINS)
        nearest = np.where(pairs[:, 1] == own, pairs[:, 0], pairs[:, 1])
        # At r from a source, pooling over d errs by about (d / r)², and 1 / r² goes as the rate.
        rates = self.counts().rates
        harm = distances[:, 1] ** 2 * np.maximum(rates, rates[nearest])
        kept = np.ones(MOST_BINS, dtype=np.bool_)
        joined: set[int] = set()
        for one in np.argsort(harm)[: MOST_BINS // 4].tolist():
            other = int(nearest[one])
            if not {one, other} & joined:
                self._join(one, other)
                joined |= {one, other}
                kept[other] = False
        self._size = int(kept.sum())
        self._places[: self._size], self._sums[: self._size] = self._places[kept], self._sums[kept]
