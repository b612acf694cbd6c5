"""Each container's own strength, apart from its neighbours' shine."""

import math
from typing import NamedTuple

import numpy as np

from radiation_core.detector.sensitivity import Gaussian
from radiation_core.transforms import Floats

_LEAST_SCATTER = 0.02  # of a rate: what errors of pose and of the collimator's shape come to
_PLACING = 0.01  # m. The error of a container's centre, which no number of counts removes.


class Count(NamedTuple):
    """Counts while the robot stood still: the detector's place and axis on the map, in m."""

    x: float
    y: float
    z: float
    ax: float
    ay: float
    az: float
    counts: float
    seconds: float


class Strengths(NamedTuple):
    """Rates at 1 m, in cps, and their standard deviations.

    Attributes:
        scatter: By what share the counts stray from the fit, beyond counting noise.
    """

    values: Floats
    deviations: Floats
    scatter: float


def separate(counts: list[Count], centres: Floats, fwhm: float) -> Strengths:
    """Fit a point source at each centre (n, 3), and a background, by weighted least squares.

    Nothing is taken to shield. Where that is wrong, or something unseen shines, the counts stray
    from the fit, and the deviations are widened to match.
    """
    rows = np.array(counts)
    rays = centres - rows[:, None, :3]
    distances = np.linalg.norm(rays, axis=2)
    responses = distances**-2
    if fwhm:
        along = np.einsum("rck,rk->rc", rays, rows[:, 3:6]) / distances
        across = np.sqrt(np.maximum(1 - along**2, 0))
        directions = np.stack([along, across, 0 * along], axis=2).reshape(-1, 3)
        responses *= Gaussian(fwhm / math.sqrt(8 * math.log(2)))(directions).reshape(along.shape)
    design = np.column_stack([responses, np.ones(len(rows))])
    rates, seconds = rows[:, 6] / rows[:, 7], rows[:, 7]
    vague = np.eye(design.shape[1]) / (100 * rates.max() + 1) ** 2
    spare, expected = len(rows) - design.shape[1], rates
    for scatter in np.geomspace(_LEAST_SCATTER, 2, 40):
        for _ in range(2):
            weights = 1 / ((expected + 1 / seconds) / seconds + (scatter * expected) ** 2)
            covariance = np.linalg.inv(design.T * weights @ design + vague)
            values = covariance @ (design.T * weights) @ rates
            expected = np.maximum(design @ values, rates / 2)
        if spare < 1 or weights @ (design @ values - rates) ** 2 < spare + 2 * math.sqrt(2 * spare):
            break
    placing = 2 * _PLACING / distances.min(axis=0) * values[:-1]
    deviations = np.sqrt(covariance.diagonal()[:-1] + placing**2)
    return Strengths(np.maximum(values[:-1], 0), deviations, float(scatter))
