"""What we add to a world: the <rad:...> tags, and the YAML file with the same settings."""
