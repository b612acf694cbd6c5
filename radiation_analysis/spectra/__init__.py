"""Gamma spectra: what a spectrometer would record at a place, and its files."""
