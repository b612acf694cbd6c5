"""The trial that compares the tracking controllers."""
