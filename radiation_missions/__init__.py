"""Robots that act on radiation: a navigator, simulators, missions, and the demo."""
