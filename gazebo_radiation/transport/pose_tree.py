"""The tree of models and links, and where each is in the world."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.transforms import Floats


class PoseTree:
    """Poses by index. A body keeps its index while it exists; the world's is 0."""

    def __init__(self) -> None:
        self._indices = {"": 0}
        self._free: list[int] = []
        self._parents = np.zeros(1, np.intp)
        self._depths = np.zeros(1, np.intp)
        self._local = np.eye(4)[None].copy()
        self._world = self._local.copy()
        self._changed = np.zeros(1, bool)

    def __contains__(self, name: str) -> bool:
        return name in self._indices

    def index(self, name: str) -> int:
        return self._indices[name]

    def indices(self, names: list[str]) -> NDArray[np.intp]:
        return np.array([self._indices[name] for name in names], dtype=np.intp)

    def add(self, name: str, parent: str, pose: Floats) -> None:
        if not self._free:
            size = len(self._parents)
            self._free = list(range(2 * size - 1, size - 1, -1))
            for field in ("_parents", "_depths", "_local", "_world", "_changed"):
                setattr(self, field, np.concatenate([getattr(self, field)] * 2))
            self._depths[size:] = 0
        index = self._indices[name] = self._free.pop()
        self._parents[index] = self._indices[parent]
        self._depths[index] = self._depths[self._parents[index]] + 1
        self.move(index, pose)

    def remove(self, name: str) -> None:
        index = self._indices.pop(name)
        self._depths[index] = 0
        self._free.append(index)

    def move(self, indices: ArrayLike, poses: ArrayLike) -> None:
        """Set poses, each in the frame of the body's parent."""
        self._local[np.asarray(indices)] = poses
        self._changed[np.asarray(indices)] = True

    def local(self, index: int) -> Floats:
        return self._local[index]

    def within(self, name: str, ancestor: str) -> Floats:
        """Return a body's pose in the frame of one that it hangs on.

        From their world poses, it would pass its rounding errors on, and each move multiply them.
        """
        pose, index = np.eye(4), self._indices[name]
        while index not in (self._indices[ancestor], 0):
            pose, index = self._local[index] @ pose, self.parent(index)
        return pose

    def parent(self, index: int) -> int:
        return int(self._parents[index])

    def world(self) -> Floats:
        """Return every pose in the world, (n, 4, 4). A move makes a new array, and spares this."""
        if self._changed.any():
            world = self._world = self._world.copy()
            for depth in range(1, self._depths.max() + 1):
                self._changed |= self._changed[self._parents] & (self._depths == depth)
                level = np.flatnonzero(self._changed & (self._depths == depth))
                world[level] = world[self._parents[level]] @ self._local[level]
            self._changed[:] = False
        return self._world


def interpolate(before: Floats, after: Floats, share: Floats | float) -> Floats:
    """Return poses (n, 4, 4) a share of the way along a straight line and the shortest turn."""
    share = np.reshape(share, (-1, 1, 1))
    turn = before[:, :3, :3].transpose(0, 2, 1) @ after[:, :3, :3]
    skew = (turn - turn.transpose(0, 2, 1)) / 2
    sine = np.sqrt((skew * skew).sum(axis=(1, 2), keepdims=True) / 2)
    cosine = (turn.trace(axis1=1, axis2=2)[:, None, None] - 1) / 2
    angle = share * np.arctan2(sine, cosine)
    skew *= (sine > 1e-12) / np.maximum(sine, 1e-12)
    partial = np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)  # Rodrigues, less I
    poses = before + share * (after - before)
    poses[:, :3, :3] = before[:, :3, :3] + before[:, :3, :3] @ partial
    return poses
