"""The scattered part of a field, by Monte Carlo transport of photons to each point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazebo_radiation.description.records import ImportedField, Source, View
from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.physics.interactions import ENERGIES, TOTAL
from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.physics.spreading import spreading
from gazebo_radiation.transport.components import Shares
from gazebo_radiation.transport.scatter.emitters import Emitters, draw_lines
from gazebo_radiation.transport.scatter.fallback import with_fallback
from gazebo_radiation.transport.scatter.next_event import fluence_spectrum, worth_table
from gazebo_radiation.transport.scatter.point_tally import CELLS, Target, follow
from gazebo_radiation.transport.scatter.walk import Births, Matter
from gazebo_radiation.transport.straight import StraightRays
from radiation_core.detector.sensitivity import mean_sensitivity
from radiation_core.transforms import Floats

_PILOT = 2048  # histories, which only set the first weight windows
_FEWEST, _FEWEST_IN_SHADOW = 8192, 400_000  # histories
_BATCHES, _BATCH_SIZES = 8, (2048, 16384)
_MOST_STOPS = 60_000_000  # for one point, which is about half a minute of one core
_SPLIT_AT = 2.0  # times the mean score of a history
_LEAST_VISITS = 8  # to a cell, before its importance is believed


class _Sums(NamedTuple):
    """Sums over histories. `sources` and `solids` divide their scores, the air's last."""

    histories: int
    stops: int
    squares: float
    sources: Floats
    solids: Floats
    cells: Floats
    energies: Floats

    @property
    def mean(self) -> float:
        return float(self.sources.sum()) / self.histories

    @property
    def variance(self) -> float:
        """That of the mean."""
        return max(self.squares / self.histories - self.mean**2, 0.0) / self.histories


def _added(parts: Sequence[_Sums]) -> _Sums:
    return _Sums(*(sum(column[1:], column[0]) for column in zip(*parts, strict=True)))


