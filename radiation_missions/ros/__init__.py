"""Missions wired through ROS 2 nodes."""
