"""Rays from sources to detectors, and what the solids on their way let through."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gazebo_radiation.description.records import Solid, Source, View
from gazebo_radiation.geometry.crossings import Crossings
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.emission import Lines
from gazebo_radiation.physics.paths import Paths
from gazebo_radiation.physics.photons import PhotonTransport
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.physics.spreading import spreading
from gazebo_radiation.transport.media import Media, Transport
from radiation_core.transforms import Floats


class Terms(NamedTuple):
    """A row for each kind of radiation of each source: its transport, and its factor at 1 m."""

    source: Indices
    transport: Indices
    factor: Floats

    @classmethod
    def of(cls, rows: list[tuple[int, int, float]]) -> "Terms":
        table = np.array(sorted(rows, key=lambda row: row[1]), dtype=np.float64).reshape(-1, 3)
        return cls(table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2])

    def scaled(self, strengths: Floats) -> "Terms":
        """Return these rows with a factor on each source."""
        return Terms(self.source, self.transport, self.factor * strengths[self.source])


class Rays(NamedTuple):
    """From sources to detectors. `weight` is all that scales a ray but what it passes through."""

    starts: Floats
    ends: Floats
    distance: Floats
    weight: Floats
    transport: Indices
    source: Indices


class Shielding:
    """The solids of a world, as the rays of its sources meet them."""

    def __init__(self, tracer: Tracer, media: Media, sources: Sequence[Source]) -> None:
        self.media = media
        self.tracer = tracer
        self.is_bare = np.array([not source.self_shielding for source in sources], bool)

    def crossings(self, starts: Floats, ends: Floats, source: Indices) -> Crossings:
        """Trace each ray, but for the solid round a source that has no self-shielding."""
        found = self.tracer.crossings(starts, ends, threads=1)
        return found.without_first(self.is_bare[source]) if self.is_bare.any() else found


def solids_tracer(solids: Sequence[Solid], poses: Floats, media: Media) -> Tracer:
    priorities = [solid.material.priority for solid in solids if solid.material]
    return Tracer([solid.shape() for solid in solids], poses, priorities, media.opacities)


class RayTransport:
    """Follows rays through the shielding, with the models that one response needs."""

    def __init__(self, shielding: Shielding, response: Response) -> None:
        self._shielding, self._response = shielding, response
        self._numbers: dict[Lines, int] = {}
        self._transports: list[Transport] = []

    def number_of(self, lines: Lines) -> int:
        """Return the number of the model for a kind of radiation, for `Terms.transport`."""
        if lines not in self._numbers:
            self._transports.append(self._shielding.media.transport(lines, self._response))
            self._numbers[lines] = len(self._numbers)
        return self._numbers[lines]

    def values(self, rays: Rays) -> tuple[Floats, Floats]:
        """Return what each ray gives, and the part of that which lies beyond the data."""
        values, doubts = np.empty((2, len(rays.weight)))
        for number, rows in runs(rays.transport):
            values[rows], doubts[rows] = self._transports[number].along(self._paths(rays, rows))
        return values * rays.weight, doubts * rays.weight

    def spectra(self, rays: Rays) -> Iterator[Floats]:
        """Yield rows of photon energies and their fluence rates, (2, n)."""
        for number, rows in runs(rays.transport):
            if isinstance(transport := self._transports[number], PhotonTransport):
                yield np.array(transport.spectrum(self._paths(rays, rows), rays.weight[rows]))

    def through_matter_at(
        self, points: Floats, source: int, transport: int, lengths: Floats
    ) -> Floats:
        """Return what gets through each length of the clearest matter at a source's points."""
        media, count = self._shielding.media, len(lengths)
        solids = np.unique(self._shielding.tracer.solid_at(points))
        if solids[0] < 0 or self._shielding.is_bare[source]:
            rows = Crossings(np.zeros(count + 1, np.int64), solids[:0], lengths[:0], lengths[:0])
        else:
            clearest = np.full(count, solids[media.opacities[solids].argmin()])
            rows = Crossings(np.arange(count + 1), clearest, np.zeros(count), lengths)
        paths = media.paths(rows, lengths)
        paths = paths._replace(width_of=np.full_like(paths.width_of, np.inf))
        return self._transports[transport].along(paths)[0]

    def _paths(self, rays: Rays, rows: slice | Indices) -> Paths:
        found = self._shielding.crossings(rays.starts[rows], rays.ends[rows], rays.source[rows])
        return self._shielding.media.paths(found, rays.distance[rows])


def cast_rays(
    terms: Terms, term: Indices, starts: Floats, poses: Floats, views: Sequence[View], rows: Indices
) -> Rays:
    """Return a ray from each start, for its `term`, to the detector in its row of `poses`."""
    ends = np.ascontiguousarray(poses[:, :3, 3]).take(rows, axis=0)
    towards = starts - ends
    distance = np.sqrt(np.einsum("ij,ij->i", towards, towards))
    weight = terms.factor[term] * spreading(distance)
    for view in dict.fromkeys(views):
        if view.sensitivity is None and view.range == np.inf:
            continue
        own = np.flatnonzero(np.array([other is view for other in views])[rows])
        weight[own] *= distance[own] < view.range
        if view.sensitivity is not None and len(own):
            units = np.einsum("ij,ijk->ik", towards[own], poses[rows[own], :3, :3])
            # A source at the detector itself has no direction, and counts as straight ahead.
            units[distance[own] == 0] = (1.0, 0.0, 0.0)
            weight[own] *= view.sensitivity(units / np.linalg.norm(units, axis=1, keepdims=True))
    return Rays(starts, ends, distance, weight, terms.transport[term], terms.source[term])


def runs(numbers: Indices) -> Iterator[tuple[int, slice | Indices]]:
    """Yield each number that occurs, with the rows that have it: a slice where they adjoin."""
    if not len(numbers):
        return
    order = None if (numbers[1:] >= numbers[:-1]).all() else np.argsort(numbers, kind="stable")
    rising = numbers if order is None else numbers[order]
    edges = [0, *(np.flatnonzero(rising[1:] != rising[:-1]) + 1).tolist(), len(rising)]
    for start, stop in itertools.pairwise(edges):
        yield int(rising[start]), slice(start, stop) if order is None else order[start:stop]
