"""The layer as a ROS 2 node."""
