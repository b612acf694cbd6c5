"""The commands `gzrad survey`, `locate` and `map`."""
