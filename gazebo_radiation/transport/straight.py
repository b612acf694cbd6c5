"""All of a world's sources by straight rays, for one response."""

import datetime
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gazebo_radiation.description.records import Source, View
from gazebo_radiation.physics.continuum import band_widths
from gazebo_radiation.physics.emission import Lines
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.transport.attached_parts import AttachedSources
from gazebo_radiation.transport.components import ExtendedSources, PointSources
from gazebo_radiation.transport.rays import RayTransport, Shielding, Terms
from gazebo_radiation.transport.volumes import VolumeSources, is_compact
from radiation_core.errors import InputError
from radiation_core.transforms import Floats


class StraightRays:
    """The components that trace a ray from each source, with build-up if the response has it.

    Args:
        as_points: Whether a source that is spread out counts as lying at its origin.

    Attributes:
        errors: Why some sources cannot answer. They are left out.
        photons: For each source of photons whose energies are known, by its index: its lines, and
            their fluence rate at 1 m.
    """

    def __init__(
        self,
        sources: AttachedSources[Source],
        shielding: Shielding,
        response: Response,
        today: datetime.datetime | None,
        as_points: bool = False,
    ) -> None:
        self.sources, self.shielding, self.response, self.today = (
            sources,
            shielding,
            response,
            today,
        )
        self.errors: list[InputError] = []
        self.photons: dict[int, tuple[Lines, float]] = {}
        self._as_points, via = as_points, RayTransport(shielding, response)
        points: list[tuple[int, int, float]] = []
        extended: list[tuple[int, int, float]] = []
        volumes: list[tuple[int, int, float]] = []
        for index, source in enumerate(sources.parts):
            extent = None if as_points else source.extent
            rows = points if not extent else volumes if is_compact(extent) else extended
            try:
                for lines, factor in source.emission.answers(response, today):
                    rows.append((index, via.number_of(lines), factor))
                    if lines.particle == "gamma" and lines.energies and factor:
                        self.photons[index] = lines, factor
            except InputError as error:
                self.errors.append(InputError(source.place, f"{source.name}: {error.cause}"))
        self.components: list[PointSources | ExtendedSources | VolumeSources] = [
            PointSources(Terms.of(points), sources, via)
        ]
        if extended:
            self.components.append(ExtendedSources(Terms.of(extended), sources, via))
        if volumes:  # Two sums share the variance that is allowed.
            share = math.sqrt(0.5) if extended else 1.0
            self.components.append(VolumeSources(Terms.of(volumes), sources, via, share))

    def by_source(self, poses: Floats, views: Sequence[View]) -> Floats:
        """Return the value of each source at each pose, (poses, sources)."""
        values = np.zeros((len(poses), len(self.sources.parts)))
        for component in self.components:
            shares = component.shares(poses, views, values.sum(axis=1))
            np.add.at(values.T, component.terms.source, shares.values.T)
        return values

    def unshielded(self, points: Floats) -> Floats:
        """Return about what the `photons` would give at points with nothing in their way."""
        indices = list(self.photons)
        squares = ((points[:, None] - self.sources.poses[indices, :3, 3]) ** 2).sum(axis=2)
        return 1 / np.maximum(squares, 0.01) @ (self._at_1m * self.sources.strengths[indices])

    @cached_property
    def _at_1m(self) -> Floats:
        worth = self.response.per_photon
        found = self.photons.values()
        return np.array([factor * worth(np.array(e)) @ shares for (_, e, shares), factor in found])

    def buildup(self, poses: Floats, views: Sequence[View]) -> Floats:
        """Return the scatter that build-up factors would add to `by_source`."""
        return np.maximum(self.built_up.by_source(poses, views) - self.by_source(poses, views), 0)

    def scatter_spectra(self, poses: Floats, views: Sequence[View]) -> Iterator[Floats]:
        """Yield the continuum that build-up factors would add at a single pose."""
        for component in self.built_up.components:
            for part in component.shares(poses, views, np.zeros(1)).spectra():
                yield part[:, band_widths(part[0]) > 0]

    @cached_property
    def built_up(self) -> "StraightRays":
        response = replace(self.response, buildup=True)
        return StraightRays(self.sources, self.shielding, response, self.today, self._as_points)
