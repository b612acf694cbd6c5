"""A spectrum made ready for a fit: its bins, their errors, and the smooth part that is free."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.ndimage import gaussian_filter1d, grey_opening

from radiation_analysis.spectra.recorded import Recorded
from radiation_core.errors import InputError
from radiation_core.transforms import Floats

_LOWEST, _HIGHEST = 26.0, 2900.0  # keV
_NARROWEST = 0.14  # √keV, of a bin
_KNOTS = np.r_[4.0:19:2.5, 19.5:60:3.5]  # √keV: too far apart for the continuum to follow a peak
_SOFT_PEAKS = 4.6, 5.6, 6.3  # √keV: X-rays, escape peaks and the threshold's edge
# No template is exact. These are its errors, which hold over so many √keV.
_OF_COUNTS, _OF_PEAKS, _OVER = 0.018, 0.06, 0.8
_BACKGROUND_ERROR = 0.2
_FEWEST = 16  # bins


class Channels:
    """The counts above the background.

    Attributes:
        edges: In keV, by the file's calibration.
        gross, ambient: The counts in each bin, and the part that the background accounts for.
        target: The net counts, `whitened`.
    """

    def __init__(self, spectrum: Recorded, background: Recorded | None) -> None:
        self.edges = edges = _edges(spectrum)
        self.gross, self.ambient, scale = spectrum.within(edges), np.zeros(len(edges) - 1), 0.0
        if background and spectrum.live_time and background.live_time:
            scale = spectrum.live_time / background.live_time
            self.ambient = scale * background.within(edges)
        roots, widths = np.sqrt(edges[1:] + edges[:-1]) / np.sqrt(2), np.diff(np.sqrt(edges))

        def smooth(values: Floats, width: float) -> Floats:
            even = np.arange(roots[0], roots[-1], 0.05)
            density = gaussian_filter1d(np.interp(even, roots, values / widths), width / 0.05)
            return np.interp(roots, even, density) * widths

        level = smooth(self.gross, 0.25)
        floor = grey_opening(level / widths, int(3 / np.median(widths)) | 1) * widths
        errors = (_OF_COUNTS * level) ** 2 + (_OF_PEAKS * smooth(level - floor, 0.6)) ** 2
        # Among few counts, a bin's own number is a poor guide to its variance.
        counting = np.maximum(smooth(self.gross, 1.0).clip(max=10), level) + 0.4
        counting += scale * (smooth(self.ambient, 0.5) + 0.2 * scale)
        self.deviations = np.sqrt(counting + self.correlated(np.sqrt(errors)) ** 2)
        envelope = np.exp(gaussian_filter1d(np.log(floor / widths + 1), 1.5 / np.median(widths)))
        knots = np.r_[[_KNOTS[0]] * 3, _KNOTS, [_KNOTS[-1]] * 3]
        splines = BSpline.design_matrix(roots, knots, 3).toarray().T * envelope * widths
        soft = np.exp(-(((roots - np.c_[list(_SOFT_PEAKS)]) / 0.55) ** 2) / 2) * widths
        free = np.vstack([splines, soft, self.ambient]) / self.deviations
        sizes = np.linalg.norm(free, axis=1)
        priors = np.r_[1e-4 * sizes[:-1] + 1e-6, 1 / _BACKGROUND_ERROR]
        inner = free.T @ np.linalg.solve(free @ free.T + np.diag(priors**2), free)
        values, axes = np.linalg.eigh(np.eye(len(roots)) - inner)
        self._whitening = (axes * np.sqrt(values.clip(0))) @ axes.T / self.deviations[:, None]
        self._free = inner * self.deviations[None, :] / self.deviations[:, None]
        self.target = self.whitened(self.gross - self.ambient)

    def correlated(self, errors: Floats) -> Floats:
        """Return the errors of single bins that weigh as much as those of whole peaks."""
        return errors * np.sqrt(np.maximum(_OVER / np.diff(np.sqrt(self.edges)), 1))

    def whitened(self, counts: Floats) -> Floats:
        """Return what the free part cannot take of rows of counts, in each bin's deviations."""
        return counts @ self._whitening

    def continuum(self, peaks: Floats) -> Floats:
        """Return the background and the free part, beside some fitted counts."""
        return self.ambient + (self.gross - self.ambient - peaks) @ self._free


def _edges(spectrum: Recorded) -> Floats:
    """Join channels. The first with counts is cut by the threshold, and the last has the rest."""
    first = int(np.argmax(spectrum.counts[1:] > 0)) + 2
    own = spectrum.edges[first:-1]
    edges: list[float] = []
    for edge in own[(own >= _LOWEST) & (own <= _HIGHEST)].tolist():
        if not edges or edge**0.5 - edges[-1] ** 0.5 >= _NARROWEST:
            edges.append(edge)
    if len(edges) <= _FEWEST:
        raise InputError(None, f"too few of its channels lie from {_LOWEST:g} to {_HIGHEST:g} keV")
    return np.array(edges)
