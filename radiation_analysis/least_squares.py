"""Least squares with no negative coefficient, from the normal equations."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from radiation_core.transforms import Floats

_RIDGE = 1e-7  # Columns that are alike would leave no single answer.


def non_negative(gram: Floats, projections: Floats) -> Floats:
    """Return the x ≥ 0 that minimises |A x - y|, given AᵀA and Aᵀy."""
    if not len(gram):
        return np.zeros(0)
    sizes = np.sqrt(np.diag(gram).clip(1e-300))
    lower = np.linalg.cholesky(gram / np.outer(sizes, sizes) + _RIDGE * np.eye(len(gram)))
    target = solve_triangular(lower, projections / sizes, lower=True)
    return nnls(lower.T, target, maxiter=100 * len(gram))[0] / sizes
