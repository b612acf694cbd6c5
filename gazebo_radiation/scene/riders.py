"""Parts that ride on carriers."""

from collections.abc import Sequence

import numpy as np

from gazebo_radiation.scene.carriers import Carriers
from gazebo_radiation.scene.parts import Part
from radiation_core.transforms import Floats

STILL = 1e-9  # m or rad: less than this is the jitter of a body at rest, not a move


class Riders:
    """Parts on carriers, and which of them have moved since they were last asked for."""

    def __init__(self, parts: Sequence[Part], carriers: Carriers) -> None:
        self.carriers = carriers.indices([part.carrier for part in parts])
        self.offsets = np.array([part.pose for part in parts]).reshape(-1, 4, 4)
        self._seen = carriers.world()[self.carriers]
        self.poses = self._seen @ self.offsets

    def follow(self, world: Floats) -> np.ndarray:
        """Take the carriers' new poses, and return the indices of the parts that moved."""
        now = world[self.carriers]
        moved = np.flatnonzero((np.abs(now - self._seen) > STILL).reshape(-1, 16).any(axis=1))
        if len(moved):
            self._seen[moved] = now[moved]
            self.poses[moved] = now[moved] @ self.offsets[moved]
        return moved
