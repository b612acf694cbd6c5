"""Volume sources, summed over the directions in which a detector sees them."""

from collections.abc import Iterable, Sequence

import numpy as np

from gazebo_radiation.description.records import Extent, ImportedField, Source, View
from gazebo_radiation.physics.allocation import Tallies, add_rays, next_round
from gazebo_radiation.physics.chords import LEAST_FILL, Chords, Eyes
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.sobol import REPLICATES, shifts_at
from gazebo_radiation.transport.attached_parts import AttachedSources
from gazebo_radiation.transport.components import Shares
from gazebo_radiation.transport.rays import Rays, RayTransport, Terms, cast_rays
from radiation_core.transforms import Floats, apply

_SEARCH, _SEARCH_AMONG_MANY, _MANY = 256, 64, 16  # the most rays that look for gaps; sources
_RAYS_PER_BATCH = 16_384
_DEPTHS = np.geomspace(1e-7, 1e3, 200)  # m
_STRIDE = 4099  # At every such point of a source's cloud, its matter is looked up.


def is_compact(extent: Extent) -> bool:
    """Tell whether an extent is a volume that can be summed here. Cubature takes the rest."""
    return extent.shape is not None and extent.cloud.fill >= LEAST_FILL


class VolumeSources:
    """Sources whose extents are compact.

    Args:
        share: How much of each source's tolerance this sum may use.
    """

    def __init__(
        self, terms: Terms, sources: AttachedSources[Source], via: RayTransport, share: float
    ) -> None:
        owners = [sources.parts[index] for index in terms.source]
        extents = [source.extent for source in owners if source.extent]
        self.owners: Sequence[Source | ImportedField] = owners
        self.terms, self.sources, self.via = terms, sources, via
        self.search = _SEARCH if len(owners) <= _MANY else _SEARCH_AMONG_MANY
        self.rays = max(REPLICATES * len(owners), self.search // 2)
        self.tolerances = share * np.array([extent.tolerance for extent in extents])
        passed = [
            via.through_matter_at(
                apply(sources.poses[source], extent.cloud.points[::_STRIDE]), source, kind, _DEPTHS
            )
            for source, kind, extent in zip(terms.source, terms.transport, extents, strict=True)
        ]
        shapes = [extent.shape for extent in extents if extent.shape]
        fills = np.array([extent.cloud.fill for extent in extents])
        self.chords = Chords(shapes, fills, _DEPTHS, np.array(passed))

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        return VolumeSum(self, poses, views).refined(others)


class VolumeSum:
    """The sums at some poses, as far as they have come."""

    def __init__(self, volumes: VolumeSources, poses: Floats, views: Sequence[View]) -> None:
        self._of, self._poses, self._views = volumes, poses, views
        self._terms = volumes.terms.scaled(volumes.sources.strengths)
        self._frames = volumes.sources.poses[self._terms.source]
        places, averaged = poses[:, :3, 3].copy(), np.array([view.averaged for view in views])
        self._tolerances = np.outer(np.sqrt(averaged), volumes.tolerances)
        # Values that go into a mean need errors that are independent. Others are better smooth.
        self._eyes = Eyes(places, shifts_at(places) * (averaged > 1)[:, None, None])
        self._tallies = Tallies.empty(len(poses), len(self._frames))
        self._trace(self._all_pairs(1))

    def refined(self, others: Floats, slack: float = 1.0) -> Shares:
        """Go on until two standard errors are within `slack` times the tolerance of the total."""
        tallies, tolerances = self._tallies, slack * self._tolerances
        while len(pairs := next_round(tallies, others, tolerances, self._of.search)):
            self._trace(pairs)
        totals = others + tallies.values.sum(axis=1)
        missed = (tallies.variances / tolerances**2).sum(axis=1) > totals**2 / 4
        doubt = (tallies.doubts / tallies.counts).sum(axis=1) / REPLICATES
        return Shares(tallies.values.copy(), doubt, missed, self._spectra)

    def _all_pairs(self, counts: Indices | int) -> Indices:
        pairs = np.zeros((len(self._frames), len(self._poses), 4), np.intp)
        pairs[..., 0], pairs[..., 1] = np.indices(pairs.shape[:2], sparse=True)
        pairs[..., 3] = counts
        return pairs.reshape(-1, 4)

    def _trace(self, pairs: Indices) -> None:
        ends, start = REPLICATES * np.cumsum(pairs[:, 3] - pairs[:, 2]), 0
        while start < len(pairs):
            stop = int(np.searchsorted(ends, ends[start] + _RAYS_PER_BATCH))
            own = pairs[start:stop]
            rays, unshielded = self._rays(own)
            add_rays(self._tallies, own, *self._of.via.values(rays))
            self._tallies.unshielded[own[:, 1], own[:, 0]] = unshielded
            start = stop

    def _rays(self, pairs: Indices) -> tuple[Rays, Floats]:
        """Return the rays of some pairs, and about what each pair would give with no shields."""
        starts, shares, unshielded = self._of.chords.draw(self._frames, self._eyes, pairs)
        terms, rows = np.repeat(pairs[:, :2].T, REPLICATES * (pairs[:, 3] - pairs[:, 2]), axis=1)
        rays = cast_rays(self._terms, terms, starts, self._poses, self._views, rows)
        rays.weight[:] *= shares
        return rays, unshielded * self._terms.factor[pairs[:, 0]]

    def _spectra(self) -> Iterable[Floats]:
        sizes = REPLICATES * self._tallies.counts[0]
        rays, _ = self._rays(self._all_pairs(self._tallies.counts.T))
        return self._of.via.spectra(rays._replace(weight=rays.weight / np.repeat(sizes, sizes)))
