"""What a scintillator's crystal does with a photon: whether it interacts, and what it leaves.

The crystal is a cylinder in an aluminium can, and photons come from all directions alike. There is
no escape of X-rays or electrons, no backscatter from round about, and no summing of pulses.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazebo_radiation.physics.elements import HIGHEST_ENERGY
from gazebo_radiation.physics.substances import Substance, named
from radiation_core.transforms import Floats

_ELECTRON = 510.999  # keV
_ELECTRON_RADIUS = 2.8179403e-13  # cm
_AVOGADRO = 6.02214076e23
_CAN = 0.5e-3  # m
_STEPS = 64  # of the Compton continuum
_GRID = np.geomspace(5.0, HIGHEST_ENERGY, 200)  # keV


class Deposits(NamedTuple):
    """Energies left by each photon that interacts: shares spread evenly from `low` to `high` keV.

    Each array is (photon energies, parts). The first part is the photopeak.
    """

    low: Floats
    high: Floats
    share: Floats


def _compton(energies: Floats) -> tuple[Floats, Floats]:
    """Return the edges of even steps in the electron's energy, and each step's cross-section.

    The second is Klein and Nishina's, in cm² for each electron.
    """
    k = energies[:, None] / _ELECTRON
    edges = 2 * k / (1 + 2 * k) * np.linspace(0, 1, _STEPS + 1)
    s = (edges[:, 1:] + edges[:, :-1]) / 2
    shape = 2 + (s / (k * (1 - s))) ** 2 + s / (1 - s) * (s - 2 / k)
    return edges * energies[:, None], math.pi * _ELECTRON_RADIUS**2 / k * shape * np.diff(edges)


@dataclass(frozen=True)
class Crystal:
    """A cylinder, with its sizes in m."""

    name: str
    substance: Substance
    diameter: float
    length: float

    def __str__(self) -> str:
        return f"{self.name} crystal of {1000 * self.diameter:g} × {1000 * self.length:g} mm"

    def __call__(self, energies: Floats) -> Floats:
        """Return the pulses for each photon per area, in cm², at energies in keV."""
        flat = np.ravel(energies)
        # A convex body's mean shadow is a quarter of its surface (Cauchy).
        shadow = 1e4 * math.pi * self.diameter * (self.length + self.diameter / 2) / 4
        stopped = -np.expm1(-self._coefficients(flat).sum(axis=0)[:, None] * self._paths[0])
        # The can is crossed at a slant, on average by twice its thickness. What it scatters still
        # arrives.
        can = named("aluminium")
        passed = np.exp(-2 * _CAN * 100 * can.density * can.mass_absorption(flat))
        return (shadow * stopped.mean(axis=1) * passed).reshape(np.shape(energies))

    def deposits(self, energies: Floats) -> Deposits:
        """Return the photopeak, the two escape peaks and the Compton continuum."""
        return self._deposits(energies, self._captured)

    def _deposits(self, energies: Floats, captured: Floats) -> Deposits:
        coefficients = self._coefficients(energies)
        photo, scatter, pair = coefficients / coefficients.sum(axis=0)
        edges, steps = _compton(energies)
        steps *= (scatter / steps.sum(axis=1))[:, None]
        kept = np.interp(energies[:, None] - (edges[:, 1:] + edges[:, :-1]) / 2, _GRID, captured)
        one = np.interp(_ELECTRON, _GRID, captured)  # of the two annihilation photons
        full = photo + (steps * kept).sum(axis=1) + pair * one**2
        peaks = np.maximum(energies[:, None] - _ELECTRON * np.arange(3), 0)
        shares = [full, pair * 2 * one * (1 - one), pair * (1 - one) ** 2, steps * (1 - kept)]
        return Deposits(
            np.hstack([peaks, edges[:, :-1]]),
            np.hstack([peaks, edges[:, 1:]]),
            np.column_stack(shares),
        )

    def _coefficients(self, energies: Floats) -> Floats:
        """Return those of photoelectric absorption, Compton scatter and pair production, in 1/m.

        The tables hold only μ and μen. Absorption is what Compton scatter leaves of μen. Above
        1,022 keV it falls as E^-1.7, and pairs make up the rest of μ.
        """
        substance, below = self.substance, np.minimum(energies, 2 * _ELECTRON)
        per_metre = 100 * substance.density
        electrons = per_metre * _AVOGADRO * sum(w * e.z / e.mass for e, w in substance.shares)
        edges, steps = _compton(below)
        handed_on = (steps * (edges[:, 1:] + edges[:, :-1]) / 2).sum(axis=1) / below
        photo = np.maximum(per_metre * substance.mass_absorption(below) - electrons * handed_on, 0)
        scatter, fall = electrons * _compton(energies)[1].sum(axis=1), (below / energies) ** 1.7
        others = (substance.mu(below) - electrons * steps.sum(axis=1)) * fall
        pair = np.maximum(substance.mu(energies) - scatter - others, 0) * (energies > below)
        return np.array([photo * fall, scatter, pair])

    @functools.cached_property
    def _paths(self) -> tuple[Floats, Floats]:
        """Return equally likely lengths in m: of chords, and of ways out from a point inside."""
        # Multiples of irrational numbers fill the unit cube more evenly than random ones.
        area, height, turn, rise = np.sqrt([[2], [3], [5], [7]]) * np.arange(1, 16385) % 1
        radius, up = self.diameter / 2, 2 * rise - 1
        start, angle = radius * np.sqrt(area), 2 * np.pi * turn
        half = np.sqrt(radius**2 - (start * np.sin(angle)) ** 2)
        ahead, behind = (
            np.minimum(
                (half - sign * start * np.cos(angle)) / np.sqrt(1 - up**2),
                self.length * np.where(sign * up > 0, 1 - height, height) / np.abs(up),
            )
            for sign in (1, -1)
        )
        # Points inside meet a chord in proportion to its length, and rays from outside do not.
        chords, levels = np.sort(ahead + behind), (np.arange(64) + 0.5) / 64
        weights = np.cumsum(1 / chords)
        return np.interp(levels, weights / weights[-1], chords), np.quantile(ahead, levels)

    @functools.cached_property
    def _captured(self) -> Floats:
        """Return the chance, on `_GRID`, that a photon born inside leaves all its energy there."""
        mu = self._coefficients(_GRID).sum(axis=0)
        interacts = -np.expm1(-mu[:, None] * self._paths[1]).mean(axis=1)
        captured = np.zeros(len(_GRID))
        for _ in range(10):  # each round allows one more collision
            captured = interacts * self._deposits(_GRID, captured).share[:, 0]
        return captured
