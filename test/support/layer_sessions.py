"""The layer's node in the test's own process."""

import pytest
from rclpy.executors import SingleThreadedExecutor

from radiation_layer.ros.node import LayerNode


class LayerSession:
    """The node and its user, in one executor."""

    def __init__(self, ros):
        self.layer, self.user = LayerNode(), ros.create_node("user")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.layer)
        self.executor.add_node(self.user)

    def until(self, done):
        for _ in range(5000):
            if done():
                return
            self.executor.spin_once(timeout_sec=0.05)
        pytest.fail("the node never got there")
