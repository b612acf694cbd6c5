"""The scattered part of a field, from a bank of the whole world's collisions."""

import threading
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import ImportedField, Source, View
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.interactions import ENERGIES
from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.transport.components import Shares
from gazebo_radiation.transport.scatter.fallback import with_fallback
from gazebo_radiation.transport.scatter.gather import Arrivals
from gazebo_radiation.transport.scatter.lattice import Care, Lattice
from gazebo_radiation.transport.scatter.next_event import fluence_spectrum, worth_table
from gazebo_radiation.transport.scatter.nodes import Key
from gazebo_radiation.transport.scatter.robots import RobotSolids, passed_share
from gazebo_radiation.transport.scatter.snapshots import Snapshot, Snapshots
from gazebo_radiation.transport.scatter.static_world import StaticWorld, power_of_four
from gazebo_radiation.transport.straight import StraightRays
from radiation_core.reading import Flag
from radiation_core.transforms import Floats

_CARRIED = 0.3  # m: the collisions of a source that has moved further say nothing of it
_MOST_LATTICES = 16
_SPECTRUM_EFFORT = 2
_BUSY, _OVERLOADED = 0.25, (0.5, 0.7)  # shares of the wall time that go to the lattice
_ANYHOW = 1.0  # a tolerance that calls for no refinement but where a value is of no use
_LOCK = threading.Lock()


class _Match(NamedTuple):
    """How a snapshot serves the present sources.

    Attributes:
        columns: Each source's column in the lattice's values.
        scales: What those are to be multiplied by.
        is_banked: For each source, whether the snapshot has it where it is now.
    """

    lattice: Lattice
    columns: Indices
    scales: Floats
    is_banked: NDArray[np.bool_]


