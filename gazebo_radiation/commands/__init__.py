"""The `gzrad` commands that work on a world file."""
