"""What the recipes of all builders share: their values, sources and built-in models."""
