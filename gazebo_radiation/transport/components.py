"""The parts that a field is the sum of: point sources, extended sources and imported fields."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Extent, ImportedField, Source, View
from gazebo_radiation.physics.cubature import Cubature, Indices
from gazebo_radiation.transport.attached_parts import AttachedSources
from gazebo_radiation.transport.rays import Rays, RayTransport, Terms, cast_rays, runs
from radiation_core.detector.sensitivity import mean_sensitivity
from radiation_core.transforms import Floats, apply, invert


class Shares(NamedTuple):
    """What a component gives at some poses.

    Attributes:
        values: For each pose and each of the component's `owners`.
        doubt: The part of each pose's sum that lies beyond the data.
        failed: The poses at which the value cannot be trusted at all.
        spectra: For a single pose, yields photon energies and their fluence rates, (2, n).
        variance: That of each pose's sum, if it is a statistical estimate.
        flags: Those that all the values get.
        scatterers: For each pose, what each solid, and last the air, scattered straight to it.
    """

    values: Floats
    doubt: Floats | float = 0.0
    failed: NDArray[np.bool_] | bool = False
    spectra: Callable[[], Iterable[Floats]] = tuple
    variance: Floats | float = 0.0
    scatterers: Floats | None = None
    flags: int = 0


class Component(Protocol):
    """One part of a field, for one response.

    Attributes:
        owners: The source that each column of its values belongs to.
        rays: About how many rays a pose costs.
    """

    owners: Sequence[Source | ImportedField]
    rays: int

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        """Return its part. A small error may not matter beside `others`, the sum so far."""


class PointSources:
    """One ray from each source."""

    def __init__(self, terms: Terms, sources: AttachedSources[Source], via: RayTransport) -> None:
        self.owners: Sequence[Source | ImportedField] = [sources.parts[i] for i in terms.source]
        self.rays = len(terms.source)
        self.terms, self._sources, self._via = terms, sources, via

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        count, terms = len(poses), self.terms.scaled(self._sources.strengths)
        term, rows = np.repeat(np.arange(self.rays), count), np.tile(np.arange(count), self.rays)
        starts = np.repeat(self._sources.poses[terms.source, :3, 3], count, axis=0)
        rays = cast_rays(terms, term, starts, poses, views, rows)
        values, doubts = (each.reshape(-1, count) for each in self._via.values(rays))
        return Shares(values.T, doubts.sum(axis=0), spectra=lambda: self._via.spectra(rays))


class ExtendedSources:
    """Lines, surfaces and sparse volumes, summed to their tolerances by adaptive cubature."""

    def __init__(self, terms: Terms, sources: AttachedSources[Source], via: RayTransport) -> None:
        owners = [sources.parts[index] for index in terms.source]
        extents: list[Extent] = [source.extent for source in owners if source.extent]
        self._cubature = Cubature([e.cloud for e in extents], [e.tolerance for e in extents])
        self.owners: Sequence[Source | ImportedField] = owners
        self.rays = self._cubature.first_rays
        self.terms, self._sources, self._via = terms, sources, via

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        frames = self._sources.poses[self.terms.source]
        count, width = len(poses), len(frames)
        terms = self.terms.scaled(self._sources.strengths)

        def rays(term: Indices, points: Floats, rows: Indices) -> Rays:
            starts = np.empty_like(points)
            for number, chosen in runs(term):
                starts[chosen] = apply(frames[number], points[chosen])
            return cast_rays(terms, term, starts, poses, views, rows)

        def spectra() -> Iterable[Floats]:
            term = np.repeat(cells.source, 4)
            used = rays(term, cells.points.reshape(-1, 3), 0 * term)
            weight = used.weight * np.repeat(0.25 ** (cells.level + 1), 4)
            return self._via.spectra(used._replace(weight=weight))

        offsets = poses[:, None, :3, 3] - frames[:, :3, 3]
        cells, missed = self._cubature.cells(
            lambda *asked: self._via.values(rays(*asked)),
            np.einsum("psi,sij->psj", offsets, frames[:, :3, :3]),
            others,
        )
        sums = np.bincount(cells.detector * width + cells.source, cells.value, count * width)
        doubt = np.bincount(cells.detector, cells.doubt, count).astype(np.float64)
        return Shares(np.asarray(sums, np.float64).reshape(count, width), doubt, missed, spectra)


class LookedUpField:
    """An imported field. It says nothing of direction, so is taken to come from all sides alike."""

    rays = 0

    def __init__(self, index: int, fields: AttachedSources[ImportedField]) -> None:
        self.owners: Sequence[Source | ImportedField] = [fields.parts[index]]
        self._index, self._fields = index, fields

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        field, frame = self._fields.parts[self._index], self._fields.poses[self._index]
        values, inside = field.lookup(apply(invert(frame), poses[:, :3, 3]))
        values *= [mean_sensitivity(view.sensitivity) for view in views]
        values *= self._fields.strengths[self._index]
        held = inside | (field.outside == "nearest")
        return Shares((values * held)[:, None], failed=~inside & (field.outside == "flag"))
