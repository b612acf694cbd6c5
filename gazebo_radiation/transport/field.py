"""The radiation field of a fixed set of solids and sources, wherever their bodies are."""

import datetime
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import ImportedField, Material, Solid, Source, View
from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.quantities import UNITS, MonteCarlo, Response
from gazebo_radiation.transport.attached_parts import AttachedParts, AttachedSources
from gazebo_radiation.transport.components import (
    Component,
    LookedUpField,
    Shares,
)
from gazebo_radiation.transport.media import Media
from gazebo_radiation.transport.pose_tree import PoseTree
from gazebo_radiation.transport.rays import Shielding, solids_tracer
from gazebo_radiation.transport.scatter.at_points import PointScatter
from gazebo_radiation.transport.scatter.from_bank import BankedScatter
from gazebo_radiation.transport.scatter.robots import RobotSolids
from gazebo_radiation.transport.scatter.snapshots import Snapshots
from gazebo_radiation.transport.scatter.static_world import StaticWorld
from gazebo_radiation.transport.straight import StraightRays
from gazebo_radiation.transport.volumes import VolumeSources, VolumeSum
from radiation_core.errors import InputError
from radiation_core.reading import Flag
from radiation_core.transforms import Floats

_RAYS_PER_CHUNK = 16384
_FIRST_SLACK = 10.0  # times their tolerance: how well volumes are summed before what follows them
_MATTERS = 0.01  # of a value: so much of it may rest on going beyond the data before it is flagged


@dataclass(frozen=True)
class Contribution:
    """What one source gives at one point.

    `distance` and `crossed`, with lengths in m, are those of the line from the source's middle.
    """

    source: Source | ImportedField
    distance: float
    value: float
    crossed: list[tuple[Solid, float]]


class Estimate(NamedTuple):
    """Values of a field, each with the standard error of its scatter and its `Flag`s."""

    values: Floats
    errors: Floats
    flags: NDArray[np.int64]


class Explanation(NamedTuple):
    """A value by source, and its transported scatter by the last solid. None stands for the air."""

    contributions: list[Contribution]
    scatterers: list[tuple[Solid | None, float]]


class _Sum(NamedTuple):
    """What counts for one response. Sources that cannot answer it are left out, with an error."""

    components: list[Component]
    errors: list[InputError]

    def shares(self, poses: Floats, views: Sequence[View]) -> list[Shares]:
        found: list[Shares] = []
        total, unfinished = np.zeros(len(poses)), {}
        for component in self.components:
            if isinstance(component, VolumeSources) and component is not self.components[-1]:
                # Their tolerance is on the total, so they are finished once the scatter is known.
                unfinished[len(found)] = begun = VolumeSum(component, poses, views)
                found.append(begun.refined(total, _FIRST_SLACK))
            else:
                found.append(component.shares(poses, views, total))
            total = total + found[-1].values.sum(axis=1)
        for index, begun in unfinished.items():
            found[index] = begun.refined(np.maximum(total - found[index].values.sum(axis=1), 0))
        return found


