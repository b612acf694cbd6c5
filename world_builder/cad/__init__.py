"""Worlds from the parts of a CAD model."""
