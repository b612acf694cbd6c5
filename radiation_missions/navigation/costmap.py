"""Costs from 0 to 254, as Nav2's static layer, inflation layer and keepout filter give them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import OCCUPIED

INSCRIBED = 253
"""The robot would touch an obstacle if its centre were here."""
LETHAL = 254

Costs = NDArray[np.uint8]


def inflate(
    obstacles: NDArray[np.bool_], resolution: float, robot_radius: float, reach: float, decay: float
) -> Costs:
    """Return 252 exp(-decay (d - robot_radius)) at a distance d from the nearest obstacle.

    Args:
        obstacles: The lethal cells.
        resolution: The side of a cell, in m.
        robot_radius: Cells no further than this from an obstacle, in m, are `INSCRIBED`.
        reach: Nav2's `inflation_radius`, in m. Beyond it there is no cost.
        decay: Nav2's `cost_scaling_factor`, in 1/m.
    """
    if not obstacles.any():
        return np.zeros(obstacles.shape, dtype=np.uint8)
    cells = cv2.distanceTransform((~obstacles).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # A squared distance is a whole number of cells, so costs can be looked up.
    distance = np.sqrt(np.arange(int(max(reach, robot_radius) / resolution + 2) ** 2)) * resolution
    falling = (INSCRIBED - 1) * np.exp(-decay * np.maximum(distance - robot_radius, 0))
    zones = [distance == 0, distance <= robot_radius, distance <= reach]
    table = np.select(zones, [LETHAL, INSCRIBED, falling], 0).astype(np.uint8)
    return table.take(np.rint(cells * cells).astype(np.intp), mode="clip")


def with_mask(costs: Costs, mask: NDArray[np.int8]) -> Costs:
    """Return the higher of each cost and 254 / 100 of the mask. A mask's -1 changes nothing."""
    # Halves go up, as in C++. NumPy's rounding would take them to the even number.
    scaled = np.clip(mask, 0, OCCUPIED).astype(np.uint16) * np.uint16(LETHAL) + OCCUPIED // 2
    return np.maximum(costs, (scaled // OCCUPIED).astype(np.uint8))


def charges(costs: Costs, neutral_cost: float) -> NDArray[np.float64]:
    """Return what NavFn charges for each cell: `neutral_cost` + 0.8 × its cost, at most 253.

    NavFn's own neutral cost is 50. Cells of cost 253 or more are closed.
    """
    table = np.minimum(np.floor(neutral_cost + 0.8 * np.arange(256)), INSCRIBED)
    table[INSCRIBED:] = np.inf
    return table.take(costs)
