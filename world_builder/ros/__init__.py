"""The node that ages a running world."""
