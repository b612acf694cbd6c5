"""A posterior of any number of sources, as particles that persist from update to update."""

import math

import numpy as np
from scipy.special import softmax

from radiation_core.transforms import Floats
from radiation_layer.inference import moves
from radiation_layer.inference.adjustments import adjust
from radiation_layer.inference.belief import (
    SOURCE_WIDTH,
    WENT,
    Belief,
    Swarm,
    add_field,
    rates_at_bins,
)
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import Views
from radiation_layer.inference.steps import Work, seed_steps

PARTICLES = 32
MOST_SOURCES = 128

_STEPS = 10, 40  # The least and the most in a round
_RAY_BUDGET = 160_000  # m of rays for each particle in a round, which sets the steps between those
_SURPRISED = 8.0  # A cost that rises by this much, beyond one for each new bin, calls for more.
_BINS_A_ROUND = 6  # new ones
_MOST_ROUNDS = 64
_MANY, _ANNEALING = 15, 32  # So many new bins call for annealing, in at least so many rounds.
_MORE_ROUNDS = 4
_COLDEST = 0.03  # The power of the likelihood with which annealing starts
_MOVED = 0.03  # m. A bin keeps its depths until it has moved this far.


class Particles:
    """Resample-move, after Gilks and Berzuini (2001): new readings weigh, and Markov steps renew.

    The work of an update goes with the number of new bins. If most are new, as when a survey is
    loaded, the likelihood is annealed.

    Attributes:
        rates: Each particle's rate at each bin, as of the last update.
    """

    def __init__(self, seed: int = 0) -> None:
        self.rates = np.empty((PARTICLES, 0))
        self._rng = np.random.default_rng(seed)
        self._swarm: Swarm | None = None
        self._forward = ForwardModel()
        self._traced = np.empty((0, 3))  # the place to which each bin's depths were found

    @property
    def swarm(self) -> Swarm:
        assert self._swarm is not None, "call update() first"
        return self._swarm

    def update(self, data: Counts, views: Views, forward: ForwardModel, belief: Belief) -> None:
        """Follow the bins, the shielding and the prior as they now are."""
        seed_steps(int(self._rng.integers(2**31)))
        is_first = self._swarm is None
        if is_first:
            shared = belief.means + belief.spreads * self._rng.normal(size=(PARTICLES, 4)) / 2
            sources, depths = np.zeros((PARTICLES, 0, SOURCE_WIDTH)), np.zeros((PARTICLES, 0, 0))
            numbers, costs = np.zeros(PARTICLES, np.int64), np.zeros(PARTICLES)
            self._swarm = Swarm(numbers, sources, shared, depths.astype(np.float32), costs)
        new = max(len(data.counts) - len(self._traced), 0)
        self._trace(data.places, forward)
        before = self.swarm.costs.copy()
        rates_at_bins(self.swarm, data, views)
        is_surprised = is_first or np.median(self.swarm.costs - before) > _SURPRISED + new
        rounds = min(max(new // _BINS_A_ROUND, _MORE_ROUNDS if is_surprised else 1), _MOST_ROUNDS)
        side = math.sqrt(np.diff(belief.box)[::2].prod())
        steps = int(np.clip(_RAY_BUDGET / side / len(data.counts), *_STEPS))
        powers = np.ones(rounds)
        if new > max(len(data.counts) / 2, _MANY):
            powers = np.geomspace(_COLDEST, 1 / _COLDEST, max(rounds, _ANNEALING)).clip(max=1)
        weighed = powers[0] * before
        for power in powers.tolist():
            self._resample(power * self.swarm.costs - weighed, power)
            self._make_room()
            parts, self.rates = rates_at_bins(self.swarm, data, views)
            wants, epoch = self._wants(data), float(views.epochs.max())
            # Once a background explains the readings, a source can hardly take its place.
            prior = belief._replace(spreads=belief.spreads * (0.2 if power < 1 else 1, 1, 1, 1))
            work = Work(self.swarm, prior, data, views, parts, self.rates, wants, power, epoch)
            for _ in range(steps):
                proposals = moves.propose(work)
                if len(proposals.sources):
                    moves.decide(work, proposals, forward.depths(proposals.sources, data.places))
                adjust(work)
            weighed = power * self.swarm.costs

    def moments(self, points: Floats, blur: float = 0.0) -> Floats:
        """Return the means (3, P) of today's rate at points (P, 3), of its root and of its square.

        Args:
            blur: It is added to each squared distance, in m².
        """
        sums, columns = np.zeros((3, len(points))), np.ascontiguousarray(points.T)
        for number, sources, shared in zip(*self.swarm[:3], strict=True):
            present = sources[:number][sources[:number, WENT] == math.inf]
            depths = self._forward.depths(present, points) if len(present) else sums[:0]
            add_field(sums, present, shared, depths, columns, blur)
        return sums / PARTICLES

    def _trace(self, places: Floats, forward: ForwardModel) -> None:
        """Find the depths to the bins that are new or have moved, or to all if the walls have."""
        swarm, kept = self.swarm, min(len(places), len(self._traced))
        depths = np.zeros((*swarm.depths.shape[:2], len(places)), np.float32)
        traced = np.full((len(places), 3), np.inf)
        if forward is self._forward:
            depths[..., :kept], traced[:kept] = swarm.depths[..., :kept], self._traced[:kept]
        stale = np.flatnonzero(np.abs(traced - places).max(axis=1) > _MOVED)
        particles, slots = np.nonzero(np.arange(depths.shape[1]) < swarm.numbers[:, None])
        if stale.size and slots.size:
            found = forward.depths(swarm.sources[particles, slots], places[stale])
            depths[particles[:, None], slots[:, None], stale] = found
        traced[stale] = places[stale]
        self._swarm, self._traced, self._forward = swarm._replace(depths=depths), traced, forward

    def _resample(self, surprises: Floats, power: float) -> None:
        """Replace those that foresaw the new readings worst, and those that are stuck."""
        costs = power * self.swarm.costs
        usual = np.quantile(costs, 0.25) + 6 + 2 * math.sqrt(self.swarm.numbers.mean())
        surprises = surprises + (costs - usual).clip(0)
        # So few particles must not all become one. The steps make up for what is left out.
        while ((weights := softmax(-surprises)) ** 2).sum() > 1.5 / PARTICLES:
            surprises *= 0.7
        marks = (np.arange(PARTICLES) + self._rng.random()) / PARTICLES
        chosen = np.searchsorted(np.cumsum(weights), marks).clip(max=PARTICLES - 1)
        self._swarm = Swarm(*(each[chosen] for each in self.swarm))

    def _make_room(self) -> None:
        swarm = self.swarm
        more = min(int(swarm.numbers.max()) + 4, MOST_SOURCES) - swarm.sources.shape[1]
        if more > 0:
            rows = (0, 0), (0, more), (0, 0)
            sources, depths = np.pad(swarm.sources, rows), np.pad(swarm.depths, rows)
            self._swarm = swarm._replace(sources=sources, depths=depths)

    def _wants(self, data: Counts) -> Floats:
        """Weigh each bin by how far it is above the particles."""
        means = self.rates * data.exposures
        excess = (data.counts - means) / np.sqrt(1 + means + means**2 / data.shapes)
        wants = (excess.clip(0, 10) ** 2).mean(axis=0) + 0.02
        return wants / wants.sum()