class PointScatter:
    """Photons that collide on their way, from every source whose energies are known."""

    rays = 10**6

    def __init__(self, direct: StraightRays, settings: MonteCarlo) -> None:
        self._direct, self._settings = direct, settings
        self._sources, self._shielding = direct.sources, direct.shielding
        self._indices = np.array(list(direct.photons))
        own = [self._sources.parts[index] for index in direct.photons]
        self.owners: Sequence[Source | ImportedField] = own
        lines, factors = zip(*direct.photons.values(), strict=True)
        self._matter, self._worth = Matter.of(direct.shielding.media), worth_table(direct.response)
        self._emitters = Emitters.of(own, lines)
        self._owner, self._energy = self._emitters.owner, self._emitters.energy
        self._full_rate = np.array(factors)[self._owner] * self._emitters.share

    @property
    def _rate(self) -> Floats:
        """Each line's fluence rate at 1 m."""
        return self._full_rate * self._sources.strengths[self._indices[self._owner]]

    def shares(self, poses: Floats, views: Sequence[View], others: Floats) -> Shares:
        if not self._rate.any():
            return Shares(np.zeros((len(poses), len(self.owners))))
        guesses = self._direct.buildup(poses, views).sum(axis=1).tolist()
        sums = [
            self._converged(*each)
            for each in zip(poses, views, others.tolist(), guesses, strict=True)
        ]
        found = Shares(
            np.array([each.sources / each.histories for each in sums]),
            spectra=lambda: [fluence_spectrum(sums[0].energies / sums[0].histories, self._worth)],
            variance=np.array([each.variance for each in sums]),
            scatterers=np.array([each.solids / each.histories for each in sums]),
        )
        return with_fallback(found, self._direct, poses, views, others)

    def _converged(self, pose: Floats, view: View, direct: float, straight: float) -> _Sums:
        """Run rounds of histories, each with weight windows that those before it have taught."""
        point, tolerance = pose[:3, 3], self._settings.tolerance
        chances, unshielded, distance = self._chances(point)
        near = (point[0], point[1], point[2]), self._worth, 0.05 * max(distance, 0.1)
        target = Target(
            *near, 2 * distance + 10, math.inf, max(distance / 12, 0.4), np.zeros(CELLS)
        )
        pilot = self._round(0, _PILOT, pose, view, target, chances)
        rounds: list[_Sums] = []
        sums, cells, count = pilot, pilot.cells, _FEWEST
        while True:
            # A collimator's photons matter as much as if they had come from any side.
            scale = max(direct + max(sums.mean, straight), 1e-200)
            scale /= max(mean_sensitivity(view.sensitivity), 0.01) ** 0.5
            importance = np.divide(cells[2], cells[1], np.zeros(CELLS), where=cells[1] > 0)
            importance[cells[0] < _LEAST_VISITS] = 0
            target = target._replace(share=_SPLIT_AT * scale, importance=importance)
            rounds.append(self._round(len(rounds) + 1, count, pose, view, target, chances))
            sums, cells = _added(rounds), cells + rounds[-1].cells
            total = max(direct + sums.mean, 1e-200)
            # In a shadow, most of the dose may come by a way that few histories find.
            fewest = min(0.5 * _FEWEST * math.sqrt(unshielded / total), _FEWEST_IN_SHADOW)
            needed = max(
                sums.histories * 4 * (sums.variance / total) / total / tolerance**2, fewest
            )
            affordable = sums.histories * _MOST_STOPS / sums.stops
            if min(needed, 0.95 * affordable) <= sums.histories:
                return sums
            more = min(1.1 * needed, affordable, 4 * sums.histories) - sums.histories
            count = max(round(more), sums.histories // 4)

    def _chances(self, point: Floats) -> tuple[Floats, float, float]:
        """Return how often to emit each line, the unshielded value, and the sources' distance.

        Half of the photons go by what they give with no shield, and half by what gets through.
        """
        starts = self._sources.poses[self._indices, :3, 3]
        distances = np.linalg.norm(starts - point, axis=1)
        found = self._shielding.crossings(starts, np.tile(point, (len(starts), 1)), self._indices)
        paths = self._shielding.media.paths(found, distances)
        lengths = paths.sums(np.eye(len(self._matter.channels)))[self._owner]
        mu = [np.interp(self._energy, ENERGIES, each) for each in self._matter.channels[..., TOTAL]]
        depths = np.maximum(np.einsum("lm,ml->l", lengths, mu), 0)
        worth = np.interp(self._energy, ENERGIES, self._worth[0, :, 1])
        bare = self._rate * spreading(np.maximum(distances, 0.3))[self._owner] * worth + 1e-300
        passing = bare / bare.sum() * np.exp(depths.min() - depths) * (1 + depths) + 1e-300
        chances = (bare / bare.sum() + passing / passing.sum()) / 2
        return chances, float(bare.sum()), float(chances @ distances[self._owner])

    def _round(
        self, number: int, count: int, pose: Floats, view: View, target: Target, chances: Floats
    ) -> _Sums:
        """Follow `count` histories, in batches whose sizes and seeds no thread count changes."""
        own = view.sensitivity
        sensitivity = own and (lambda directions: own(directions @ pose[:3, :3]))

        def batch(part: slice) -> _Sums:
            rng = np.random.default_rng([self._settings.seed, number, part.start])
            size = part.stop - part.start
            lines = draw_lines(chances, size, rng)
            owners = self._owner[lines]
            places, ignored = self._emitters.birthplaces(
                owners, self._sources.poses[self._indices], self._shielding.tracer, rng
            )
            in_range = np.linalg.norm(places - pose[:3, 3], axis=1) < view.range
            strengths = in_range * self._rate[lines] / chances[lines]
            births = Births(places, self._energy[lines], strengths, ignored)
            tracer, seed = self._shielding.tracer, int(rng.integers(2**63))
            found = follow(tracer, self._matter, target, sensitivity, births, seed)
            scores, stops = found.histories, int(found.counts[1])
            sources = np.bincount(owners, scores, len(self.owners)).astype(np.float64)
            return _Sums(
                size,
                stops,
                float(np.sum(scores**2)),
                sources,
                found.solids,
                found.cells,
                found.energies,
            )

        batches = max(min(_BATCHES, count // _BATCH_SIZES[0]), 1)
        batches *= math.ceil(count / (batches * _BATCH_SIZES[1]))
        return _added(map_chunks(batch, count, math.ceil(count / batches)))
