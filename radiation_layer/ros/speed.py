"""Publishing the speed mask, and lifting its limits when it is turned off."""

from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_layer.costmap.speed import NO_LIMIT, speed_mask
from radiation_layer.layer import Layer


class SpeedPublisher:
    """Owns `radiation/speed_mask`. The topic exists only once the mask has been turned on."""

    def __init__(self, node: Node, layer: Layer) -> None:
        self._node = node
        self._layer = layer
        self._publisher: Any = None
        self._published: tuple[int, int] | None = None

    def publish(self, percent: int | None) -> None:
        """Publish the mask if it may have changed. A `percent` of None turns it off."""
        layer = self._layer
        state = None if percent is None else (percent, layer.revision)
        if layer.estimate is None or state == self._published:
            return
        self._published, grid = state, layer.estimate.grid
        if self._publisher is None:
            topic = "radiation/speed_mask"
            self._publisher = self._node.create_publisher(OccupancyGrid, topic, qos.LATCHED)
        if percent is None:
            values = np.full(grid.shape, NO_LIMIT, dtype=np.int8)  # Nav2 keeps the last mask.
        else:
            values = speed_mask(layer.latest_costs(), percent)
        self._publisher.publish(grid_to_message(grid, values, layer.settings.frame, layer.stamp))
