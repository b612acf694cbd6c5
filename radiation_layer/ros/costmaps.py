"""Making a mask at least as large as each of Nav2's costmaps.

For a new mask, `KeepoutFilter` redraws the costmap from cell (0, 0) to the mask's width and height,
wherever the mask lies. Beyond that, old cost would stay and new cost would not show.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.node import Node

from radiation_core.grid import UNKNOWN, Grid
from radiation_core.ros import qos


class CostmapSizes:
    """Learns the costmaps' sizes from their topics, and calls `after` when one has grown.

    Attributes:
        shape: The most rows and columns that any has had.
    """

    def __init__(self, after: Callable[[], None]) -> None:
        self.shape = (0, 0)
        self._after = after

    def listen(self, node: Node, topics: Sequence[str]) -> None:
        for topic in topics:
            node.create_subscription(OccupancyGrid, topic, self._on_costmap, qos.LATCHED)

    def padded(self, grid: Grid, mask: NDArray[np.int8]) -> tuple[Grid, NDArray[np.int8]]:
        """Extend a mask upwards and to the right, with cells that the filter skips."""
        more = [
            (0, max(wanted - has, 0)) for wanted, has in zip(self.shape, grid.shape, strict=True)
        ]
        mask = np.pad(mask, more, constant_values=UNKNOWN)
        return replace(grid, shape=(mask.shape[0], mask.shape[1])), mask

    def _on_costmap(self, message: OccupancyGrid) -> None:
        shape = max(self.shape[0], message.info.height), max(self.shape[1], message.info.width)
        if shape != self.shape:
            self.shape = shape
            self._after()
