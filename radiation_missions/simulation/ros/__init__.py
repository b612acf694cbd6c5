"""Gazebo as a simulator, stepped in lock-step and heard through ROS 2."""
