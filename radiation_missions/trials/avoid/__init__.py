"""The trials of avoidance and exploration, which differ only in the mission."""
