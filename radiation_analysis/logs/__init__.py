"""Recorded readings: bags, CSV files and the logs of instruments."""
