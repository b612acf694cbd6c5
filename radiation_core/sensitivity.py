"""How a detector's response depends on direction. It looks along its own +x."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from radiation_core.transforms import Floats

# From unit directions (n, 3) towards the sources, in the detector's frame, to factors (n,).
Sensitivity = Callable[[Floats], Floats]


def off_axis(directions: Floats) -> Floats:
    """Return each direction's angle from +x, from 0 to π."""
    return np.arctan2(np.hypot(directions[:, 1], directions[:, 2]), directions[:, 0])


@functools.lru_cache(maxsize=256)
def mean_sensitivity(sensitivity: Sensitivity | None) -> float:
    """Return the mean over all directions, from a Fibonacci lattice on the sphere."""
    if sensitivity is None:
        return 1.0
    index = np.arange(20_000) + 0.5
    x, turn = 1 - 2 * index / len(index), np.pi * (1 + 5**0.5) * index
    across = np.sqrt(1 - x * x)
    return float(
        sensitivity(np.column_stack([x, across * np.cos(turn), across * np.sin(turn)])).mean()
    )


@dataclass(frozen=True)
class Gaussian:
    """exp(-(θ - centre)² / 2σ²), as in Wright et al. 2021, section 3.3. Angles in radians."""

    sigma: float
    centre: float = 0.0

    def __call__(self, directions: Floats) -> Floats:
        return np.exp(-0.5 * ((off_axis(directions) - self.centre) / self.sigma) ** 2)

    def __str__(self) -> str:
        return f"Gaussian, FWHM {math.degrees(self.sigma) * math.sqrt(8 * math.log(2)):.4g} deg"


@dataclass(frozen=True)
class Tabulated:
    """Straight lines between factors at rising angles, which span 0 to π."""

    angles: tuple[float, ...]
    factors: tuple[float, ...]

    def __call__(self, directions: Floats) -> Floats:
        return np.interp(off_axis(directions), self.angles, self.factors)

    def __str__(self) -> str:
        return f"table of {len(self.angles)} angles"
