"""Mapping an unknown place with a lidar."""
