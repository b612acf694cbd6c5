"""Which readings to hold out of a fit together. Neighbours share their errors, so it is squares."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import Floats

FOLDS = 5


def squares_and_folds(points: Floats, side: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the number of each point's square and fold. A small survey gets smaller squares."""
    side = min(side, float(np.ptp(points, axis=0).max()) / FOLDS) or side
    squares = np.unique(np.floor(points / side), axis=0, return_inverse=True)[1].ravel()
    return squares, np.random.default_rng(0).permutation(squares.max() + 1)[squares] % FOLDS
