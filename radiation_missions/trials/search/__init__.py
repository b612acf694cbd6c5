"""`gzrad trial search`: its scenes, its runs, and their scores."""
