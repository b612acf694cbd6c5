"""Publishing the estimate, which is large, only while someone listens."""

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from radiation_core.ros import qos
from radiation_core.ros.clouds import cloud_to_message
from radiation_layer.layer import Layer

_TOPIC = "radiation/estimate"


class EstimatePublisher:
    """Owns `radiation/estimate`. A late subscriber gets the present estimate, never an old one."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(PointCloud2, _TOPIC, qos.LATCHED)
        self._is_latched = False

    def is_owed(self) -> bool:
        """Tell whether a subscriber has come since the estimate was last passed over."""
        return not self._is_latched and self._publisher.get_subscription_count() > 0

    def publish(self, layer: Layer, header: Header) -> None:
        was_latched, self._is_latched = (
            self._is_latched,
            self._publisher.get_subscription_count() > 0,
        )
        if self._is_latched:
            self._publisher.publish(estimate_to_message(layer, header))
        elif was_latched:  # Only so can the last message be taken back.
            self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(PointCloud2, _TOPIC, qos.LATCHED)


def estimate_to_message(layer: Layer, header: Header) -> PointCloud2:
    """Encode a point for each cell that has a rate."""
    estimate, cells = layer.estimate, layer.latest_cells()
    assert estimate is not None
    x, y = estimate.grid.centre_of(*np.unravel_index(cells.indices, estimate.grid.shape)).T
    columns = {"x": x, "y": y, "z": 0 * x, layer.thresholds.unit: cells.rates}
    columns |= {"uncertainty": cells.uncertainties}
    return cloud_to_message(
        columns | {"saturated": estimate.saturated.take(cells.indices)}, header, 4
    )
