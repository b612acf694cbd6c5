"""The strengths of sources whose places are known, such as containers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.detector.model import DetectorModel
from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel

_LEAST_NOISE = 0.02  # of a rate: what errors of pose and of the collimator's shape come to
_ASIDE = 0.05  # of the sensitivity along the axis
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


def are_blanks(readings: Readings, centres: Floats, detector: DetectorModel) -> NDArray[np.bool_]:
    """Mark the readings of a collimator that faced none of the centres (n, 3)."""
    shares = detector.towards(readings.axes, centres[:, None] - readings.points)
    return shares.max(axis=0) < _ASIDE


def fit_amounts(
    readings: Readings,
    responses: Floats,
    least_noise: float,
    background: tuple[float, float] | None = None,
) -> Strengths:
    """Fit a multiple of each column of `responses` by weighted least squares.

    The readings are true rates. Where the forward model is wrong, or something unseen shines, they
    stray from the fit, and the deviations are widened to match.

    Args:
        background: A rate and its standard deviation. Without them the background is fitted too.
    """
    sizes, (known, doubt) = responses.max(axis=0).clip(1e-300), background or (0.0, 0.0)
    design = np.column_stack([responses / sizes, np.full(len(readings), background is None)])
    rates, seconds = readings.values, readings.durations
    vague = np.eye(design.shape[1]) / (100 * rates.max() + 1) ** 2
    spare, expected = len(readings) - design.shape[1], rates
    for noise in np.geomspace(least_noise, 2, 40):
        for _ in range(2):
            weights = 1 / ((expected + 1 / seconds) / seconds + (noise * expected) ** 2)
            covariance = np.linalg.inv(design.T * weights @ design + vague)
            gains = covariance @ (design.T * weights)
            fitted = design @ (values := gains @ (rates - known)) + known
            expected = np.maximum(fitted, rates / 2)
        if spare < 1 or weights @ (fitted - rates) ** 2 < spare + 2 * math.sqrt(2 * spare):
            break
    deviations = np.sqrt(covariance.diagonal() + (doubt * gains.sum(axis=1)) ** 2)[:-1]
    residuals = (fitted - rates) / (rates + 1 / seconds)
    return Strengths(
        np.maximum(values[:-1], 0) / sizes, deviations / sizes, float(noise), residuals
    )
