"""The solids of robots. They move all the time, so the static world's scatter leaves them out."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from gazebo_radiation.description.records import Model, Part, View
from gazebo_radiation.physics.interactions import COHERENT, INCOHERENT, TOTAL
from gazebo_radiation.transport.rays import Shielding
from gazebo_radiation.transport.scatter.gather import Arrivals
from gazebo_radiation.transport.straight import StraightRays
from radiation_core.transforms import Floats, apply

_REACH = 2.0  # m from a detector, within which all of a robot lies
_FORWARDS = 0.5  # of the photons that a robot's solid scatters, so many are taken to arrive anyway
_ROUGHNESS = 0.05  # That rule's relative error, for each mean free path.


def is_robot(model: Model, pose_of: Callable[[Part], Floats]) -> bool:
    """Tell a small model that can move and has detectors from a building that has them."""
    if model.static or model.sources or not model.detectors:
        return False
    meters = np.array([pose_of(detector)[:3, 3] for detector in model.detectors])
    for solid in (solid for solid in model.solids if solid.material):
        if not np.isfinite(bounds := solid.shape().bounds).all():
            return False
        corners = apply(pose_of(solid), np.array(list(itertools.product(*bounds.T))))
        if np.linalg.norm(corners[:, None] - meters, axis=2).min(axis=1).max() > _REACH:
            return False
    return True


def passed_share(passed: Floats, bare: Floats) -> tuple[float, float]:
    """Return the share of a sample's scores that a robot lets in, and its relative variance."""
    if not passed.any():
        return float(not bare.any()), 0.0
    share = float(passed.sum() / bare.sum())
    apart = passed / passed.sum() - bare / bare.sum()
    return share, float(apart @ apart) + (_ROUGHNESS * math.log(share)) ** 2


class RobotSolids:
    """What they take from the scatter that comes in, and what they scatter of the direct rays.

    Args:
        shielding: Those solids alone, in a vacuum.
    """

    def __init__(self, shielding: Shielding, direct: StraightRays) -> None:
        self._tracer, self._direct = shielding.tracer, direct
        self._alone = StraightRays(direct.sources, shielding, direct.response, direct.today, True)
        channels = shielding.media.interactions().channels
        self._mu = (
            channels[..., TOTAL] - channels[..., COHERENT] - _FORWARDS * channels[..., INCOHERENT]
        )
        self._medium_of = shielding.media.of_solid

    def transmissions(self, point: Floats, arrivals: Arrivals) -> Floats:
        """Return the share of each arriving photon that gets through."""
        ends = point + _REACH * arrivals["towards"]
        found = self._tracer.crossings(np.broadcast_to(point, ends.shape), ends, threads=1)
        rays = np.repeat(np.arange(len(ends)), np.diff(found.offsets))
        mu = self._mu[self._medium_of[found.solid], arrivals["row"][rays]]
        return np.exp(-np.bincount(rays, mu * (found.leave - found.enter), len(ends)))

    def scatter(self, poses: Floats, views: Sequence[View]) -> Floats:
        """Return each source's uncollided value times the build-up in the robots' solids alone."""
        bare = self._alone.by_source(poses, views)
        full = self._alone.built_up.by_source(poses, views)
        extra, values = np.maximum(full / np.maximum(bare, 1e-300) - 1, 0), np.zeros(bare.shape)
        if rows := np.flatnonzero((extra > 1e-6).any(axis=1)).tolist():
            values[rows] = extra[rows] * self._direct.by_source(
                poses[rows], [views[n] for n in rows]
            )
        return values
