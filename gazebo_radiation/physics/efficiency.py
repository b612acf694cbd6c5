"""A detector's counts for each photon per area, in cm², against the photon's energy in keV.

Each curve is hashable, so that detectors of one make share their work.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gazebo_radiation.physics.elements import HIGHEST_ENERGY, LOWEST_ENERGY
from gazebo_radiation.physics.pulses import CALIBRATION_ENERGY, Pulses
from gazebo_radiation.physics.quantities import h10_per_fluence
from radiation_core.transforms import Floats

Curve = Callable[[Floats], Floats]
_HALF_RESPONSE = 45.0  # keV, for a compensated tube


@dataclass(frozen=True)
class Flat:
    area: float

    def __call__(self, energies: Floats) -> Floats:
        return np.full(np.shape(energies), self.area)

    def __str__(self) -> str:
        return f"effective area {self.area:g} cm²"


@dataclass(frozen=True)
class EfficiencyTable:
    """Power laws between points, and straight lines to a zero. Outside, the ends hold or not."""

    energies: tuple[float, ...]
    areas: tuple[float, ...]
    held: bool = True

    def __call__(self, energies: Floats) -> Floats:
        knots, areas = np.array(self.energies), np.array(self.areas)
        within = np.clip(energies, knots[0], knots[-1])
        power = np.exp(np.interp(np.log(within), np.log(knots), np.log(np.maximum(areas, 1e-300))))
        values = np.where(
            np.interp(within, knots, areas == 0), np.interp(within, knots, areas), power
        )
        return values if self.held else values * (within == energies)

    @property
    def is_complete(self) -> bool:
        """Whether it covers every energy. A zero at an end says that the rest is zero."""
        low = self.energies[0] <= LOWEST_ENERGY or not self.areas[0]
        return low and (self.energies[-1] >= HIGHEST_ENERGY or not self.areas[-1])

    def __str__(self) -> str:
        return f"efficiency from {self.energies[0]:g} to {self.energies[-1]:g} keV"


@dataclass(frozen=True)
class Compensated:
    """A model of a Geiger tube whose filter makes it follow H*(10), down to a soft cut-off."""

    calibration: float  # cps for each µSv/h

    def __call__(self, energies: Floats) -> Floats:
        passed = np.exp(-math.log(2) * (_HALF_RESPONSE / energies) ** 3)
        return self.calibration * h10_per_fluence(energies) * passed

    def __str__(self) -> str:
        return "energy-compensated tube"


@dataclass(frozen=True)
class Efficiency:
    """All the pulses that a curve gives, less those outside the window."""

    curve: Curve
    pulses: Pulses

    def __call__(self, energies: Floats) -> Floats:
        return self.curve(energies) * self.pulses.counted(energies)

    def calibration(self) -> float:
        """Return the cps for each µSv/h of H*(10) at 662 keV."""
        line = np.array([CALIBRATION_ENERGY])
        return float((self(line) / h10_per_fluence(line))[0])

    def within_data(self) -> "Efficiency | None":
        """Return this with nothing counted outside its table, or None if that changes nothing."""
        if isinstance(self.curve, EfficiencyTable) and not self.curve.is_complete:
            return replace(self, curve=replace(self.curve, held=False))
        return None

    def __str__(self) -> str:
        (low, high), notes = self.pulses.window, [str(self.curve)]
        if high < math.inf:
            notes.append(f"window {low:g} to {high:g} keV")
        elif low:
            notes.append(f"threshold {low:g} keV")
        if self.pulses.resolution:
            notes.append(f"resolution {100 * self.pulses.resolution:g}%")
        if self.pulses.crystal not in (None, self.curve):
            notes.append(f"pulse heights of a {self.pulses.crystal}")
        return ", ".join(notes)
