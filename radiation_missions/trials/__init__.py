"""Missions run over many seeds and methods, scored by the truth, and compared."""
