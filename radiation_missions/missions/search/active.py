"""Our search: go where the most is learnt for the time and the dose, until little can be missed."""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from radiation_core.readings import Readings
from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_layer.inference.detection_limit import APART, NOTICED, DetectionLimit
from radiation_layer.inference.forward_model import ForwardModel, Walls
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.posterior import Posterior
from radiation_layer.inference.source_report import report_sources
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.graph import OVER, OVER_CHARGE, SearchGraph, gaps_to
from radiation_missions.missions.search.mission import Answer, Point, nearest
from radiation_missions.missions.search.settings import SearchSettings

_LEAST_STRIDE, _STRIDE = 1.2, 3.0  # m driven between two decisions
_SHORTEST = 0.9  # m, of a stride that is cut short
_CUTTING = 1.2  # times the cost of the way that it cuts short
_SURPRISE = 2.0  # times the forecast. Such a reading ends a stride, since a source may lie ahead.
_DEAR = 0.2  # of the `dear_rate`, under which no reading is a surprise
_VISIT = 4  # readings that a place is expected to give
_ONE_SOURCE = 0.5  # m. Nearer than this, two sources are not told apart.
_NEIGHBOURLY = 8.0  # How much more a m² beside a source matters, since sources lie in groups
_GLARE = 0.3  # Beside a found source, another is sought down to this share of its rate there.
_SOURCE_WORTH = 10.0  # The gain of halving a position's variance
_PAIR_WORTH = 150.0  # The gain of ruling out that a source is two
_PAIR_VISITS = 10  # readings about a place, after which half that gain is believed
_LEAST_GAIN = 0.1  # for each metre driven. For less, the search is over.
_RIVALS = 0.02  # The search goes on while other solutions have this probability.
_PATIENCE = 100  # decisions, after which the least gain has doubled. So every search ends.
_UNKNOWN = 50.0  # A spot is unknown while a source so many times the one sought could hide there.
# A source is reported if a reading was within so many m of it, or was so much its own.
_APPROACHED, _DOMINANT = 1.8, 0.8
_FAINT, _UNSEEN = 0.2, 1000.0  # times the weakest that is sought: a false source, and no limit
_OPAQUE = 2.0  # Walls of unknown build are taken to hide a source so well, as an exponent.


