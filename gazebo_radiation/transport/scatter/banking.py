"""Following a world's photons once, to fill a bank of their collisions."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.transport.scatter.bank_tally import (
    SITE,
    Histories,
    Sites,
    Windows,
    collect,
    escapes,
)
from gazebo_radiation.transport.scatter.clusters import clustered
from gazebo_radiation.transport.scatter.emitters import Emitters, draw_lines
from gazebo_radiation.transport.scatter.gather import Bank
from gazebo_radiation.transport.scatter.walk import Births, Matter
from radiation_core.transforms import Floats

_MOST_CELLS, _LEAST_SIDE = 60_000, 0.4  # of the grid of weight windows, and in m
_LEARNING, _KEEPING = (0.02, 0.04, 0.08), (0.2, 0.3, 0.36)  # each round's share of the stops
_BATCH = 120_000  # stops
_FLATNESS = 0.8  # 1 would give every surface as many collisions, and 0 is an analogue run
_DEEPER = 30.0  # times lower, the windows reach with each round


class Problem(NamedTuple):
    """All that a bank depends on.

    Attributes:
        frames: The pose of each source.
        strengths: Rough ones, which only decide where the effort goes.
        region: The lowest and the highest corner of the box in which values are wanted.
        stops: About how often photons are to be moved on, in all.
        digest: That of all the rest, and of the code that solves it.
    """

    tracer: Tracer
    matter: Matter
    emitters: Emitters
    frames: Floats
    strengths: Floats
    region: Floats
    stops: int
    seed: int
    digest: str


class _Round(NamedTuple):
    sites: list[Sites]
    tracks: Floats
    histories: int
    stops: int


def fill_bank(problem: Problem, on_progress: Callable[[float], object]) -> Bank:
    """Run rounds, each with the windows that those before it have taught.

    `on_progress` gets the share of the work that was done since its last call.
    """
    run = _Run(problem, on_progress)
    last = run.round(0, 2048, 0.0)
    kept: list[Sites] = []
    tracks, histories = last.tracks, 0
    for number, share in enumerate(_LEARNING + _KEEPING, 1):
        run.learn(tracks, min(number, len(_LEARNING) + 1))
        run.stops_each = last.stops / last.histories
        count = max(round(share * problem.stops / run.stops_each), 256)
        last = run.round(number, count, share)
        tracks = tracks + last.tracks
        if number > len(_LEARNING):
            kept, histories = kept + last.sites, histories + last.histories
    sites = np.concatenate([np.empty(0, SITE), *kept])
    del kept, last
    sites["weight"] /= histories
    return Bank(*clustered(sites), run.windows.corner)


class _Run:
    def __init__(self, problem: Problem, on_progress: Callable[[float], object]) -> None:
        self._problem, self._on_progress, self.stops_each = problem, on_progress, 30.0
        emitters, size = problem.emitters, np.ptp(problem.region, axis=0)
        side = _LEAST_SIDE
        while np.prod(np.ceil(size / side)) > _MOST_CELLS:
            side *= 1.1
        shape = np.maximum(np.ceil(size / side), 1).astype(int)
        horizon = float(np.linalg.norm(size)) / 2 + 10
        self.windows = Windows(problem.region[0].copy(), side, np.full(shape, 1e300), horizon)
        self._open = self._open_shares()

        rng, tries = np.random.default_rng(0), 16
        lines = np.repeat(np.arange(len(emitters.owner)), tries)
        found = escapes(
            problem.tracer, problem.matter, self._births(lines, np.ones(len(lines)), rng)
        )
        self._escape = found.reshape(-1, tries).mean(axis=1)
        # Some photons go evenly to the sources, since a weak one rules its own corner.
        own = emitters.share * self._escape * np.sqrt(emitters.energy)
        escaping = problem.strengths[emitters.owner] * own
        even = own / np.bincount(emitters.owner, own)[emitters.owner] / len(problem.strengths)
        self._chances = 0.7 * escaping / escaping.sum() + 0.3 * even
        self._whole = float(escaping.sum())

    def _open_shares(self) -> Floats:
        """Return about how much of each cell is not solid."""
        windows, problem = self.windows, self._problem
        cells = np.moveaxis(np.indices(windows.levels.shape), 0, -1)[..., None, :]
        within = np.array(list(itertools.product((0.26, 0.76), repeat=3)))
        solids = problem.tracer.solid_at(
            (windows.corner + (cells + within) * windows.side).reshape(-1, 3)
        )
        return np.maximum((solids < 0).reshape(*cells.shape[:3], -1).mean(axis=-1), 1 / 8)

    def learn(self, tracks: Floats, reach: int) -> None:
        """Lower the windows where the fluence is under that which most photons fly through."""
        fluence, levels = tracks / self._open, np.ones(tracks.shape)
        if tracks.any():
            usual = math.exp(np.average(np.log(fluence[tracks > 0]), weights=tracks[tracks > 0]))
            levels = np.clip(3 * fluence / usual, _DEEPER**-reach, 1) ** _FLATNESS
        self.windows = self.windows._replace(levels=self._whole * levels)

    def _births(self, lines: np.ndarray, strengths: Floats, rng: np.random.Generator) -> Births:
        emitters, problem = self._problem.emitters, self._problem
        places, ignored = emitters.birthplaces(
            emitters.owner[lines], problem.frames, problem.tracer, rng
        )
        return Births(places, emitters.energy[lines], strengths, ignored)

    def round(self, number: int, count: int, share: float) -> _Round:
        """Follow `count` histories, in batches whose sizes and seeds no thread count changes."""
        problem, emitters = self._problem, self._problem.emitters

        def batch(part: slice) -> tuple[Sites, Floats, int]:
            rng = np.random.default_rng([problem.seed, number, part.start])
            lines = draw_lines(self._chances, part.stop - part.start, rng)
            owners, weights = emitters.owner[lines], emitters.share[lines] / self._chances[lines]
            strengths = problem.strengths[owners] * weights * np.sqrt(emitters.energy[lines])
            births, more = (
                self._births(lines, strengths, rng),
                (owners, weights, self._escape[lines]),
            )
            seed = int(rng.integers(2**63))
            sites, tracks, stops = collect(
                problem.tracer, problem.matter, self.windows, births, Histories(*more), seed
            )
            self._on_progress(share * len(lines) / count)
            return sites, tracks.astype(np.float32), stops

        batches = 2 * math.ceil(count * self.stops_each / (2 * _BATCH))
        sites, tracks, stops = zip(
            *map_chunks(batch, count, math.ceil(count / batches)), strict=True
        )
        return _Round(list(sites), np.sum(tracks, axis=0, dtype=np.float64), count, sum(stops))
