"""Rays from a source, as the transport models take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.crossings import Crossings
from radiation_core.transforms import Floats


class Paths(NamedTuple):
    """The arrays of `Crossings`, each ray's length, and each solid's medium and width as a slab."""

    offsets: NDArray[np.int64]
    solid: NDArray[np.int64]
    enter: Floats
    leave: Floats
    distance: Floats
    medium_of: NDArray[np.int64]
    width_of: Floats

    def sums(self, per_metre: Floats) -> Floats:
        """Return Σ length × `per_metre[medium]` for each ray. The last medium is the air."""
        air = per_metre[-1]
        found = Crossings(self.offsets, self.solid, self.enter, self.leave)
        return found.weighted((per_metre - air)[self.medium_of]) + np.multiply.outer(
            self.distance, air
        )
