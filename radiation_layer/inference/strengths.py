"""The strengths of sources whose places are known, such as containers."""

import math
from typing import NamedTuple

import numpy as np

from radiation_core.detector.model import DetectorModel
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel

_LEAST_NOISE = 0.02  # of a rate: what errors of pose and of the collimator's shape come to
_PLACING = 0.01  # m. The error of a container's centre, which no number of counts removes.


class Strengths(NamedTuple):
    """Rates at 1 m in cps, or other amounts, and their standard deviations.

    Attributes:
        noise: By what share the counts stray from the fit, beyond counting noise.
        residuals: Each count's relative error.
    """

    values: Floats
    deviations: Floats
    noise: float
    residuals: Floats


def fit_strengths(
    readings: Readings, centres: Floats, forward: ForwardModel, detector: DetectorModel
) -> Strengths:
    """Fit a point source at each centre (n, 3), as `fit_amounts` does."""
    rays = centres[:, None] - readings.points
    responses = forward(centres, readings.points) * detector.towards(readings.axes, rays)
    fit = fit_amounts(readings, responses.T, _LEAST_NOISE)
    placing = 2 * _PLACING / np.linalg.norm(rays, axis=2).min(axis=1) * fit.values
    return fit._replace(deviations=np.hypot(fit.deviations, placing))


def fit_amounts(readings: Readings, responses: Floats, least_noise: float) -> Strengths:
    """Fit a multiple of each column of `responses`, and a background, by weighted least squares.

    The readings are true rates. Where the forward model is wrong, or something unseen shines, they
    stray from the fit, and the deviations are widened to match.
    """
    sizes = responses.max(axis=0).clip(1e-300)
    design = np.column_stack([responses / sizes, np.ones(len(readings))])
    rates, seconds = readings.values, readings.durations
    vague = np.eye(design.shape[1]) / (100 * rates.max() + 1) ** 2
    spare, expected = len(readings) - design.shape[1], rates
    for noise in np.geomspace(least_noise, 2, 40):
        for _ in range(2):
            weights = 1 / ((expected + 1 / seconds) / seconds + (noise * expected) ** 2)
            covariance = np.linalg.inv(design.T * weights @ design + vague)
            values = covariance @ (design.T * weights) @ rates
            expected = np.maximum(design @ values, rates / 2)
        if spare < 1 or weights @ (design @ values - rates) ** 2 < spare + 2 * math.sqrt(2 * spare):
            break
    deviations = np.sqrt(covariance.diagonal()[:-1])
    residuals = (design @ values - rates) / (rates + 1 / seconds)
    return Strengths(
        np.maximum(values[:-1], 0) / sizes, deviations / sizes, float(noise), residuals
    )
