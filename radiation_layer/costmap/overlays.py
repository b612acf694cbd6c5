"""All that goes over an estimate's costs to make the mask."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_layer.costmap.cost import HIGHEST
from radiation_layer.costmap.cost_cache import CostCache
from radiation_layer.costmap.lane import Lane
from radiation_layer.costmap.lethal import Trail, lethal_cells
from radiation_layer.costmap.merging import merge, resample
from radiation_layer.settings import LayerSettings


@dataclass
class Overlays:
    """The map, other masks, the robots' ways out of lethal zones, and the lane.

    Attributes:
        unknown, walls: The map's cells. None until there is a map.
    """

    unknown: NDArray[np.bool_] | None = None
    walls: NDArray[np.bool_] | None = None
    others: dict[str, tuple[Grid, NDArray[np.int8]]] = field(default_factory=dict)
    trails: dict[str, Trail] = field(default_factory=dict)
    lane: Lane = field(default_factory=Lane)

    @property
    def lost_robots(self) -> list[str]:
        return [frame for frame, trail in self.trails.items() if not trail.points]

    def mask(self, own: CostCache, settings: LayerSettings) -> NDArray[np.int8]:
        mask = own.costs.copy()
        if settings.lethal:
            trails = self.trails.values()
            closed, opened = lethal_cells(own.grid, own.hot, settings.robot_radius, trails)
            mask[opened] = HIGHEST
            mask[closed] = HIGHEST if self.lost_robots else OCCUPIED
        for _, (grid, other) in sorted(self.others.items(), reverse=True):
            mask = merge(resample(other, grid, own.grid), mask, settings.merge)
        if settings.lane:
            mask = self.lane.marked(own.grid, mask, self.walls, self.unknown, settings)
        mask -= mask == 0  # Only a merge tells a clean cell from one that is not known.
        if settings.keep_unknown and self.unknown is not None:
            np.copyto(mask, UNKNOWN, where=self.unknown & (mask != OCCUPIED))
        return mask
