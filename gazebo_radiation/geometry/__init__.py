"""Solids, and how much of each a line segment crosses. See docs/reference/kernel.md."""
