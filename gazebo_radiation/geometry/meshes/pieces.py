"""What every reader returns, and the limits that they share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

MAX_BYTES = 256 * 2**20
MAX_TRIANGLES = 5_000_000
MAX_NODES = 100_000


class MeshError(ValueError):
    """A file or a surface cannot be used. The message gives the cause, without the file's name."""


class Piece(NamedTuple):
    """What Gazebo calls a submesh: (m, 3) `faces` that index (n, 3) `vertices`."""

    name: str
    vertices: Floats
    faces: Ints

    def placed(self, transform: Floats) -> "Piece":
        """Return the piece after a 4 x 4 transform. A mirrored one still faces outwards."""
        step = -1 if np.linalg.det(transform[:3, :3]) < 0 else 1
        vertices = self.vertices @ transform[:3, :3].T + transform[:3, 3]
        return Piece(self.name, vertices, self.faces[:, ::step])


def check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise MeshError(f"it has more than {MAX_TRIANGLES:,} triangles. Simplify it")


def check_indices(indices: Ints, count: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise MeshError("a face names a missing vertex")


def as_typed(vertices: Floats) -> Floats:
    """Undo float32's rounding of short decimals, so that a face drawn at 5.1 m is at 5.1 m.

    Otherwise walls drawn to touch would stand 1e-7 m apart, and a ray could pass between them.
    """
    rounded = np.round(vertices, 4)
    return np.where(rounded.astype(np.float32) == vertices, rounded, vertices)


def ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return each member of the ranges `start, ..., start + count - 1`, after its range's index."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]
