"""The nodes that run missions on a robot."""
