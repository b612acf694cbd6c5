"""Sharing out rays among the volume sources that a detector sees, round by round.

Each source starts with one ray in each replicate. Its rays are doubled while a gap that they have
missed could matter, and then wherever that takes most from the variance of the detector's total.
"""

from typing import NamedTuple

import numpy as np

from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.sobol import LONGEST, REPLICATES
from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats

_MARGIN = 0.7  # of the allowed variance, since that of a few replicates is itself uncertain
# Of the tolerance: the most that one ray should be worth if nothing were in its way. A chance hit
# then seldom calls for more rays, which would dilute the hits and not the misses.
_RAY_SHARE = 0.22
_GAIN = 2.8  # Twice the rays divide the variance by so much, where a source has shadows on it.
_MOST_GROWTH = 4  # in one round, since few rays say little of the variance
_MOST_RAYS = 80_000  # for one detector position, beside those that look for gaps


class Tallies(NamedTuple):
    """What the rays have given so far, by (detectors, sources)."""

    counts: Indices  # in each replicate
    sums: Floats  # (..., REPLICATES)
    doubts: Floats  # summed over all rays
    values: Floats
    variances: Floats
    unshielded: Floats  # about what the source would give with only itself in the way

    @classmethod
    def empty(cls, *size: int) -> "Tallies":
        return cls(np.zeros(size, np.intp), np.zeros((*size, REPLICATES)), *np.zeros((4, *size)))


@compiled
def add_rays(tallies: Tallies, pairs: Indices, values: Floats, doubts: Floats) -> None:
    """Count the rays of `pairs`, which are rows as `next_round` gives them."""
    ray = 0
    for source, detector, first, stop in pairs:
        sums = tallies.sums[detector, source]
        for i in range(REPLICATES * (stop - first)):
            sums[i % REPLICATES] += values[ray]
            tallies.doubts[detector, source] += doubts[ray]
            ray += 1
        # Replicates can agree by chance, so the error is taken to fall no faster than 1 / n.
        tallies.variances[detector, source] = max(
            sums.var() / (REPLICATES - 1) / stop**2,
            tallies.variances[detector, source] * (first / stop) ** 2,
        )
        tallies.values[detector, source] = sums.mean() / stop
        tallies.counts[detector, source] = stop


@inlined
def _double_the_best(counts: Indices, wanted: Indices, left: Floats) -> float:
    """Double the rays that gain most each. Return the variance that this saves, if allowed."""
    best, gain = -1, 0.0
    for source in range(len(counts)):
        if left[source] > gain * wanted[source] and wanted[source] < LONGEST:
            best, gain = source, left[source] / wanted[source]
    if best < 0 or wanted[best] >= _MOST_GROWTH * counts[best]:
        return 0.0
    wanted[best] *= 2
    left[best] /= _GAIN
    return left[best] * (_GAIN - 1)


@compiled
def next_round(tallies: Tallies, others: Floats, tolerances: Floats, search: int) -> Indices:
    """Return rows of a source, a detector, and its rays so far and to come in each replicate.

    There are none once two standard errors of each total are within the tolerance.

    Args:
        others: What else each detector receives.
        tolerances: (detectors, sources).
        search: The most rays that a source gets to look for gaps.
    """
    wanted, left = tallies.counts.copy(), np.empty(tolerances.shape[1])
    for detector in range(len(others)):
        counts, total = tallies.counts[detector], others[detector] + tallies.values[detector].sum()
        for source in range(len(counts)):
            tolerance = tolerances[detector, source]
            left[source] = tallies.variances[detector, source] / tolerance**2
            needed = tallies.unshielded[detector, source] / (
                _RAY_SHARE * tolerance * total + 1e-300
            )
            least = min(min(needed, search) / REPLICATES, _MOST_GROWTH * counts[source])
            while wanted[detector, source] < least:
                wanted[detector, source] *= 2
                left[source] /= _GAIN
        excess, saved = left.sum() - _MARGIN * total**2 / 4, 1.0
        if REPLICATES * counts.sum() < _MOST_RAYS + search * len(counts):
            while excess > 0 and saved:
                saved = _double_the_best(counts, wanted[detector], left)
                excess -= saved
    pairs, count = np.empty((wanted.size, 4), np.intp), 0
    for source in range(wanted.shape[1]):
        for detector in range(len(others)):
            pairs[count, 0], pairs[count, 1] = source, detector
            pairs[count, 2] = tallies.counts[detector, source]
            pairs[count, 3] = wanted[detector, source]
            count += pairs[count, 3] > pairs[count, 2]
    return pairs[:count]
