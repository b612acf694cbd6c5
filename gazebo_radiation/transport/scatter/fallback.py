"""Build-up in place of transport, where too few photons arrive."""

from collections.abc import Sequence

import numpy as np

from gazebo_radiation.description.records import View
from gazebo_radiation.transport.components import Shares
from gazebo_radiation.transport.straight import StraightRays
from radiation_core.transforms import Floats

_HOPELESS = 0.25  # the relative error from which build-up is the better guess, if it is higher
_DEEP, _SUSPECT = 1e-3, 4.0  # of the unshielded value, and times the value


def with_fallback(
    found: Shares, direct: StraightRays, poses: Floats, views: Sequence[View], others: Floats
) -> Shares:
    """Replace hopeless estimates of the scatter of `direct.photons`. The two are never added.

    The error of a replaced value is at least its difference from the estimate.
    """
    means, variance = found.values.sum(axis=1), np.array(found.variance, np.float64)
    totals = others + means
    is_hopeless = ~((variance > 0) & (variance < (_HOPELESS * totals) ** 2))
    # Behind a very thick shield the photons that matter may all be lost, and no error shows it.
    is_suspect = (means < _SUSPECT * others) & (totals < _DEEP * direct.unshielded(poses[:, :3, 3]))
    rows = np.flatnonzero(is_hopeless | is_suspect)
    if not len(rows):
        return found
    straight = direct.buildup(poses[rows], [views[row] for row in rows.tolist()])[
        :, list(direct.photons)
    ]
    excess, values = straight.sum(axis=1) - means[rows], found.values.copy()
    is_better = excess > np.where(is_hopeless[rows], 0.0, _SUSPECT * totals[rows])
    rows, straight, excess = rows[is_better], straight[is_better], excess[is_better]
    if not len(rows):
        return found
    values[rows], variance[rows] = straight, np.maximum(variance[rows], excess**2)
    if found.scatterers is not None:
        found.scatterers[rows] = 0
    return found._replace(
        values=values, variance=variance, spectra=lambda: direct.scatter_spectra(poses, views)
    )
