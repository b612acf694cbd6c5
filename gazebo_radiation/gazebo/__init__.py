"""Talking to a running Gazebo. Nothing outside this folder imports `gz`."""
