"""Our search: go where the most is learnt for the time and the dose, until little can be hiding."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from radiation_core.errors import InputError, Place
from radiation_core.reading import Flag
from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_layer.inference.detection_limit import APART, NOTICED, DetectionLimit, responses
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.pooling import Exposures
from radiation_layer.inference.posterior import Model, Posterior
from radiation_layer.inference.source_report import findings
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.graph import SearchGraph
from radiation_missions.missions.search.mission import Answer, Point, nearest

_LEAST_STRIDE, _STRIDE = 1.2, 3.0  # m driven between two decisions
_SHORTEST = 0.9  # m, of a stride that is cut short
_CUTTING = 1.2  # times the cost of the way that it cuts short
_OVER, _OVER_CHARGE = 0.8, 4.0  # m from a source, within which a metre costs so much more
_VISIT = 4  # readings that a place is expected to give
_ONE_SOURCE = 0.5  # m. Nearer than this, two sources are not told apart.
_NEIGHBOURLY = 8.0  # How much more a m² beside a source matters, since sources lie in groups
_GLARE = 0.3  # Beside a found source, another is sought down to this share of its rate there.
_SOURCE_WORTH = 10.0  # The gain of halving a position's variance
_PAIR_WORTH = 150.0  # The gain of ruling out that a source is two
_PAIR_VISITS = 16  # readings about a place, after which half that gain is believed
_LEAST_GAIN = 0.1  # for each metre driven. For less, the search is over.
_RIVALS = 0.02  # The search goes on while other solutions have this probability.
_PATIENCE = 100  # decisions, after which the least gain has doubled. So every search ends.
_STRONGEST = 30.0  # times the weakest source that is sought


@dataclass(frozen=True)
class Aims:
    """When to stop, and what dose is worth. Rates are in the readings' unit.

    Attributes:
        weakest: Sources down to this rate at 1 m are to be ruled out.
        precision: The standard deviation to which each source is to be placed, in m.
        dear_rate: The rate at which a second costs twice what it does on clean ground.
    """

    weakest: float = 1000.0
    precision: float = 0.05
    dear_rate: float = 10_000.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < np.inf:
                raise InputError(Place(f"parameter {name}"), f"{value} is not a number above zero")


class ActiveSearch:
    """A `Strategy`. It weighs every place by a linear forecast of what readings there would add."""

    def __init__(self, area: Area, model: Model, aims: Aims, seed: int = 0) -> None:
        self.locator = Posterior(model, seed)
        self.lattice = SearchGraph(area)
        self._aims = aims
        self._goal: Point | None = None
        self._exposures, self._exposure, self._height = Exposures(1.0), 1.0, 0.0
        self._hiding: DetectionLimit | None = None
        self._fitted = self._decisions = 0
        self._seen = np.empty((len(self.lattice.spots), 0))
        self._ahead: Floats | None = None
        self._candidates = np.flatnonzero(
            (
                np.rint((self.lattice.stops - self.lattice.stops[0]) / self.lattice.spacing).sum(1)
                % 2
            )
            == 0
        )

    def add(self, measurement: Measurement) -> None:
        reading = measurement.reading
        self._exposure = self._exposures.of(measurement)
        self._height, is_saturated = measurement.z, bool(reading.flags & Flag.SATURATED)
        place = measurement.x, measurement.y, measurement.z
        self.locator.add(place, reading.value * self._exposure, self._exposure, is_saturated)

    def next_goal(self, x: float, y: float, is_there: bool) -> Point | None:
        if self._goal is not None and not (is_there and len(self.locator) > self._fitted):
            return self._goal
        hiding, stops = self._update(), self.lattice.stops
        places = np.column_stack([stops, np.full(len(stops), self._height)])
        fields = [self.locator.field(places, solution)[0] for solution in self.locator.solutions]
        charges = 1 + self.locator.shares @ np.array(fields) / self._aims.dear_rate
        # The lattice is too coarse for the peak over a source, where little is learnt besides.
        is_over = (cdist(stops, self.locator.solutions[0].sources[:, :2]) < _OVER).any(axis=1)
        charges[is_over] *= _OVER_CHARGE
        here = nearest(stops, x, y)
        costs, before = self.lattice.ways(here, charges)
        some = self._candidates
        gains = self._gains(hiding, places[some], np.array(fields)[:, some])
        # Where the forecast is wrong, as at the edge of a shadow, visits must not go on for ever.
        visits = KDTree(self.locator.likelihood.data.places[:, :2]).query_ball_point(
            stops[some], _LEAST_STRIDE, return_length=True
        )
        gains *= 0.5 ** (visits / _VISIT)
        lifted = self._pairs.doubts_lifted(places[some], _VISIT)
        gains += _PAIR_WORTH * lifted * 0.5 ** (visits / _PAIR_VISITS)
        worth = gains / (costs[some] + _STRIDE * charges[some])
        worth[np.hypot(*(stops[some] - (x, y)).T) < _LEAST_STRIDE] = 0
        self._decisions += 1
        if worth.max() < _LEAST_GAIN * (1 + (self._decisions / _PATIENCE) ** 3):
            return None
        way = [int(some[worth.argmax()])]
        while way[-1] != here:
            way.append(before[way[-1]])
        self._goal = self._stride((x, y), stops[way[::-1]], costs[way[::-1]])
        return self._goal

    def _stride(self, here: Point, way: Floats, costs: Floats) -> Point:
        """Return the furthest point within a stride to which the straight line is as cheap.

        The robot drives straight to its goal, and would otherwise cut across a source.
        """
        driven = np.cumsum(np.r_[0, np.linalg.norm(np.diff(way, axis=0), axis=1)])
        for last in range(np.searchsorted(driven, _STRIDE, "right") - 1 or len(way) - 1, 0, -1):
            line = np.linspace([*here, self._height], [*way[last], self._height], 24)
            charge = 1 + self.locator.field(line)[0].mean() / self._aims.dear_rate
            if (
                driven[last - 1] < _SHORTEST
                or charge * math.dist(here, way[last]) < _CUTTING * costs[last]
            ):
                return tuple(way[last].tolist())
        return tuple(way[-1].tolist())

    def belief(self) -> Floats:
        locator, clouds = self.locator, [np.empty((0, 2))]
        for solution, share in zip(
            locator.solutions, locator.shares if locator.solutions else (), strict=True
        ):
            if count := round(20 * share):
                samples = locator.likelihood.sample(solution, count, np.random.default_rng(0))
                clouds.append(samples[:, 2:].reshape(-1, 4)[:, :2])
        return np.vstack(clouds)

    def weakest(self) -> Floats:
        """Return the weakest source that would have shown, at each of the lattice's spots."""
        return self._hiding.weakest() if self._hiding else np.full(len(self.lattice.spots), np.inf)

    def answer(self) -> Answer:
        hiding = float(self._update().weakest().max())
        found = findings(self.locator)
        return Answer(found.sources, hiding, tuple(found.doubts), found.background)

    def _update(self) -> DetectionLimit:
        locator = self.locator
        locator.update()
        self._fitted, places = len(locator), locator.likelihood.data.places
        known = self._seen.shape[1] if len(places) == len(locator) else 0  # unless they are pooled
        new = responses(locator.model.transmission, self._spots(), places[known:])
        self._seen = np.hstack([self._seen[:, :known], new])
        self._hiding = DetectionLimit(locator, self._spots(), self._seen)
        self._pairs = PairTest(locator)
        if self._hiding.try_likeliest() or self._pairs.try_likeliest():
            locator.update()
            self._hiding, self._pairs = (
                DetectionLimit(locator, self._spots(), self._seen),
                PairTest(locator),
            )
        return self._hiding

    def _spots(self) -> Floats:
        spots = self.lattice.spots
        return np.column_stack([spots, np.full(len(spots), self.locator.likelihood.height)])

    def _gains(self, hiding: DetectionLimit, places: Floats, fields: Floats) -> Floats:
        """Return what a visit to each place is worth.

        A gain of 1 is a m² in which the strongest source that could hide becomes e times weaker.
        """
        locator, aims = self.locator, self._aims
        best, dead_time = locator.solutions[0], locator.model.dead_time
        if self._ahead is None:
            self._ahead = responses(locator.model.transmission, self._spots(), places).astype("f4")
        rates, slopes = locator.field(places)
        shown = np.maximum(dead_time.observed(rates), 1e-30)
        noise = (shown / self._exposure + (locator.scatter * shown) ** 2) / _VISIT
        weights = dead_time.slope(rates) ** 2 / noise
        spread = slopes @ hiding.covariance
        weights /= 1 + weights * np.einsum("cp,cp->c", spread, slopes)

        gap = hiding.gaps.min(axis=1, initial=np.inf)
        glare = (np.exp(best.sources[:, 3]) / (1 + hiding.gaps**2)).max(axis=1, initial=0)
        needed = (NOTICED / np.maximum(aims.weakest, _GLARE * glare)) ** 2
        known = np.maximum(hiding.information, needed / _STRONGEST**2)
        left = np.flatnonzero((known < needed) & (gap > _ONE_SOURCE))
        news = self._ahead[left] - (hiding.absorbed[left].astype("f4") @ slopes.T.astype("f4"))
        news *= news
        news *= weights.astype("f4")
        news /= known[left, None].astype("f4")
        np.minimum(news, (needed / known - 1)[left, None].astype("f4"), out=news)
        worth = np.where(gap < APART, _NEIGHBOURLY, 1) * self.lattice.spacing**2 / 2
        gains = worth[left].astype("f4") @ np.log1p(news)

        for first in range(2, len(best.parameters), 4):
            variance = hiding.covariance.diagonal()[first : first + 2].sum()
            if variance > aims.precision**2:
                shrunk = (spread[:, first : first + 2] ** 2).sum(axis=1) * weights
                gains = gains + 2 * _SOURCE_WORTH * shrunk / variance
        if locator.shares[0] < 1 - _RIVALS:
            mean = locator.shares @ dead_time.observed(fields)
            dissent = locator.shares @ (dead_time.observed(fields) - mean) ** 2 / noise
            gains = gains + _SOURCE_WORTH * np.minimum(dissent, 1)
        return gains
