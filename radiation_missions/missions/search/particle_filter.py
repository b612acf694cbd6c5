"""The search of Cihlář's thesis, section 5.2: one source, and a robot that drives to the estimate.

The thesis leaves open the number of particles, their noise, the background's range and the spread
at which it stops. Its equations, which know no dead time, are kept as they are.
"""

import numpy as np

from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.mission import Answer, Point, nearest, without_intervals

_PARTICLES = 5000
_NOISE = (
    0.05,
    0.05,
    100.0,
    2.0,
)  # of a copy's x and y in m, and its strength and background in cps
_CONVERGED = 0.25  # m
_MOST_BACKGROUND = 400.0  # cps


class ParticleFilter:
    """A `Strategy`."""

    def __init__(self, area: Area, seed: int) -> None:
        self._rng = rng = np.random.default_rng([seed, _PARTICLES])
        self._goals = area.grid.centre_of(*np.nonzero(area.drivable[::2, ::2]) * np.array(2))
        self._particles = np.column_stack(
            [
                rng.uniform(area.bounds[0], area.bounds[1], (_PARTICLES, 2)),
                rng.gamma(2, 4000, _PARTICLES),
                rng.uniform(0, _MOST_BACKGROUND, _PARTICLES),
            ]
        )

    def add(self, measurement: Measurement) -> None:
        x, y, strength, background = self._particles.T
        squares = (x - measurement.x) ** 2 + (y - measurement.y) ** 2 + measurement.z**2
        rates = strength / squares + background  # (5.2)
        variances = 15**2 * rates  # (5.3)
        logs = -((measurement.reading.value - rates) ** 2) / (2 * variances) - np.log(variances) / 2
        sums = np.cumsum(np.exp(logs - logs.max()))
        marks = (self._rng.random() + np.arange(_PARTICLES)) / _PARTICLES * sums[-1]
        chosen = np.searchsorted(sums, marks)  # low variance resampling
        is_copy = np.r_[False, np.diff(chosen) == 0]
        noise = self._rng.normal(0, _NOISE, (_PARTICLES, 4)) * is_copy[:, None]
        self._particles = self._particles[chosen] + noise
        self._particles[:, 2:] = np.abs(self._particles[:, 2:])

    def next_goal(self, x: float, y: float, is_there: bool) -> Point | None:
        if np.hypot(*self._particles[:, :2].std(axis=0)) <= _CONVERGED:  # (5.5)
            return None
        return tuple(
            self._goals[nearest(self._goals, *self._particles[:, :2].mean(axis=0))].tolist()
        )

    def belief(self) -> Floats:
        return self._particles[:: _PARTICLES // 100, :2]

    def answer(self) -> Answer:
        x, y, strength, _ = self._particles.mean(axis=0).tolist()
        return Answer([without_intervals(x, y, strength)])
