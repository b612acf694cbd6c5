"""A cubic spline through waypoints, and when to be where on it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, CubicSpline

from radiation_core.errors import InputError
from radiation_core.settings import Range, Settings, setting
from radiation_core.transforms import Floats
from radiation_missions.robot.records import Command, Pose2D

_SAME_PLACE = 1e-3  # m
_SPACING = 0.01  # m between the samples at which the limits are kept
_LONGEST = 5000.0  # m
_LIMIT_RANGE = Range(0.01, 10)


@dataclass(frozen=True)
class Limits(Settings):
    """How fast a trajectory may be."""

    speed: float = setting(0.5, "The highest speed, in m/s.", _LIMIT_RANGE)
    acceleration: float = setting(
        0.5, "The highest acceleration along the path, and across it, in m/s².", _LIMIT_RANGE
    )
    turn_rate: float = setting(0.8, "The highest rate of turn, in rad/s.", _LIMIT_RANGE)


class Reference(NamedTuple):
    """Where the robot should be, and how it should be moving."""

    pose: Pose2D
    velocity: Command


class Trajectory:
    """The quickest way along a natural cubic spline, forwards, from rest to rest.

    A waypoint that repeats the one before is dropped. Where the path doubles back, the robot
    stops and turns on the spot. It does so at the start too, from `heading`, if that is given.

    Args:
        waypoints: (n, 2), in m.

    Attributes:
        points: Places (m, 2) along the spline, about 1 cm apart.
        duration: In s.
    """

    def __init__(self, waypoints: ArrayLike, limits: Limits, heading: float | None = None) -> None:
        self.limits = limits
        self.waypoints = _distinct(waypoints)
        points, headings = _sample(self.waypoints)
        if heading is not None and abs(off := math.remainder(heading - headings[0], math.tau)) > 0:
            points, headings = np.vstack([points[:1], points]), np.r_[headings[0] + off, headings]
        lengths = np.linalg.norm(np.diff(points, axis=0), axis=1).clip(1e-12)
        turns = np.diff(headings)
        self._speeds = _speeds(lengths, np.abs(turns) / lengths, limits)
        durations = (2 * lengths / (self._speeds[1:] + self._speeds[:-1])).clip(1e-6)
        # A stretch of no length is a turn on the spot.
        durations = np.where(lengths > 1e-9, durations, np.abs(turns) / limits.turn_rate + 1e-6)
        self._times = np.r_[0, np.cumsum(durations)]
        self._headings, self._turn_rates = headings, turns / durations
        velocities = self._speeds[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
        self._places = CubicHermiteSpline(self._times, points, velocities)
        self.points, self.duration = points, float(self._times[-1])

    def at(self, time: float) -> Reference:
        """Return the reference `time` s after the start. Before and after, it stands still."""
        within = min(max(time, 0.0), self.duration)
        index = min(int(np.searchsorted(self._times, within, "right")), len(self._times) - 1)
        near = slice(index - 1, index + 1)
        yaw, speed = (
            float(np.interp(within, self._times[near], values[near]))
            for values in (self._headings, self._speeds)
        )
        turn = float(self._turn_rates[index - 1]) if 0 <= time < self.duration else 0.0
        x, y = self._places(within).tolist()
        return Reference(Pose2D(x, y, math.remainder(yaw, math.tau)), Command(speed, turn))


def thinned(waypoints: Floats, spacing: float) -> Floats:
    """Drop the waypoints that are within `spacing` of the last one kept. Both ends stay."""
    kept = [waypoints[0]]
    for point in waypoints[1:-1]:
        if not math.dist(point, kept[-1]) < spacing:
            kept.append(point)
    if len(kept) > 1 and math.dist(waypoints[-1], kept[-1]) < spacing:
        kept.pop()
    return np.array([*kept, waypoints[-1]])


def _distinct(waypoints: ArrayLike) -> Floats:
    points = np.asarray(waypoints, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise InputError(None, "a path needs two or more waypoints, each an x and a y")
    if (wrong := np.flatnonzero(~np.isfinite(points).all(axis=1))).size:
        raise InputError(None, f"waypoint {wrong[0] + 1} is not finite")
    points = thinned(points, _SAME_PLACE)
    length = sum(map(math.dist, points[:-1], points[1:]))
    if length < _SAME_PLACE:
        raise InputError(None, "all the waypoints are in one place, so there is no path to follow")
    if length > _LONGEST:
        raise InputError(None, f"the path is {length:.3g} m long, and {_LONGEST:g} m is the most")
    return points


def _sample(waypoints: Floats) -> tuple[Floats, Floats]:
    """Return places along the spline, the waypoints among them, and its unwrapped headings."""
    chords = np.linalg.norm(np.diff(waypoints, axis=0), axis=1).clip(1e-9)
    knots = np.r_[0, np.cumsum(chords)]
    spline = CubicSpline(knots, waypoints, bc_type="natural")
    counts = np.r_[0, np.cumsum(np.ceil(chords / _SPACING).clip(4))]
    along = np.interp(np.arange(counts[-1] + 1), counts, knots)
    tangents = spline(along, 1)
    has_heading = np.linalg.norm(tangents, axis=1) > 1e-9  # The tip of a cusp has none.
    tangents = tangents[np.maximum.accumulate(np.where(has_heading, np.arange(len(along)), 0))]
    return spline(along), np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))


def _speeds(lengths: Floats, curvatures: Floats, limits: Limits) -> Floats:
    """Return the highest speed at each end of the stretches."""
    radii = 1 / curvatures.clip(1e-9)
    caps = np.minimum(limits.turn_rate * radii, np.sqrt(limits.acceleration * radii))
    squares = np.r_[0, np.minimum(caps[1:], caps[:-1]).clip(max=limits.speed), 0] ** 2
    # v² may change by 2 a ds, so every cap spreads a cone forwards and backwards.
    reach = 2 * limits.acceleration * np.r_[0, np.cumsum(lengths)]
    forwards = reach + np.minimum.accumulate(squares - reach)
    backwards = np.minimum.accumulate((squares + reach)[::-1])[::-1] - reach
    speeds = np.sqrt(np.minimum(np.minimum(forwards, backwards), squares).clip(0))
    return np.r_[0, speeds[1:-1].clip(1e-12), 0]
