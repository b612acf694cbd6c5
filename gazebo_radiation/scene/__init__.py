"""Worlds as radiation sees them, read from SDF, URDF and YAML."""
