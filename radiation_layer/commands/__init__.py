"""The `gzrad` commands that work on readings."""
