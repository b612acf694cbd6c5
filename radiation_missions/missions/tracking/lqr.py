"""The discrete linear-quadratic regulator: equations 3.59 to 3.64 of the thesis."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_discrete_are

from radiation_core.transforms import Floats


def lq_gain(
    drift: Floats, inputs: Floats, errors: Sequence[float], efforts: Sequence[float], step: float
) -> Floats:
    """Return K of u = -K x, for x' = `drift` x + `inputs` u in Euler steps of `step` s.

    It minimises the sum of (x / `errors`)² and (u / `efforts`)², which is Bryson's rule.
    """
    a, b = np.eye(len(drift)) + step * drift, step * inputs
    q, r = (np.diag(np.power(sizes, -2.0)) for sizes in (errors, efforts))
    p = solve_discrete_are(a, b, q, r)
    return np.linalg.solve(r + b.T @ p @ b, b.T @ p @ a).astype(np.float64)
