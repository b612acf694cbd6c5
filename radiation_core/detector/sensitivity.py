"""How a detector's response depends on direction. It looks along its own +x."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from radiation_core.errors import InputError, Place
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


@dataclass(frozen=True)
class Pinhole:
    """Open within `half_angle` radians of the axis. Elsewhere it passes the share `leakage`."""

    half_angle: float
    leakage: float = 0.0

    def __call__(self, directions: Floats) -> Floats:
        return np.where(off_axis(directions) <= self.half_angle, 1.0, self.leakage)

    def __str__(self) -> str:
        return f"pinhole of ±{math.degrees(self.half_angle):.4g} deg, leakage {self.leakage:.2%}"


@dataclass(frozen=True)
class Slot:
    """Open within `half_width` in azimuth, about z, and `half_height` in elevation, in radians."""

    half_width: float
    half_height: float
    leakage: float = 0.0

    def __call__(self, directions: Floats) -> Floats:
        x, y, z = np.abs(directions).T
        across = np.arctan2(y, directions[:, 0]) <= self.half_width
        along = np.arctan2(z, np.hypot(x, y)) <= self.half_height
        return np.where(across & along, 1.0, self.leakage)

    def __str__(self) -> str:
        width, height = math.degrees(self.half_width), math.degrees(self.half_height)
        return f"slot of ±{width:.4g} × ±{height:.4g} deg, leakage {self.leakage:.2%}"


@dataclass(frozen=True)
class Collimated:
    """A detector's own sensitivity, behind a collimator."""

    bare: Sensitivity
    collimator: Sensitivity

    def __call__(self, directions: Floats) -> Floats:
        return self.bare(directions) * self.collimator(directions)

    def __str__(self) -> str:
        return f"{self.bare} behind a {self.collimator}"


@dataclass(frozen=True, eq=False)
class Function:
    """A user's function. It is tried on all directions at once, and every answer is checked."""

    function: Sensitivity
    name: str
    place: Place | None = None

    def __post_init__(self) -> None:
        mean_sensitivity(self)

    def __call__(self, directions: Floats) -> Floats:
        wanted = "It takes unit vectors (n, 3), and returns n finite factors of zero or more."
        try:
            factors = np.asarray(self.function(directions), dtype=np.float64)
        except Exception as error:  # the user's code may raise anything
            cause = f"the {self} raised {type(error).__name__}: {error}. {wanted}"
            raise InputError(self.place, cause) from error
        if factors.shape != (len(directions),):
            cause = f"the {self} returned the shape {factors.shape} for n = {len(directions)}"
            raise InputError(self.place, f"{cause}. {wanted}")
        if len(wrong := factors[~(np.isfinite(factors) & (factors >= 0))]):
            raise InputError(self.place, f"the {self} returned {wrong[0]:g}. {wanted}")
        return factors

    def __str__(self) -> str:
        return f"function {self.name}"
