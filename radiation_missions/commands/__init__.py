"""The commands of `gzrad` that run missions."""
