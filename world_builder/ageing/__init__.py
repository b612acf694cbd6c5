"""Ageing a site: damage, decay and rearrangement, one generation at a time."""
