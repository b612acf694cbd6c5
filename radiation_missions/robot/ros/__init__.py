"""A robot's poses, commands, scans and pictures as ROS messages."""
