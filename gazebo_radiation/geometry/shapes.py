"""The shapes that can be traced, in SDF's conventions: metres, centred, with z as the axis.

Every shape has a `volume` in m^3, and `bounds`: the (2, 3) lowest and highest corners of its box
in its own frame. A size that is not finite and positive is a ValueError.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.reading import Vector

if TYPE_CHECKING:
    from gazebo_radiation.geometry.triangles import TriangleTree


@dataclass(frozen=True)
class _Primitive:
    """A shape whose fields are all sizes."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            sizes, count = (value, 3) if name in ("size", "radii") else ((value,), 1)
            if len(sizes) != count or not all(0 < size < math.inf for size in sizes):
                raise ValueError(
                    f"the {name} of {self} must be finite and positive ({count} in all)"
                )


def _centred(x: float, y: float, z: float) -> NDArray[np.float64]:
    return np.array([[-x, -y, -z], [x, y, z]], dtype=np.float64)


@dataclass(frozen=True)
class Box(_Primitive):
    """A cuboid whose edges along x, y and z are `size` long."""

    size: Vector

    @property
    def volume(self) -> float:
        return math.prod(self.size)

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(*self.size) / 2


@dataclass(frozen=True)
class Sphere(_Primitive):
    """A ball."""

    radius: float

    @property
    def volume(self) -> float:
        return 4 / 3 * math.pi * self.radius**3

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(self.radius, self.radius, self.radius)


@dataclass(frozen=True)
class Ellipsoid(_Primitive):
    """A ball stretched to `radii` along x, y and z."""

    radii: Vector

    @property
    def volume(self) -> float:
        return 4 / 3 * math.pi * math.prod(self.radii)

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(*self.radii)


@dataclass(frozen=True)
class Cylinder(_Primitive):
    """A cylinder with flat ends at z = -length / 2 and z = length / 2."""

    radius: float
    length: float

    @property
    def volume(self) -> float:
        return math.pi * self.radius**2 * self.length

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(self.radius, self.radius, self.length / 2)


@dataclass(frozen=True)
class Capsule(_Primitive):
    """A cylinder with half a ball on each end. `length` is that of the cylinder alone."""

    radius: float
    length: float

    @property
    def volume(self) -> float:
        return math.pi * self.radius**2 * (self.length + 4 / 3 * self.radius)

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(self.radius, self.radius, self.length / 2 + self.radius)


@dataclass(frozen=True)
class Cone(_Primitive):
    """A cone with its base at z = -length / 2 and its apex at z = length / 2."""

    radius: float
    length: float

    @property
    def volume(self) -> float:
        return math.pi * self.radius**2 * self.length / 3

    @property
    def bounds(self) -> NDArray[np.float64]:
        return _centred(self.radius, self.radius, self.length / 2)


@dataclass(frozen=True)
class Plane:
    """The half-space z <= 0."""

    @property
    def volume(self) -> float:
        return math.inf

    @property
    def bounds(self) -> NDArray[np.float64]:
        return np.array([[-math.inf, -math.inf, -math.inf], [math.inf, math.inf, 0.0]])


class Mesh:
    """A closed surface of triangles, anticlockwise from outside. Place it with `MeshCopy`.

    It may be concave, hollow, or made of parts that intersect. Two meshes are equal only if they
    are the same object.

    Args:
        vertices: (n, 3) positions in m, copied.
        faces: (m, 3) indices into `vertices`, copied.

    Raises:
        ValueError: The surface does not enclose a volume, so lengths through it would be wrong.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self.vertices: NDArray[np.float64] = np.array(vertices, dtype=np.float64, order="C")
        self.faces: NDArray[np.int32] = np.array(faces, dtype=np.int32, order="C")
        _check_closed(self.vertices, self.faces)
        corners = self.vertices[self.faces]
        used = self.vertices[np.bincount(self.faces.ravel(), minlength=len(self.vertices)) > 0]
        self.bounds: NDArray[np.float64] = np.array([used.min(axis=0), used.max(axis=0)])
        #: Space where parts intersect counts once for each part.
        self.volume = float(signed_volumes(corners - self.bounds.mean(axis=0)).sum())
        if self.volume <= 1e-12 * np.ptp(self.bounds, axis=0).max() ** 3:
            raise ValueError("the mesh is flat or inside out")
        for array in (self.vertices, self.faces, self.bounds):
            array.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces)} triangles>"

    @cached_property
    def tree(self) -> TriangleTree:
        """The search tree, built on first use and shared by every copy in every tracer."""
        from gazebo_radiation.geometry.triangles import build_triangle_tree  # Loads numba.

        return build_triangle_tree(self.vertices[self.faces], self.bounds.mean(axis=0))


def signed_volumes(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the volume between the origin and each of (m, 3, 3) triangles, < 0 if it faces in."""
    return np.einsum("ij,ij->i", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6


def _check_closed(vertices: NDArray[np.float64], faces: NDArray[np.int32]) -> None:
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or len(faces) == 0:
        raise ValueError("the mesh has no triangles")
    if not np.isfinite(vertices).all():
        raise ValueError("the mesh has a vertex that is not finite")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("the mesh has a face that names a missing vertex")
    # Closed and consistently wound: each edge is walked as often one way as the other.
    tails = faces.ravel().astype(np.int64)
    heads = faces[:, [1, 2, 0]].ravel().astype(np.int64)
    forwards, backwards = np.sort(tails << 32 | heads), np.sort(heads << 32 | tails)
    if not np.array_equal(forwards, backwards):
        raise ValueError("the mesh is not closed: it has holes, or faces wound both ways")


@dataclass(frozen=True)
class MeshCopy:
    """A mesh stretched along its own axes. A negative scale mirrors it."""

    mesh: Mesh
    scale: Vector = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        if len(self.scale) != 3 or not all(0 < abs(factor) < math.inf for factor in self.scale):
            raise ValueError(f"a mesh's scale must be 3 finite, non-zero numbers, not {self.scale}")

    @property
    def volume(self) -> float:
        return self.mesh.volume * abs(math.prod(self.scale))

    @property
    def bounds(self) -> NDArray[np.float64]:
        return np.sort(self.mesh.bounds * self.scale, axis=0)


Shape = Box | Sphere | Ellipsoid | Cylinder | Capsule | Cone | Plane | MeshCopy
