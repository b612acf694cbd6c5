"""The scattered part of a field, by Monte Carlo transport of photons."""
