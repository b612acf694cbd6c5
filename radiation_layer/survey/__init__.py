"""Gathering readings with their places on the map, and storing them."""
