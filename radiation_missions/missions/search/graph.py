"""A coarse lattice over an area: where a source could be, and the ways that a robot could go."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from radiation_core.transforms import Floats
from radiation_missions.missions.search.area import Area

OVER, OVER_CHARGE = 0.8, 4.0
"""Within so many m of a source, a metre costs so much more."""

_FINEST = 0.5  # m
_MOST_POINTS = 1800


class SearchGraph:
    """Attributes:
    spots: The points (n, 2) in the area.
    stops: The points (m, 2) that the robot can drive to.
    spacing: The distance between neighbours, in m.
    """

    def __init__(self, area: Area) -> None:
        grid = area.grid
        cells = np.count_nonzero(area.inside | area.drivable)
        stride = math.ceil(max(_FINEST / grid.resolution - 1e-9, math.sqrt(cells / _MOST_POINTS)))
        some = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        centres, self.spacing = grid.centres()[some], stride * grid.resolution
        self.spots, self.stops = centres[area.inside[some]], centres[area.drivable[some]]
        if not len(self.stops):  # The area is narrower than the lattice.
            self.spots = self.stops = grid.centres()[area.drivable][:: stride**2]
        pairs = KDTree(self.stops).query_pairs(2.3 * self.spacing, output_type="ndarray")
        between = np.linspace(self.stops[pairs[:, 0]], self.stops[pairs[:, 1]], 2 * stride)
        self._pairs = pairs[area.drivable[grid.cell_of(between)].all(axis=0)].T
        self._lengths = np.linalg.norm(np.subtract(*self.stops[self._pairs]), axis=1)

    def ways(self, start: int, charges: Floats, sources: Floats) -> tuple[Floats, np.ndarray]:
        """Return the cost from one stop to each, and the stop before each on its way.

        Args:
            charges: The cost of a metre at each stop.
            sources: Places (n, 2) that are dear to pass over. The lattice is too coarse for the
                peak there, where little is learnt besides.
        """
        weights = self._lengths * charges[self._pairs].mean(axis=0)
        starts, ends = self.stops[self._pairs]
        weights[gaps_to(starts, ends, sources) < OVER] *= OVER_CHARGE
        graph = csr_matrix((weights, tuple(self._pairs)), shape=(len(self.stops),) * 2)
        return dijkstra(graph, directed=False, indices=start, return_predecessors=True)


def gaps_to(starts: Floats, ends: Floats, points: Floats) -> Floats:
    """Return how near each straight line (n, 2) comes to any of the points (m, 2)."""
    along, offsets = ends - starts, points[:, None] - starts
    shares = (offsets * along).sum(axis=2) / ((along**2).sum(axis=1) + 1e-12)
    gaps = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2)
    return gaps.min(axis=0, initial=np.inf)
