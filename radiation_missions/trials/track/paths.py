"""The thesis's kinds of path, as random waypoints x + iy, in m, that start at 0 along +x."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]


def curves(rng: np.random.Generator) -> Points:
    """Six legs of 2 to 3 m, with bends of up to 80° between them."""
    return _legs(rng.uniform(2, 3, 6), rng.uniform(-80, 80, 5))


def corners(rng: np.random.Generator) -> Points:
    """A zigzag of six legs of 1.5 to 2.5 m, with bends of 100° to 140°."""
    return _legs(rng.uniform(1.5, 2.5, 6), rng.uniform(100, 140, 5) * [1, -1, 1, -1, 1])


def lanes(rng: np.random.Generator) -> Points:
    """Three lanes of a survey, 4 to 5 m long and 0.5 to 1 m apart."""
    lane, gap = np.linspace(0, rng.uniform(4, 5), 6), rng.uniform(0.5, 1)
    return np.r_[lane, lane[::-1] + 1j * gap, lane + 2j * gap]


def _legs(lengths: NDArray[np.float64], bends: NDArray[np.float64]) -> Points:
    return np.r_[0, np.cumsum(lengths * np.exp(1j * np.radians(np.r_[0, np.cumsum(bends)])))]


PATHS: dict[str, Callable[[np.random.Generator], Points]] = {
    "curves": curves,
    "corners": corners,
    "lanes": lanes,
}