class Field:
    """A sum of components. Each source is spread and attenuated on its own (Wright et al. 2021).

    Args:
        snapshots: Those of the world that this field is the present state of.
        on_robots: The solids that are not part of the static world.

    Attributes:
        changes: Counts the times that a solid or a source has moved.
    """

    def __init__(
        self,
        solids: list[Solid],
        sources: list[Source | ImportedField],
        air: Material | None,
        today: datetime.datetime | None,
        bodies: PoseTree,
        snapshots: Snapshots | None = None,
        on_robots: Container[Solid] = (),
    ) -> None:
        self.solids = [solid for solid in solids if solid.material is not None]
        self.sources = [source for source in sources if isinstance(source, Source)]
        self.changes = 0
        self._numbers = {source: number for number, source in enumerate(sources)}
        self._today = today
        self._sums: dict[Response, _Sum] = {}
        self._solids = AttachedParts(self.solids, bodies)
        self._sources = AttachedSources(self.sources, bodies)
        imported = [source for source in sources if isinstance(source, ImportedField)]
        self._imported = AttachedSources(imported, bodies)
        self._is_traced = np.array([isinstance(source, Source) for source in sources], bool)
        self._strengths = np.ones(len(sources)).tobytes()
        self._placed = bodies.world()
        media = Media(self.solids, air)
        self.tracer = solids_tracer(self.solids, self._solids.poses, media)
        self._air, self._snapshots = air, snapshots or Snapshots()
        self._is_on_robot = np.array([solid in on_robots for solid in self.solids], bool)
        self._shielding = Shielding(self.tracer, media, self.sources)
        self._robots: Shielding | None = None
        if carried := [solid for solid in self.solids if solid in on_robots]:
            media = Media(carried, Material("vacuum", 0.0))
            tracer = solids_tracer(carried, self._solids.poses[self._is_on_robot], media)
            self._robots = Shielding(tracer, media, self.sources)
        self._static_world = cache(self._new_static_world)

    @property
    def state(self) -> object:
        """What stays equal for as long as the field does."""
        return self.changes, self._strengths, self._snapshots.version

    def set_strengths(self, factors: Floats) -> None:
        """Give each source, in the order that they came in, a factor on its strength."""
        if (strengths := factors.tobytes()) != self._strengths:
            self._strengths = strengths
            self._sources.strengths = factors[self._is_traced]
            self._imported.strengths = factors[~self._is_traced]

    def place(self, world: Floats) -> None:
        """Move the solids and sources to where their bodies' world poses put them."""
        if world is self._placed:
            return
        self._placed = world
        moved = self._solids.follow(world)
        if len(moved):
            self.tracer.move(moved, self._solids.poses[moved])
            if self._robots and self._is_on_robot[moved].any():
                poses = self._solids.poses[self._is_on_robot]
                self._robots.tracer.move(np.arange(len(poses)), poses)
        if len(moved) + len(self._sources.follow(world)) + len(self._imported.follow(world)):
            self.changes += 1

    def errors(self, response: Response) -> list[InputError]:
        """Return why some sources cannot answer a question. `rates` leaves them out."""
        return self._sum_for(response).errors

    def rates(self, poses: Floats, views: Sequence[View]) -> tuple[Floats, NDArray[np.int64]]:
        """Return what each view has at its pose, and the flags that go with each value."""
        values, _, flags = self.estimate(poses, views)
        return values, flags

    def estimate(
        self,
        poses: Floats,
        views: Sequence[View],
        on_progress: Callable[[int], object] | None = None,
        by_source: Floats | None = None,
    ) -> Estimate:
        found = Estimate(np.empty(len(poses)), np.zeros(len(poses)), np.empty(len(poses), np.int64))

        def work(wanted: _Sum, rows: Indices, part: slice) -> None:
            own = rows[part]
            parts = wanted.shares(poses[own], [views[row] for row in own.tolist()])
            found.values[own] = values = np.hstack([shares.values for shares in parts]).sum(axis=1)
            if by_source is not None:
                for component, shares in zip(wanted.components, parts, strict=True):
                    columns = [self._numbers[owner] for owner in component.owners]
                    np.add.at(by_source, np.ix_(own, np.array(columns, np.intp)), shares.values)
            doubtful = sum(shares.doubt for shares in parts) > _MATTERS * values
            flags = bool(wanted.errors) * Flag.INCOMPLETE.value
            for shares in parts:
                doubtful, flags = doubtful | shares.failed, flags | shares.flags
            found.flags[own] = doubtful * Flag.OUT_OF_DATA.value + int(flags)
            if transport := views[own[0]].response.transport:
                found.errors[own] = errors = np.sqrt(sum(shares.variance for shares in parts))
                found.flags[own] |= (
                    2 * errors > transport.tolerance * values
                ) * Flag.UNCERTAIN.value
            if on_progress is not None:
                on_progress(len(own))

        sums = {view: self._sum_for(view.response) for view in dict.fromkeys(views)}
        for wanted in {id(each): each for each in sums.values()}.values():
            rows = np.flatnonzero([sums[view] is wanted for view in views])
            rays = max(sum(component.rays for component in wanted.components), 1)
            map_chunks(partial(work, wanted, rows), len(rows), max(_RAYS_PER_CHUNK // rays, 1))
        return found

    def by_source(self, poses: Floats, view: View) -> tuple[Floats, Estimate]:
        """Return what each source, in the order that they came in, gives each pose, and the sum."""
        parts = np.zeros((len(poses), len(self._numbers)))
        return parts, self.estimate(poses, [view] * len(poses), by_source=parts)

    def explain(self, pose: Floats, view: View) -> Explanation:
        values, last = self._by_source(pose, view)
        starts = self._sources.poses[:, :3, 3]
        distances = np.linalg.norm(starts - pose[:3, 3], axis=1).tolist()
        ends = np.broadcast_to(pose[:3, 3], starts.shape)
        found = self._shielding.crossings(starts, ends, np.arange(len(starts)))
        lengths = (found.leave - found.enter).tolist()
        crossed = [(self.solids[s], length) for s, length in zip(found.solid, lengths, strict=True)]
        contributions = [
            Contribution(
                source, distances[i], value, crossed[found.offsets[i] : found.offsets[i + 1]]
            )
            if isinstance(source, Source)
            else Contribution(source, 0.0, value, [])
            for i, (source, value) in enumerate(values.items())
        ]
        shares = [] if last.scatterers is None else last.scatterers[0].tolist()
        scatterers = [pair for pair in zip([*self.solids, None], shares, strict=False) if pair[1]]
        return Explanation(contributions, sorted(scatterers, key=lambda pair: -pair[1]))

    def spectrum(self, pose: Floats, view: View) -> tuple[Floats, Floats]:
        """Return photon energies in keV, and the fluence rate of each in 1/(cm² s).

        The view's directions and range apply, and its efficiency does not. Energies may repeat.
        Sources of unknown energy and imported fields add nothing.
        """
        found = self._sum_for(view.response).shares(pose[None], [view])
        parts = [part for shares in found for part in shares.spectra()]
        energies, fluences = np.concatenate([np.empty((2, 0)), *parts], axis=1)
        return energies, fluences

    def _by_source(
        self, pose: Floats, view: View
    ) -> tuple[dict[Source | ImportedField, float], Shares]:
        """Return each source's value at a pose, and the last component's shares."""
        wanted = self._sum_for(view.response)
        values: dict[Source | ImportedField, float] = dict.fromkeys(self.sources, 0.0)
        found = wanted.shares(pose[None], [view])
        for component, shares in zip(wanted.components, found, strict=True):
            for owner, value in zip(component.owners, shares.values[0].tolist(), strict=True):
                values[owner] = values.get(owner, 0.0) + value
        return values, found[-1]

    def _sum_for(self, response: Response) -> _Sum:
        if response not in self._sums:
            self._sums[response] = self._gather(response)
        return self._sums[response]

    def _gather(self, response: Response) -> _Sum:
        settings = (
            response.transport if response.buildup and self._shielding.media.scatter else None
        )
        along = replace(response, buildup=response.buildup and not settings, transport=None)
        rays = StraightRays(self._sources, self._shielding, along, self._today)
        components: list[Component] = list(rays.components)
        errors = list(rays.errors)
        for index, known in enumerate(self._imported.parts):
            if known.quantity != response.quantity:
                units = UNITS[known.quantity], UNITS[response.quantity]
                cause = (
                    f"{known.name}: the field is in {units[0]}, and gives no answer in {units[1]}"
                )
                errors.append(InputError(known.place, cause))
            elif "gamma" in response.particles:
                components.append(LookedUpField(index, self._imported))
        if settings and rays.photons:  # Last, to know the whole.
            components.append(self._scatter(rays, settings))
        return _Sum(components, errors)

    def _scatter(self, direct: StraightRays, settings: MonteCarlo) -> Component:
        if not settings.is_banked:
            return PointScatter(direct, settings)
        robots = RobotSolids(self._robots, direct) if self._robots and settings.is_live else None
        world = self._static_world(robots is None)
        return BankedScatter(direct, settings, world, self._snapshots, robots)

    def _new_static_world(self, with_robots: bool) -> StaticWorld:
        chosen = ~self._is_on_robot | with_robots
        return StaticWorld(self._solids, chosen, self._sources, self._air, self._today)