class ActiveSearch:
    """A `Strategy`. It weighs every place by a linear forecast of what readings there would add."""

    def __init__(self, area: Area, posterior: Posterior, settings: SearchSettings) -> None:
        self.posterior, self.graph, self._settings = posterior, SearchGraph(area), settings
        self._area, self._hiding = area, ForwardModel(Walls(area.grid, area.walls))
        self._goal: Point | None = None
        self._new, self._height = Readings(), 0.0
        self._limit: DetectionLimit | None = None
        self._decisions = 0
        self._seen = np.empty((len(self.graph.spots), 0))
        self._ahead: Floats | None = None
        self._candidates = np.flatnonzero(
            (np.rint((self.graph.stops - self.graph.stops[0]) / self.graph.spacing).sum(1) % 2) == 0
        )

    def add(self, measurement: Measurement) -> None:
        self._new.append(measurement)
        self._height = measurement.z

    def next_goal(self, x: float, y: float, is_there: bool) -> Point | None:
        if self._goal is not None and not (self._new and (is_there or self._is_surprised())):
            return self._goal
        limit, stops = self._update(), self.graph.stops
        places = np.column_stack([stops, np.full(len(stops), self._height)])
        fields = [
            self.posterior.field(places, solution)[0] for solution in self.posterior.solutions
        ]
        charges = 1 + self.posterior.shares @ np.array(fields) / self._settings.dear_rate
        charges /= (least := charges.min())  # In a room that is hot all over, no way is dear.
        here, sources = nearest(stops, x, y), self.posterior.solutions[0].sources[:, :2]
        costs, before = self.graph.ways(here, charges, sources)
        charges[gaps_to(stops, stops, sources) < OVER] *= OVER_CHARGE
        some = self._candidates
        gains = self._gains(limit, places[some], np.array(fields)[:, some])
        # Where the forecast is wrong, as at the edge of a shadow, visits must not go on for ever.
        visits = KDTree(self.posterior.likelihood.data.places[:, :2]).query_ball_point(
            stops[some], _LEAST_STRIDE, return_length=True
        )
        gains *= 0.5 ** (visits / _VISIT)
        lifted = self._pairs.doubts_lifted(places[some], _VISIT)
        gains += _PAIR_WORTH * lifted * 0.5 ** (visits / _PAIR_VISITS)
        worth = gains / (costs[some] + _STRIDE * charges[some])
        distances = np.hypot(*(stops[some] - (x, y)).T)
        worth[distances < min(_LEAST_STRIDE, 0.7 * distances.max())] = 0
        self._decisions += 1
        if worth.max() < _LEAST_GAIN * (1 + (self._decisions / _PATIENCE) ** 3):
            return None
        way = [int(some[worth.argmax()])]
        while way[-1] != here:
            way.append(before[way[-1]])
        self._goal = self._stride((x, y), stops[way[::-1]], least * costs[way[::-1]])
        return self._goal

    def _is_surprised(self) -> bool:
        """Tell whether the latest reading is dear, and far over what was forecast."""
        shown, forecast = self._new.values[-1], self.posterior.field(self._new.points[-1:])[0][0]
        return bool(shown > max(_SURPRISE * forecast, _DEAR * self._settings.dear_rate))

    def _stride(self, here: Point, way: Floats, costs: Floats) -> Point:
        """Return the furthest point within a stride to which the straight line is as cheap.

        The robot drives straight to its goal, and would otherwise cut across a source.
        """
        driven = np.cumsum(np.r_[0, np.linalg.norm(np.diff(way, axis=0), axis=1)])
        sources = self.posterior.solutions[0].sources[:, :2]
        nearness = gaps_to(np.array([here]), np.array([here]), sources)[0] - 1e-9
        for last in range(np.searchsorted(driven, _STRIDE, "right") - 1 or len(way) - 1, 0, -1):
            line = np.linspace([*here, self._height], [*way[last], self._height], 24)
            charge = 1 + self.posterior.field(line)[0].mean() / self._settings.dear_rate
            is_cheap = charge * math.dist(here, way[last]) < _CUTTING * costs[last]
            is_cheap &= gaps_to(line[:1, :2], line[-1:, :2], sources)[0] >= min(OVER, nearness)
            if driven[last - 1] < _SHORTEST or (is_cheap and not self._leaves(line)):
                return tuple(way[last].tolist())
        return tuple(way[-1].tolist())

    def _leaves(self, line: Floats) -> bool:
        grid, points = self._area.grid, line[:, :2]
        is_out = self._area.fence[grid.cell_of(points[grid.contains(points)])]
        return bool(is_out.any() and not is_out[0])

    def belief(self) -> Floats:
        posterior, clouds = self.posterior, [np.empty((0, 2))]
        for solution, share in zip(
            posterior.solutions, posterior.shares if posterior.solutions else (), strict=True
        ):
            if count := round(20 * share):
                samples = posterior.likelihood.sample(solution, count, np.random.default_rng(0))
                clouds.append(samples[:, 2:].reshape(-1, 4)[:, :2])
        return np.vstack(clouds)

    def weakest(self) -> Floats:
        """Return the weakest source that would have shown, at each of the graph's spots."""
        return self._limit.weakest() if self._limit else np.full(len(self.graph.spots), np.inf)

    def answer(self) -> Answer:
        limits, sought = self._update().weakest(), self._settings.weakest
        posterior, places = self.posterior, self.posterior.likelihood.data.places
        found, best = report_sources(posterior), posterior.solutions[0]
        is_sure = cdist(best.sources[:, :3], places).min(axis=1) < _APPROACHED
        is_sure |= posterior.prominences(best) > _DOMINANT
        strengths = np.exp(best.sources[:, 3])
        gaps = cdist(best.sources[:, :2], best.sources[:, :2])
        np.fill_diagonal(gaps, np.inf)
        is_sure &= strengths > np.maximum(_FAINT * sought, _GLARE * _glare(strengths, gaps))
        unsure = [tuple(source) for source in best.sources[~is_sure, :2].tolist()]
        sources = [each for each in found.sources if (each.x, each.y) not in unsure]
        doubts = [
            f"a part of the field is as if from {each.strength:.3g} cps at 1 m near ({each.x:.1f}, "
            f"{each.y:.1f}). That is too faint or too far off to be told from scatter"
            for each in found.sources
            if each not in sources
        ]
        if 0 < (unseen := np.count_nonzero(limits > _UNSEEN * sought)) < len(limits):
            size, limits = unseen * self.graph.spacing**2, limits[limits <= _UNSEEN * sought]
            doubts.append(f"{size:.3g} m² of the area are hidden, and could hold any source")
        return Answer(sources, float(limits.max()), (*doubts, *found.doubts), found.background)

    def _update(self) -> DetectionLimit:
        posterior = self.posterior
        posterior.readings.add(self._new)
        posterior.update()
        self._new, places = Readings(), posterior.likelihood.data.places
        known = (
            self._seen.shape[1] if len(places) == posterior.readings.size else 0
        )  # unless pooled
        new = self._hiding(self._spots(), places[known:], _OPAQUE)
        self._seen = np.hstack([self._seen[:, :known], new])
        self._limit = DetectionLimit(posterior, self._spots(), self._seen)
        self._pairs = PairTest(posterior)
        if self._limit.try_likeliest() or self._pairs.try_likeliest():
            posterior.update()
            self._limit, self._pairs = (
                DetectionLimit(posterior, self._spots(), self._seen),
                PairTest(posterior),
            )
        return self._limit

    def _spots(self) -> Floats:
        spots = self.graph.spots
        return np.column_stack([spots, np.full(len(spots), self.posterior.likelihood.height)])

    def _gains(self, limit: DetectionLimit, places: Floats, fields: Floats) -> Floats:
        """Return what a visit to each place is worth.

        A gain of 1 is a m² in which the strongest source that could hide becomes e times weaker.
        """
        posterior, settings = self.posterior, self._settings
        best, dead_time = posterior.solutions[0], posterior.likelihood.dead_time
        if self._ahead is None:
            self._ahead = self._hiding(self._spots(), places, _OPAQUE).astype("f4")
        rates, slopes = posterior.field(places)
        shown = np.maximum(dead_time.observed(rates), 1e-30)
        relative = posterior.noise**2 + posterior.shadow_errors(places) ** 2
        noise = (shown / posterior.readings.exposure + relative * shown**2) / _VISIT
        weights = dead_time.slope(rates) ** 2 / noise
        spread = slopes @ limit.covariance
        weights /= 1 + weights * np.einsum("cp,cp->c", spread, slopes)

        gap = limit.gaps.min(axis=1, initial=np.inf)
        glare = _glare(np.exp(best.sources[:, 3]), limit.gaps)
        glare = np.maximum(glare, np.exp(best.parameters[0]))
        needed = (NOTICED / np.maximum(settings.weakest, _GLARE * glare)) ** 2
        known = np.maximum(limit.information, needed / _UNKNOWN**2)
        left = np.flatnonzero((known < needed) & (gap > _ONE_SOURCE))
        news = self._ahead[left] - (limit.absorbed[left].astype("f4") @ slopes.T.astype("f4"))
        news *= news
        news *= weights.astype("f4")
        news /= known[left, None].astype("f4")
        np.minimum(news, (needed / known - 1)[left, None].astype("f4"), out=news)
        worth = np.where(gap < APART, _NEIGHBOURLY, 1) * self.graph.spacing**2 / 2
        gains = worth[left].astype("f4") @ np.log1p(news)

        for first in range(2, len(best.parameters), 4):
            variance = limit.covariance.diagonal()[first : first + 2].sum()
            if variance > settings.precision**2:
                shrunk = (spread[:, first : first + 2] ** 2).sum(axis=1) * weights
                gains = gains + 2 * _SOURCE_WORTH * shrunk / variance
        if posterior.shares[0] < 1 - _RIVALS:
            mean = posterior.shares @ dead_time.observed(fields)
            dissent = posterior.shares @ (dead_time.observed(fields) - mean) ** 2 / noise
            gains = gains + _SOURCE_WORTH * np.minimum(dissent, 1)
        return gains


def _glare(strengths: Floats, gaps: Floats) -> Floats:
    """Return the most that any one source gives about places, which are `gaps` (n, sources) off."""
    return np.asarray((strengths / (1 + gaps**2)).max(axis=1, initial=0))
