"""Whether a survey is in its world's frame, and the offset that would put it there."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from radiation_analysis.least_squares import non_negative
from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.forward import Forward
from radiation_analysis.twin.observations import Observations
from radiation_core.transforms import Floats, from_xyz_rpy

_READINGS, _CONTAINERS = 100, 40
_IN_A_SOLID = 3.0  # The cost of all readings lying in solids, beside the logarithm of the misfit
_SHIFTS, _TURNS = np.arange(-3, 3.1, 0.3), np.radians([-20, -10, 0, 10, 20, 90, 180, 270])
_TRIED, _FOLLOWED = 250, 3
_LEAST_MISFIT = 0.02


class FrameFit:
    """Scores offsets by how well the containers then explain the readings, and by how few of
    the readings lie in solids.

    Args:
        is_solid: Tells which of some points no detector can have been at.
    """

    def __init__(
        self,
        data: Observations,
        forward: Forward,
        containers: list[Candidate],
        is_solid: Callable[[Floats], np.ndarray],
    ) -> None:
        self._data, self._forward, self._is_solid = data.thinned(_READINGS), forward, is_solid
        self._all, self._middle = data.thinned(5 * _READINGS), data.points.mean(axis=0)
        hottest = data.points[np.argsort(-data.values)[: len(data.values) // 4 + 1]]
        gaps = KDTree(hottest).query(np.reshape([each.centre for each in containers], (-1, 3)))[0]
        self._containers = [containers[n] for n in np.argsort(gaps)[:_CONTAINERS]]

    def pose(self, offset: Floats) -> Floats:
        """Return the frame for a shift in x and y, in m, and a turn about the survey's middle."""
        x, y, _ = self._middle
        return from_xyz_rpy(x + offset[0], y + offset[1], yaw=offset[2]) @ from_xyz_rpy(-x, -y)

    def buried(self, offset: Floats) -> float:
        return float(self._is_solid(self._all.moved(self.pose(offset)).points).mean())

    def misfit(self, offset: Floats) -> float:
        """Return the mean size of the logarithms of the readings over the containers' best fit."""
        data = self._data.moved(self.pose(offset))
        columns = self._forward.straight(self._containers, data.poses)
        floor = 0.1 * float(np.median(data.values)) + 1e-30
        columns = np.column_stack([columns, np.ones(len(columns))])
        whitened = columns / (data.values + floor)[:, None]
        found = non_negative(
            whitened.T @ whitened, whitened.T @ (data.values / (data.values + floor))
        )
        return float(np.abs(np.log((columns @ found + floor) / (data.values + floor))).mean())

    def cost(self, offset: Floats) -> float:
        shift = 0.01 * float(np.linalg.norm(offset))  # Of equal ones, the least is taken.
        return (
            math.log(self.misfit(offset) + _LEAST_MISFIT)
            + _IN_A_SOLID * self.buried(offset)
            + shift
        )

    def nearest(self, start: Floats) -> Floats:
        simplex = start + np.eye(4, 3) * (0.25, 0.25, 0.06)
        options = {"initial_simplex": simplex, "maxfev": 70, "xatol": 0.005, "fatol": 0.01}
        return minimize(self.cost, start, method="Nelder-Mead", options=options).x

    def best(self) -> Floats:
        """Search within 3 m of where the survey is, at small turns and at right angles."""
        offsets = np.array(list(itertools.product(_SHIFTS, _SHIFTS, _TURNS)))
        ranks = [self.buried(each) + 0.004 * np.linalg.norm(each) for each in offsets]
        starts = sorted(offsets[np.argsort(ranks)[:_TRIED]], key=self.cost)[:_FOLLOWED]
        return min(map(self.nearest, starts), key=self.cost)


def offset_words(pose: Floats) -> str:
    """Write a frame as `--offset` takes it."""
    return (
        f"{pose[0, 3]:.2f} {pose[1, 3]:.2f} {math.degrees(math.atan2(pose[1, 0], pose[0, 0])):.1f}"
    )
