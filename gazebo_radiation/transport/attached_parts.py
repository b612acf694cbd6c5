"""Parts that are fixed to bodies, and move with them."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from gazebo_radiation.description.records import Part
from gazebo_radiation.transport.pose_tree import PoseTree
from radiation_core.transforms import Floats

STILL = 1e-9  # m or rad: less than this is the jitter of a body at rest, not a move


Attached = TypeVar("Attached", bound=Part)


class AttachedParts(Generic[Attached]):
    """Parts on bodies, and which of them have moved since they were last asked for."""

    def __init__(self, parts: Sequence[Attached], bodies: PoseTree) -> None:
        self.parts = parts
        self.bodies = bodies.indices([part.body for part in parts])
        self.offsets = np.array([part.pose for part in parts]).reshape(-1, 4, 4)
        self._distinct, self._which = np.unique(self.bodies, return_inverse=True)
        self._seen = bodies.world()[self._distinct]
        self.poses = self._seen[self._which] @ self.offsets

    def follow(self, world: Floats) -> np.ndarray:
        """Take the bodies' new poses, and return the indices of the parts that moved."""
        now = world[self._distinct]
        changed = (np.abs(now - self._seen) > STILL).reshape(-1, 16).any(axis=1)
        moved = np.flatnonzero(np.take(changed, self._which))
        if len(moved):
            self._seen[changed] = now[changed]
            self.poses[moved] = now[self._which[moved]] @ self.offsets[moved]
        return moved


class AttachedSources(AttachedParts[Attached]):
    """Sources on bodies. Whatever each gives is to be multiplied by its entry in `strengths`."""

    def __init__(self, parts: Sequence[Attached], bodies: PoseTree) -> None:
        super().__init__(parts, bodies)
        self.strengths = np.ones(len(parts))
