"""From the rate in a detector to the counts that it shows."""

import math
import zlib

import numpy as np

_LARGEST_POISSON = 1e15  # numpy refuses means near 2⁶³, where a normal draw is exact enough


def random_stream(seed: int, name: str) -> np.random.Generator:
    """Return a detector's own stream, so that adding another detector leaves its counts alone."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def draw_counts(mean: float, random: np.random.Generator, variance: float | None = None) -> float:
    """Draw from the Poisson distribution, or for a smaller variance from a binomial one."""
    variance = mean if variance is None else variance
    if mean > _LARGEST_POISSON:
        return float(round(random.normal(mean, math.sqrt(variance))))
    if variance >= 0.999 * mean:
        return float(random.poisson(mean))
    tries = math.ceil(mean / (1 - variance / mean))
    return float(random.binomial(tries, mean / tries))
