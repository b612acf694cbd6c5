"""A mapping search: parallel lanes over the area, and the peaks of the map that they give."""

import numpy as np
from scipy import ndimage
from scipy.interpolate import griddata
from scipy.spatial import QhullError

from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.mission import Answer, Point, nearest, without_intervals

_STRIDE = 2.0  # m between goals along a lane, so that no planner strays far from it
_PEAK_APART = 1.5  # m
_PROMINENCE = 2.0  # times the lowest rate within _PEAK_APART


def sweep(area: Area, spacing: float, start: Point) -> Floats:
    """Return waypoints (n, 2) along lanes that run in x, `spacing` m apart.

    An obstacle cuts a lane into stretches. The nearest end of any stretch that is left is always
    taken next, which finishes one side of an obstacle before the other.
    """
    grid, allowed = area.grid, area.inside & area.drivable
    rows, step = np.flatnonzero(allowed.any(axis=1)), spacing / grid.resolution
    count = int((rows[-1] - rows[0]) // step) + 1
    stretches = []
    for row in np.rint((rows[0] + rows[-1]) / 2 + (np.arange(count) - (count - 1) / 2) * step):
        for (run,) in ndimage.find_objects(ndimage.label(allowed[int(row)])[0]):
            stretches.append(grid.centre_of(row, [run.start, run.stop - 1]))
    waypoints = [np.array([start])]
    while stretches:
        which, end = divmod(nearest(np.reshape(stretches, (-1, 2)), *waypoints[-1][-1]), 2)
        first, last = stretches.pop(which)[:: -1 if end else 1]
        waypoints.append(np.linspace(first, last, int(np.ceil(abs(last - first)[0] / _STRIDE)) + 1))
    return np.vstack(waypoints)[1:]


class Boustrophedon:
    """A `Strategy`. A source is a peak of the map, and is taken to lie on the ground."""

    def __init__(self, area: Area, start: Point, spacing: float = 1.0) -> None:
        self._area = area
        self._waypoints = sweep(area, spacing, start).tolist()
        self._next = -1
        self._rows: list[tuple[float, float, float, float]] = []

    def add(self, measurement: Measurement) -> None:
        self._rows.append((measurement.x, measurement.y, measurement.z, measurement.reading.value))

    def next_goal(self, x: float, y: float, is_there: bool) -> Point | None:
        self._next += is_there
        return tuple(self._waypoints[self._next]) if self._next < len(self._waypoints) else None

    def belief(self) -> Floats:
        return np.empty((0, 2))

    def rates(self) -> Floats:
        """Return the map: the readings joined by planes in their logarithms. NaN beyond them."""
        rows = np.reshape(self._rows, (-1, 4))
        try:
            return np.expm1(griddata(rows[:, :2], np.log1p(rows[:, 3]), self._area.grid.centres()))
        except (QhullError, ValueError):  # They are too few, or in one line.
            return np.full(self._area.grid.shape, np.nan)

    def answer(self) -> Answer:
        """Take each region at over half a peak's height as one source, at its weighted middle.

        Dead time makes a crater of a strong source's peak, and this joins its rim up again.
        """
        grid, rates = self._area.grid, self.rates()
        if np.isnan(rates).all():
            return Answer([], doubts=("the readings cover no area, so there is no map",))
        cells = 2 * round(_PEAK_APART / grid.resolution) + 1
        low = ndimage.minimum_filter(np.nan_to_num(rates, nan=np.inf), cells)
        rates = np.nan_to_num(rates)
        is_peak = (rates == ndimage.maximum_filter(rates, cells)) & (rates > _PROMINENCE * low + 20)
        height, centres = float(np.median(np.array(self._rows)[:, 2])), grid.centres()
        taken, sources = np.zeros(grid.shape, dtype=np.bool_), []
        for peak in sorted(map(tuple, np.argwhere(is_peak)), key=lambda cell: -rates[cell]):
            parts = ndimage.label(rates > rates[peak] / 2)[0]
            region = ndimage.binary_fill_holes(parts == parts[peak])
            if not (region & taken).any():
                x, y = np.average(centres[region], axis=0, weights=rates[region]).tolist()
                squares = region.sum() * grid.resolution**2 / np.pi + height**2
                sources.append(without_intervals(x, y, float(rates[peak] / 2 * squares)))
            taken |= region
        return Answer(sources)
