"""How radiation thins out with distance."""

import math

import numpy as np

from radiation_core.transforms import Floats

DETECTOR_RADIUS = 0.01  # m, as in Wright et al. 2021


def spreading(distance: Floats) -> Floats:
    """Return the rate at a distance in m, relative to the rate at 1 m.

    It is the solid angle of a disc of radius r that faces the source, 2π (1 - d / √(d² + r²)):
    equation 1 of Wright et al. 2021. That is 1 / d² to 1% beyond 9 cm, and finite at d = 0.
    """
    # Written as r² / (h (h + d)), which loses no digits far away.
    slant = np.sqrt(distance * distance + DETECTOR_RADIUS**2)
    slant_at_1m = math.hypot(1.0, DETECTOR_RADIUS)
    return slant_at_1m * (slant_at_1m + 1.0) / (slant * (slant + distance))
