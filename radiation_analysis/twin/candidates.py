"""What may hold activity: a container or pipe, a patch on a surface, or a point."""

import fnmatch
import functools
import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.description.records import Solid
from gazebo_radiation.description.tags.sources import read_mixture
from gazebo_radiation.geometry.shapes import Box, MeshCopy, Plane
from gazebo_radiation.scene.scene import Scene
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, apply

POINTS = "points"  #: The pattern that stands for free points.
_LARGEST = 3.0  # m, of a box or a mesh that is taken for a container
_SAMPLES = 19  # on a patch

Mixture = tuple[tuple[str, float], ...]
USUAL: Mixture = (("Cs-137", 1.0),)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A point, unless it fills a solid or has a radius.

    Attributes:
        holder: The scoped name of the object that it fills, lies in or lies on.
        normal: That of the surface on which it lies.
        escape: About the share of its photons that leave its holder unscattered.
    """

    centre: Floats
    mixture: Mixture
    holder: str | None = None
    fills: Solid | None = None
    normal: Floats | None = None
    radius: float = 0.0
    escape: float = 1.0

    @property
    def kind(self) -> str:
        return "volume" if self.fills else "patch" if self.radius else "point"

    @property
    def nuclide(self) -> str:
        parts = (name if share == 1 else f"{name} {share:.6%}" for name, share in self.mixture)
        return ", ".join(parts)

    @functools.cached_property
    def pose(self) -> Floats:
        """The frame whose z is the normal."""
        pose = np.eye(4)
        pose[:3, 3] = self.centre
        if self.normal is not None:
            along = np.cross(self.normal, np.eye(3)[np.abs(self.normal).argmin()])
            along /= np.linalg.norm(along)
            pose[:3, :3] = np.column_stack([along, np.cross(self.normal, along), self.normal])
        return pose

    def samples(self) -> Floats:
        """Return points of equal activity that stand for a point or a patch."""
        if not self.radius:
            return self.centre[None]
        steps = np.arange(_SAMPLES)
        spiral = np.sqrt((steps + 0.5) / _SAMPLES) * np.exp(2.399963j * steps)
        spiral = self.radius * (spiral - spiral.mean())
        return apply(self.pose, np.column_stack([spiral.real, spiral.imag, 0 * steps]))


class Wishes:
    """The user's patterns: which objects may hold activity, and which nuclide each would hold.

    Args:
        nuclides: Each is a nuclide or a mixture, after `PATTERN=` if it is for some objects only.
    """

    def __init__(self, patterns: Sequence[str], nuclides: Sequence[str]) -> None:
        self._patterns = [pattern for pattern in patterns if pattern != POINTS]
        self.has_points, self._has_all = POINTS in patterns or not patterns, not patterns
        parts = [text.rpartition("=") for text in nuclides]
        self._nuclides = [(key, read_mixture(text, Place("--nuclide"))) for key, _, text in parts]
        self._seen = [(np.zeros(3), USUAL)]
        self.has_nuclide = any(not key for key, _ in self._nuclides)

    def allows(self, name: str) -> bool:
        return self._has_all or any(_matches(pattern, name) for pattern in self._patterns)

    def learn(self, seen: list[tuple[Floats, Mixture]]) -> None:
        """Give whatever has no nuclide that of the nearest of these places."""
        self._seen = seen

    def mixture(self, name: str | None, place: Floats) -> Mixture:
        own = [each for key, each in self._nuclides if key and name and _matches(key, name)]
        if given := [each for key, each in self._nuclides if not key] + own:
            return given[-1]
        return min(self._seen, key=lambda pair: math.dist(pair[0], place))[1]

    def check(self, names: Sequence[str]) -> None:
        given = [("--candidates", pattern) for pattern in self._patterns]
        for option, pattern in given + [("--nuclide", key) for key, _ in self._nuclides if key]:
            if not any(_matches(pattern, name) for name in names):
                some = ", ".join(list(dict.fromkeys(names))[:5]) or "none"
                cause = f"{pattern!r} matches no object. The world has such as: {some}."
                raise InputError(Place(option), cause)


def _matches(pattern: str, name: str) -> bool:
    """Match a scoped name, any run of its scopes, or the item in a built world's `D0001.body`."""
    names = name, name.replace(".", "::")
    return any(fnmatch.fnmatchcase(f"::{each}::", f"*::{pattern}::*") for each in names)


def object_name(solid: Solid) -> str:
    return solid.name.partition("::filling")[0]


def containers(scene: Scene, wishes: Wishes) -> list[Candidate]:
    """Return the drums, tanks, pipes and the like, each taken to be active throughout."""
    insides = {object_name(solid): solid for solid in reversed(scene.solids)}  # the innermost
    found = []
    for name, solid in reversed(insides.items()):
        try:
            is_container = solid.name != name or _is_vessel(solid)
        except InputError:  # A mesh with no material may be an open surface.
            continue
        if is_container and not isinstance(solid.shape(), Plane):
            bounds = solid.shape().bounds
            centre = apply(scene.pose_of(solid), bounds.mean(axis=0))
            found.append(
                Candidate(centre, wishes.mixture(name, centre), name, solid, escape=_escape(solid))
            )
    tracer, shields = scene.placed_field().tracer, scene.placed_field().solids
    others = {each.fills for each in found}
    found = [each for each in found if not _is_built_in(each, scene, others)]
    inner = tracer.solid_at(np.reshape([each.centre for each in found], (-1, 3))).tolist()
    # A vessel that is drawn as two shapes holds its activity in the inner one.
    return [
        each
        for each, at in zip(found, inner, strict=True)
        if at < 0 or shields[at] is each.fills or shields[at] not in others
    ]


def _is_built_in(block: Candidate, scene: Scene, vessels: Container[Solid | None]) -> bool:
    """Tell a piece of a wall, such as a lintel: a box with more of its material on a side."""
    solid, field = block.fills, scene.placed_field()
    if solid is None or solid.name != block.holder or not isinstance(shape := solid.shape(), Box):
        return False
    sides = np.vstack([np.eye(3)[:2], -np.eye(3)[:2]]) * (shape.bounds[1] + 0.01)
    found = field.tracer.solid_at(apply(scene.pose_of(solid), sides)).tolist()
    beside = [field.solids[at] for at in found if at >= 0]
    return any(each.material == solid.material and each not in vessels for each in beside)


def _is_vessel(solid: Solid) -> bool:
    """Tell a vessel from a part of the building, by its proportions."""
    shape = solid.shape()
    if isinstance(shape, Plane) or solid.kind == "heightmap":
        return False
    least, middle, most = np.sort(np.ptp(shape.bounds, axis=0))
    if isinstance(shape, Box):
        return bool(most <= _LARGEST and least >= 0.35 * most)
    is_stout = bool(least >= 0.35 * middle)
    return is_stout and bool(middle <= _LARGEST or not isinstance(shape, MeshCopy))


def _escape(solid: Solid) -> float:
    """Use Wigner's rational approximation, with the mean chord of the bounds, at 662 keV."""
    if solid.material is None:
        return 1.0
    medium = solid.material.medium
    mu = medium if isinstance(medium, float) else float(medium.mu([662.0])[0])
    return 1 / (1 + mu * 2 / float((1 / np.ptp(solid.shape().bounds, axis=0)).sum()))