class BankedScatter:
    """It is cheap for each point once the bank is filled. Until then, build-up stands in."""

    rays = 8

    def __init__(
        self,
        direct: StraightRays,
        settings: MonteCarlo,
        world: StaticWorld,
        snapshots: Snapshots,
        robots: RobotSolids | None,
    ) -> None:
        self._direct, self._settings, self._robots = direct, settings, robots
        self._world, self._snapshots = world, snapshots
        self._indices = list(direct.photons)
        self.owners: Sequence[Source | ImportedField] = [
            direct.sources.parts[i] for i in self._indices
        ]
        self._factors = np.array([factor for _, factor in direct.photons.values()])
        self._worth = worth_table(direct.response)
        self._columns: tuple[list[str], Indices] = [], np.full(len(self.owners), -1)

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        snapshot, is_fresh = self._snapshots.latest(self._world, self._settings)
        flags = Flag.NONE if is_fresh else Flag.SCATTER_PENDING
        if snapshot is None or not (match := self._match(snapshot)).scales.any():
            return Shares(
                self._direct.buildup(poses, views)[:, self._indices],
                spectra=lambda: self._direct.scatter_spectra(poses, views),
                flags=flags,
            )
        found = self._banked(match, poses, views, others)
        if not match.is_banked.all():
            moved = ~match.is_banked
            found.values[:, moved] = self._direct.buildup(poses, views)[:, self._indices][:, moved]
        found = found._replace(flags=found.flags | flags)
        return with_fallback(found, self._direct, poses, views, others)

    def _match(self, snapshot: Snapshot) -> _Match:
        if self._columns[0] is not snapshot.world.names:
            numbers = {name: number for number, name in enumerate(snapshot.world.names)}
            columns = np.array([numbers.get(owner.name, -1) for owner in self.owners])
            self._columns = snapshot.world.names, columns
        columns, sources = self._columns[1], self._direct.sources
        moves = sources.poses[self._indices, :3, 3] - snapshot.problem.frames[columns, :3, 3]
        is_banked = (columns >= 0) & ((moves**2).sum(axis=1) < _CARRIED**2)
        # Nodes are gathered for rough strengths, so that a slow change needs no new ones.
        present = sources.strengths[self._indices] * is_banked
        rough, strengths = power_of_four(present), np.zeros(len(snapshot.world.names))
        strengths[columns[is_banked]] = (self._factors * rough)[is_banked]
        with _LOCK:
            key, lattices = (self._direct.response, strengths.tobytes()), snapshot.lattices
            assert snapshot.bank is not None
            lattices[key] = lattice = lattices.pop(key, None) or Lattice(
                snapshot.problem, snapshot.bank, self._worth, strengths
            )
            if len(lattices) > _MOST_LATTICES:
                del lattices[next(iter(lattices))]
        return _Match(lattice, columns, present / np.maximum(rough, 1e-300), is_banked)

    def _banked(
        self, match: _Match, poses: Floats, views: Sequence[View], others: Floats
    ) -> Shares:
        lattice, care, start = match.lattice, self._care(), time.monotonic()
        found = lattice.at(poses, views, others / match.scales.max(), care)
        self._snapshots.load.add(time.monotonic() - start)
        values = found.values[:, match.columns] * match.scales
        if (ranges := np.array([view.range for view in views])).min() < np.inf:
            offsets = self._direct.sources.poses[self._indices, :3, 3] - poses[:, None, :3, 3]
            values *= np.linalg.norm(offsets, axis=2) < ranges[:, None]
        keys: list[Key] = list(map(tuple, found.nearest.tolist()))  # type: ignore[arg-type]
        doubts = np.zeros(len(poses))
        for row in np.flatnonzero(values.any(axis=1)).tolist() if self._robots else ():
            arrivals = lattice.nodes.arrivals(keys[row])
            passed, bare = (
                self._scores(arrivals, poses[row], views[row], r) for r in (self._robots, None)
            )
            share, doubts[row] = passed_share(passed, bare)
            values[row] *= share
        banked = values.sum(axis=1)
        variance = found.variance * (banked / np.maximum(found.values.sum(axis=1), 1e-300)) ** 2
        variance += doubts * banked**2
        if self._robots:
            values += self._robots.scatter(poses, views)[:, self._indices]

        def spectra() -> Iterable[Floats]:
            if banked[0]:
                arrivals = lattice.nodes.gathered((*keys[0][:3], _SPECTRUM_EFFORT)).arrivals
                tally = np.zeros((2, len(ENERGIES)))
                scores = self._scores(arrivals, poses[0], views[0], self._robots)
                np.add.at(tally, (arrivals["is_line"], arrivals["row"]), scores)
                yield fluence_spectrum(tally * values.sum() / (tally.sum() or 1.0), self._worth)

        flags = Flag.UNCERTAIN if self._settings.is_live and care.coarseness else Flag.NONE
        return Shares(values, spectra=spectra, variance=variance, flags=flags)

    def _care(self) -> Care:
        """Where readings must keep their rate, a node that falls behind cuts corners."""
        settings = self._settings
        load = 0.0 if self._snapshots.waits else self._snapshots.load.share
        if load > _BUSY:
            return Care(_ANYHOW, 0, sum(load > limit for limit in _OVERLOADED))
        if settings.is_sketch:
            return Care(3 * settings.tolerance, 0, 2)
        # A robot's path needs far fewer nodes than a map, so it can afford the finest.
        return (
            Care(settings.tolerance, 1, 0) if settings.is_live else Care(settings.tolerance, 2, 1)
        )

    @staticmethod
    def _scores(arrivals: Arrivals, pose: Floats, view: View, robots: RobotSolids | None) -> Floats:
        """Return what a detector at a pose gets of each arriving photon."""
        scores = arrivals["score"]
        if view.sensitivity and len(arrivals):
            scores = scores * view.sensitivity(arrivals["towards"] @ pose[:3, :3])
        return scores * robots.transmissions(pose[:3, 3], arrivals) if robots else scores
