"""The heights of a detector's pulses: which of them are counted, and their spectrum."""

import math
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.physics.continuum import band_widths
from gazebo_radiation.physics.crystals import Crystal, Deposits
from radiation_core.transforms import Floats

CALIBRATION_ENERGY = 661.657  # keV: Cs-137's line
_BACKGROUND_SLOPE = 250.0  # keV: the background's pulses are modelled as exp(-E / this)
_STEP, _STEPS = 0.01, 11_000  # a grid in √keV, on which every peak has the same width


@dataclass(frozen=True)
class Pulses:
    """How photons become pulses.

    Attributes:
        crystal: Without one, a pulse has its photon's whole energy.
        resolution: A peak's FWHM over its energy at 662 keV. The FWHM grows as √E.
        window: The lowest and the highest pulse that is counted, in keV.
    """

    crystal: Crystal | None = None
    resolution: float = 0.0
    window: tuple[float, float] = (0.0, math.inf)

    def counted(self, energies: Floats) -> Floats:
        """Return the share of the pulses that fall in the window, for photon energies in keV."""
        from scipy.special import ndtr

        if self.window == (0.0, math.inf):
            return np.ones_like(energies)
        low, high, share = self._deposits(np.ravel(energies))
        middle = np.sqrt((low + high) / 2)
        width = np.sqrt(self._blur**2 + (np.sqrt(high) - np.sqrt(low)) ** 2 / 12 + 1e-18)
        lower, upper = (ndtr((math.sqrt(edge) - middle) / width) for edge in self.window)
        inside = upper - lower * bool(self.window[0])
        return (share * inside).sum(axis=1).reshape(np.shape(energies))

    def background_share(self) -> float:
        """Return the share of the background's pulses that fall in the window."""
        return float(-np.diff(np.exp(-np.array(self.window) / _BACKGROUND_SLOPE))[0])

    def spectrum(
        self, energies: Floats, counts: Floats, background: float, edges: Floats
    ) -> Floats:
        """Return the counts between edges in keV. The last channel also holds all above it.

        Args:
            energies: Those of the photons, in keV: lines, or bands of the `continuum`.
            counts: What each energy gives within the window.
            background: The background's counts within the window.
        """
        from scipy.ndimage import gaussian_filter1d

        low, high, share = self._deposits(energies)
        half = band_widths(energies)[:, None] / 2 * (low == high)  # A band's peaks are as wide.
        low, high = np.maximum(low - half, 0), high + half
        weights = share * (counts / np.maximum(self.counted(energies), 1e-9))[:, None]
        first = (np.sqrt(low) / _STEP).astype(np.intp).ravel()
        last = np.maximum((np.sqrt(high) / _STEP).astype(np.intp).ravel(), first + 1)
        height = weights.ravel() / (last - first)
        rises = np.bincount(first, height, _STEPS) - np.bincount(last, height, _STEPS)
        blurred = gaussian_filter1d(np.cumsum(rises, dtype=np.float64), self._blur / _STEP + 1e-9)
        bounds = np.clip(np.append(edges[:-1], np.inf), *self.window)
        below = np.append(0.0, np.cumsum(np.maximum(blurred, 0)))
        photons = np.diff(np.interp(np.sqrt(bounds), _STEP * np.arange(_STEPS + 1), below))
        ambient = -np.diff(np.exp(-bounds / _BACKGROUND_SLOPE))
        return _scaled(photons, float(counts.sum())) + _scaled(ambient, background)

    @property
    def _blur(self) -> float:
        """The standard deviation of √E, in √keV."""
        return self.resolution * math.sqrt(CALIBRATION_ENERGY / (8 * math.log(2))) / 2

    def _deposits(self, energies: Floats) -> Deposits:
        if self.crystal is not None:
            return self.crystal.deposits(energies)
        return Deposits(energies[:, None], energies[:, None], np.ones((len(energies), 1)))


def _scaled(shape: Floats, total: float) -> Floats:
    return shape * (total / shape.sum()) if shape.sum() > 0 else shape
