"""The part of a world whose scatter is computed once: its sources, and the solids that stay."""

import datetime
import hashlib
import itertools
import math
import weakref
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Material, Solid, Source
from gazebo_radiation.geometry.shapes import Mesh, MeshCopy, Plane, Shape
from gazebo_radiation.physics.emission import Lines
from gazebo_radiation.physics.quantities import MonteCarlo, Response
from gazebo_radiation.transport.attached_parts import AttachedParts
from gazebo_radiation.transport.media import Media
from gazebo_radiation.transport.rays import solids_tracer
from gazebo_radiation.transport.scatter import banking
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.emitters import Emitters
from gazebo_radiation.transport.scatter.walk import Matter
from radiation_core.compiled import source_digest
from radiation_core.errors import InputError
from radiation_core.transforms import Floats

_REACH = np.array([100.0, 100.0, 30.0])  # m from the sources, within which values are wanted
_MARGIN, _LEAST_SIZE = 2.0, np.array([20.0, 20.0, 2.0])  # m: of the region round the solids
# The stops at a tolerance of 10%: for any world, and for each source, solid and m of width.
_STOPS, _PER_SOURCE, _PER_SOLID, _PER_WIDTH = 1_000_000, 110_000, 1_000, 30_000
_MOST_AREA, _FINEST = 10_000.0, 0.02  # m², and the tolerance beyond which the bank grows no more
_MESH_DIGESTS: "weakref.WeakKeyDictionary[Mesh, bytes]" = weakref.WeakKeyDictionary()


class StaticWorld:
    """It follows the poses of the parts that it is given.

    Args:
        chosen: Which of the solids belong to it.

    Attributes:
        names: Those of the sources that emit photons of known energy.
    """

    def __init__(
        self,
        solids: AttachedParts[Solid],
        chosen: NDArray[np.bool_],
        sources: AttachedParts[Source],
        air: Material | None,
        today: datetime.datetime | None,
    ) -> None:
        self._all_solids, self._chosen, self._all_sources = solids, chosen, sources
        self._solids = list(itertools.compress(solids.parts, chosen))
        self._media = Media(self._solids, air)
        found = {n: _photons(source, today) for n, source in enumerate(sources.parts)}
        photons = {index: each for index, each in found.items() if each}
        self._indices = list(photons)
        own = [sources.parts[index] for index in photons]
        self.names = [source.name for source in own]
        self._emitters = Emitters.of(own, [lines for lines, _ in photons.values()])
        # Only a large change of one strength beside the others changes where the effort goes.
        self._strengths = power_of_four(np.array([factor for _, factor in photons.values()]))

    @property
    def solid_poses(self) -> Floats:
        return self._all_solids.poses[self._chosen]

    @property
    def source_poses(self) -> Floats:
        return self._all_sources.poses[self._indices]

    @cached_property
    def layout(self) -> bytes:
        """A digest of all but the poses."""
        emitters, digest = self._emitters, hashlib.sha256(source_digest(banking.__name__).encode())
        for solid in self._solids:
            digest.update(_shape_digest(solid.shape()))
            digest.update(repr(solid.material and solid.material.priority).encode())
        clouds = [cloud.points[::1021] if cloud else np.zeros(1) for cloud in emitters.clouds]
        shares = np.round(np.log(emitters.share + 1e-6) / 0.01)  # Decay changes a mixture slowly.
        lines = emitters.owner, emitters.energy, shares, np.array(emitters.self_shielding)
        for array in (*self._matter, *lines, self._strengths, *clouds):
            digest.update(array.tobytes())
        return digest.digest()

    def problem(self, settings: MonteCarlo) -> Problem:
        """Return the world as it stands now."""
        poses, frames = self.solid_poses, self.source_poses
        region, solids = self._region(poses, frames[:, :3, 3])
        area = min(float(np.prod(np.ptp(region, axis=0)[:2])), _MOST_AREA)
        stops = (
            _STOPS + _PER_SOURCE * len(frames) + _PER_SOLID * solids + _PER_WIDTH * round(area**0.5)
        )
        stops = round(stops * (0.1 / min(max(settings.tolerance, _FINEST), 0.2)) ** 1.5)
        digest = hashlib.sha256(self.layout + f"{stops} {settings.seed}".encode())
        for array in (poses, frames):
            digest.update((array.round(4) + 0.0).tobytes())
        tracer, name = solids_tracer(self._solids, poses, self._media), digest.hexdigest()[:32]
        sources = self._emitters, frames, self._strengths
        return Problem(tracer, self._matter, *sources, region, int(stops), settings.seed, name)

    @cached_property
    def _matter(self) -> Matter:
        return Matter.of(self._media)

    def _region(self, poses: Floats, sources: Floats) -> tuple[Floats, int]:
        """Return the box in which values are wanted, and the number of solids that reach in."""
        bounded = [not isinstance(solid.shape(), Plane) for solid in self._solids]
        bounds = np.reshape(
            [s.shape().bounds for s in itertools.compress(self._solids, bounded)], (-1, 2, 3)
        )
        turns, places = poses[bounded, :3, :3], poses[bounded, :3, 3]
        centres = places + np.einsum("nij,nj->ni", turns, bounds.mean(axis=1))
        halves = np.einsum("nij,nj->ni", np.abs(turns), np.ptp(bounds, axis=1) / 2)
        near = sources.min(axis=0) - _REACH, sources.max(axis=0) + _REACH
        inside = ((centres + halves > near[0]) & (centres - halves < near[1])).all(axis=1)
        corners = np.clip(
            np.vstack([(centres - halves)[inside], (centres + halves)[inside], sources]), *near
        )
        low, high = corners.min(axis=0), corners.max(axis=0)
        margin = np.maximum((_LEAST_SIZE - (high - low)) / 2, [_MARGIN, _MARGIN, 0.0])
        if all(bounded) and len(bounded):  # With no endless ground, there is little outside.
            margin[:2] = _MARGIN
        return np.array([low - margin, high + margin]).round(3), int(inside.sum())


def power_of_four(values: Floats) -> Floats:
    """Return each value over the highest, to the nearest power of four. Zero stays zero."""
    shares = values / (values.max(initial=0.0) or 1.0)
    return (shares > 0) * 4.0 ** np.round(np.log(np.maximum(shares, 1e-20)) / math.log(4))


def _photons(source: Source, today: datetime.datetime | None) -> tuple[Lines, float] | None:
    """Return a source's photons, and about their fluence rate at 1 m."""
    quantity = "cps" if source.emission.quantity == "cps" else "fluence"
    try:
        answers = source.emission.answers(Response(quantity), today)
    except InputError:  # The field reports it.
        return None
    return next((a for a in answers if a[0].particle == "gamma" and a[0].energies and a[1]), None)


def _shape_digest(shape: Shape) -> bytes:
    if not isinstance(shape, MeshCopy):
        return repr(shape).encode()
    if (mesh := shape.mesh) not in _MESH_DIGESTS:
        _MESH_DIGESTS[mesh] = hashlib.sha256(
            mesh.vertices.tobytes() + mesh.faces.tobytes()
        ).digest()
    return _MESH_DIGESTS[mesh] + repr(shape.scale).encode()
