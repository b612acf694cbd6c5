"""Moving a survey's readings with the robot's path, when SLAM has corrected that.

Odometry is right over a metre or two. So each reading is laid down again, by its odometry, from
the corrected places just before and after it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError
from radiation_core.readings import Readings
from radiation_core.transforms import Floats

WORTH_MOVING = 0.1
"""In m. If no reading would move so far, the survey is left as it is."""

_STRETCH = 1.5  # m of driving on each side of a corrected place, from which its turn is found
_UNLIKE = 0.3  # m. A path that differs so much from the odometry on most stretches is another's.
_MATCHED = 0.3  # m from a node of a graph to the track
_CLOCK_RESET = 5.0  # s
_LONGEST_GAP = 5.0  # s between readings, in which the robot's place is still known

Complex = NDArray[np.complex128]


class Track(NamedTuple):
    """One robot's readings since the clock was last reset, in order of time.

    Attributes:
        places: The robot's, in the frame of its odometry, as x + iy.
        shifts, turns: The pose of that frame on the map: a place there is shift + turn × place.
        driven: The length of the way so far, in m.
    """

    rows: NDArray[np.intp]
    times: Floats
    places: Complex
    shifts: Complex
    turns: Complex
    driven: Floats

    @classmethod
    def of(cls, survey: Readings, robot: str) -> "Track":
        rows = np.flatnonzero(survey.robots == robot) if robot else np.empty(0, np.intp)
        times = (survey.times - survey.durations / 2)[rows]
        first = 1 + np.flatnonzero(np.diff(times) < -_CLOCK_RESET).max(initial=-1)
        order = first + np.argsort(times[first:], kind="stable")
        x, y, shift_x, shift_y, yaw = survey.odometries[rows[order]].T
        places = x + 1j * y
        driven = np.cumsum(np.abs(np.diff(places, prepend=places[:1])))
        return cls(
            rows[order], times[order], places, shift_x + 1j * shift_y, np.exp(1j * yaw), driven
        )


def corrected(survey: Readings, track: Track, times: Floats, places: Floats) -> dict[str, Floats]:
    """Return the survey's new columns, or none if it need not move.

    Args:
        places: Where the robot truly was (n, 2), in m, at `times`.

    Raises:
        InputError: The path has not the shape of this robot's odometry.
    """
    order = np.argsort(times, kind="stable")
    after = np.searchsorted(track.times, times[order]).clip(1, len(track.times) - 1)
    if len(track.times) < 2:
        return {}
    is_known = np.diff(track.times)[after - 1] <= _LONGEST_GAP
    order = order[is_known & (times[order] >= track.times[0]) & (times[order] <= track.times[-1])]
    if not order.size:
        return {}
    times, true = times[order], places[order] @ (1, 1j)
    own, before = (np.interp(times, track.times, each) for each in (track.places, track.turns))
    driven = np.interp(times, track.times, track.driven)
    shifts, turns = _transforms(own, true, before, driven)

    # Each place's own correction is shift + turn × odometry. Between two, both are blended.
    shifts, blend = (np.interp(track.times, times, each) for each in (shifts, turns))
    new_turns = blend / np.abs(blend)
    new_shifts = shifts + (blend - new_turns) * track.places
    near = (track.driven > driven[0] - _STRETCH) & (track.driven < driven[-1] + _STRETCH)
    rows, change = track.rows[near], (new_turns / track.turns)[near]
    old = survey.points[rows, :2] @ (1, 1j)
    new = new_shifts[near] + change * (old - track.shifts[near])
    if np.abs(new - old).max(initial=0) < WORTH_MOVING:
        return {}
    columns = {
        name: getattr(survey, name).copy() for name in ("points", "axes", "yaws", "odometries")
    }
    columns["points"][rows, :2] = _pairs(new)
    columns["axes"][rows, :2] = _pairs(change * (survey.axes[rows, :2] @ (1, 1j)))
    columns["yaws"][rows] = np.angle(change * np.exp(1j * survey.yaws[rows]))
    columns["odometries"][rows, 2:] = np.c_[_pairs(new_shifts[near]), np.angle(new_turns[near])]
    return columns


def _transforms(
    own: Complex, true: Complex, before: Complex, driven: Floats
) -> tuple[Complex, Complex]:
    """Return the shift and the turn that best lay each stretch of odometry on the true places."""
    first, last = (np.searchsorted(driven, driven + reach) for reach in (-_STRETCH, _STRETCH))

    def mean(values: Complex) -> Complex:
        sums = np.cumsum(np.r_[0, values - values[0]])
        return values[0] + (sums[last] - sums[first]) / (last - first)

    def covariance(one: Complex, other: Complex) -> Complex:
        one, other = one - one[0], other - other[0]
        return mean(one.conj() * other) - mean(one).conj() * mean(other)

    cross = covariance(own, true)
    misfits = (covariance(own, own) + covariance(true, true)).real - 2 * np.abs(cross)
    if np.median(misfits) > _UNLIKE**2:
        raise InputError(None, "it has not the shape of the robot's odometry at those times")
    turns = cross + 0.01 * before  # A robot that has hardly moved keeps the turn that it had.
    turns /= np.abs(turns)
    return mean(true) - turns * mean(own), turns


def _pairs(places: Complex) -> Floats:
    return np.column_stack([places.real, places.imag])


class GraphTimes:
    """Finds when the robot was at each node of a pose graph whose nodes have no stamps.

    A new node lies on the newest part of the track, as the latest transform places that.
    """

    def __init__(self) -> None:
        self._times: dict[int, float] = {}

    def path(
        self, nodes: Mapping[int, tuple[float, float]], track: Track, latest: Floats
    ) -> tuple[Floats, Floats]:
        """Return the times and the places of the nodes whose times are known.

        Args:
            nodes: The places, by numbers that rise with time.
            latest: The present pose (4, 4) of the odometry's frame on the map.
        """
        newest = max(self._times, default=-1)
        if max(nodes, default=-1) < newest or (track.times[-1:] < self._times.get(newest, 0)).any():
            self._times, newest = {}, -1  # SLAM, or the clock, has started again.
        shift, turn = complex(*latest[:2, 3]), complex(*latest[:2, 0])
        last, misses = len(track.times) - 1, 0
        for number in sorted((n for n in nodes if n > newest), reverse=True):
            if last < 1 or misses > 3:
                break
            first = max(
                int(np.searchsorted(track.driven, track.driven[last] - 2 * _STRETCH)) - 1, 0
            )
            way = shift + turn * track.places[first : last + 1] - complex(*nodes[number])
            steps = np.diff(way) + 1e-9
            shares = (-way[:-1] / steps).real.clip(0, 1)
            gaps = way[:-1] + shares * steps
            at = int(np.abs(gaps).argmin())
            is_beyond = first + at + shares[at] in (0, len(track.times) - 1)
            if is_beyond or abs(gaps[at]) > _MATCHED:
                misses += 1
                continue
            early, late = track.times[first + at : first + at + 2]
            self._times[number] = early + shares[at] * (late - early)
            last, misses, shift = first + at + 1, 0, shift - gaps[at]
        known = [number for number in nodes if number in self._times]
        times, places = [self._times[n] for n in known], [nodes[n] for n in known]
        return np.array(times), np.reshape(places, (-1, 2))
