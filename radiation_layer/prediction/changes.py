"""What was counted at each place, and a test of whether the field there is still the same."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from radiation_layer.survey.counting import Count

_SAME = 0.05  # m. Readings that are nearer together are of one place.
_BESIDE = 0.15  # m. An earlier visit that came so near is compared with.
_TURN = 0.15  # m. To turn a directional detector by its own width counts as moving this far.
_AWAY = 0.5  # m of driving, after which a place is of an earlier visit
_SETTLED = 2.0  # s, after which a place can be compared with itself
_SAME_FACTOR, _BESIDE_FACTOR = 1.5, 2.5  # Rates that differ by less are no change.
_EVIDENCE = 10.0  # the logarithm of the likelihood ratio at which a change is taken to be real
_CELL = 2 * _BESIDE


@dataclass(slots=True)
class Spot:
    """One detector's readings at one place.

    Attributes:
        number: From 1, in the order in which they were made.
        where: x, y, z and, for a directional detector, its scaled axis.
        driven: How far the detector had come when it first got there, in m.
    """

    number: int
    where: tuple[float, ...]
    detector: str
    driven: float
    epoch: int
    counts: float = 0.0
    exposure: float = 0.0
    seconds: float = 0.0


@dataclass(slots=True)
class _Run:
    """Readings in a row that lie to one side of what earlier ones allow: Page's (1954) test."""

    sign: int
    counts: float = 0.0
    allowed: float = 0.0
    readings: int = 0

    def add(self, counts: float, allowed: float) -> bool:
        """Return whether the run is now too unlikely, and if so end it."""
        self.counts, self.allowed = n, m = self.counts + counts, self.allowed + allowed
        self.readings += 1
        is_beyond = self.sign * (n - m) > 0 and m > 0
        is_proven = is_beyond and n * math.log((n or 1) / m) - n + m > _EVIDENCE
        # One empty reading, as from a driver that stalls, must not clear a hot place.
        is_proven &= self.sign > 0 or self.readings > 1
        if is_proven or not is_beyond:
            self.counts, self.allowed, self.readings = 0.0, 0.0, 0
        return is_proven


@dataclass(slots=True)
class _Track:
    place: tuple[float, ...]
    driven: float = 0.0
    rise: _Run = field(default_factory=lambda: _Run(1))
    fall: _Run = field(default_factory=lambda: _Run(-1))


class Spots:
    """Compares each detector with itself, where it has been before.

    Args:
        reach: How far about a change the older readings are dropped, in m. None notices none.

    Attributes:
        epoch: The number of changes so far. To find that another place has changed too, which
            was last read before the latest change, is no new one.
    """

    def __init__(self, reach: float | None) -> None:
        self.epoch = self._made = 0
        self._reach = reach
        self._cells: defaultdict[tuple[int, int], list[Spot]] = defaultdict(list)
        self._tracks: dict[str, _Track] = {}

    def add(self, count: Count, detector: str, seconds: float) -> tuple[Spot, bool]:
        """Set the count's epoch. Return its spot, and whether the field there has changed."""
        turn = _TURN * math.sqrt(count.sharpness)
        where = (*count.place, *(turn * part for part in count.axis)) if turn else count.place
        track = self._tracks.get(detector) or self._tracks.setdefault(detector, _Track(where))
        if (step := math.dist(track.place, where)) > _SAME:  # A pose that trembles goes nowhere.
            track.place, track.driven = where, track.driven + step
        near = [
            (distance, spot)
            for key in self._keys(where, _BESIDE)
            for spot in self._cells.get(key, ())
            if spot.detector == detector and (distance := math.dist(spot.where, where)) < _BESIDE
        ]
        distance, nearest = min(near, key=lambda pair: pair[0], default=(math.inf, None))
        own = nearest if distance < _SAME and not count.is_bound else None
        has_changed = not count.is_bound and self._test(count, track, own, [s for _, s in near])
        if has_changed or own is None:
            self._made += 1
            own = Spot(self._made, where, detector, track.driven, self.epoch)
            if not count.is_bound:
                self._cells[self._keys(where, 0.0)[0]].append(own)
        own.counts, own.exposure = own.counts + count.counts, own.exposure + count.exposure
        own.seconds += seconds
        own.epoch = count.epoch = self.epoch
        return own, has_changed

    def _test(self, count: Count, track: _Track, own: Spot | None, near: list[Spot]) -> bool:
        if own and own.seconds >= _SETTLED:
            before, factor = [own], _SAME_FACTOR
        else:
            before = [s for s in near if s.driven < track.driven - _AWAY or s.seconds >= _SETTLED]
            factor = _BESIDE_FACTOR
        if not before or self._reach is None:
            return False
        counts, share = (
            sum(s.counts for s in before),
            count.exposure / sum(s.exposure for s in before),
        )
        most = (counts + 2 * math.sqrt(counts) + 2) * share * factor
        least = max(counts - 2 * math.sqrt(counts), 0.0) * share / factor
        if not (track.rise.add(count.counts, most) | track.fall.add(count.counts, least)):
            return False
        self.epoch += any(spot.epoch == self.epoch for spot in before)
        middle, reach = count.place[:2], max(self._reach, _BESIDE)
        for key in self._cells.keys() & self._keys(middle, reach):
            self._cells[key] = [
                s for s in self._cells[key] if math.dist(s.where[:2], middle) > reach
            ]
        return True

    @staticmethod
    def _keys(where: tuple[float, ...], reach: float) -> list[tuple[int, int]]:
        xs, ys = (
            range(int((v - reach) // _CELL), int((v + reach) // _CELL) + 1) for v in where[:2]
        )
        return [(x, y) for x in xs for y in ys]
