"""Inspecting a container store, after the rich information map of Wang et al. (2018)."""
