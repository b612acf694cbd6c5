"""The dose along straight legs and at stops."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gazebo_radiation.commands.options import FieldQuery
from gazebo_radiation.transport.field import Estimate
from radiation_analysis.routes.waypoints import Waypoints
from radiation_core import units
from radiation_core.cli import progress
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

# For each quantity, the kind of its sum over time, and the seconds in its rate's time base.
SUMS = {
    "h10": (units.DOSE, 3600.0),
    "kerma": (units.ABSORBED_DOSE, 3600.0),
    "silicon": (units.ABSORBED_DOSE, 3600.0),
    "cps": (units.Kind("number of counts", "counts", {"counts": 1.0}), 1.0),
    "fluence": (units.Kind("fluence", "1/cm²", {"1/cm2": 1.0, "/cm2": 1.0}), 1.0),
}
_STEP, _HALVINGS = 0.01, 4  # m between samples, and how often that is halved at an edge
_EDGE = 0.15  # the relative change from one sample to the next that is an edge
_PIECE, _LONGEST = 10.0, 20_000.0  # m, that are summed at once, and in all


class RouteField:
    """A world's field at any points, with its scatter always from the bank, as on a map."""

    def __init__(self, query: FieldQuery) -> None:
        view, self._pose = query.view()
        settings = view.response.transport
        self._view = view.with_transport(settings and replace(settings, is_banked=True))
        self._field, self.base = query.scene.placed_field(), SUMS[query.quantity][1]

    def estimate(self, points: Floats) -> Estimate:
        with progress("field", len(points), "point") as bar:
            return self._field.estimate(self._poses(points), [self._view] * len(points), bar.update)

    def columns(self, points: Floats) -> Floats:
        """Return rows of the rate, its error, the rate if that is in doubt, and each source's."""
        parts, (values, errors, flags) = self._field.by_source(self._poses(points), self._view)
        return np.column_stack([values, errors, values * (flags > 0), parts])

    def _poses(self, points: Floats) -> Floats:
        poses = np.tile(self._pose, (len(points), 1, 1))
        poses[:, :3, 3] = points
        return poses


class Profile(NamedTuple):
    """The rate against the time in s from the start, and the places (n, 3) at those times."""

    times: Floats
    rates: Floats
    points: Floats


@dataclass(frozen=True)
class RouteDose:
    """The doses of a way. A row of `legs` or `stops` is the sum over time of a field's `columns`.

    Attributes:
        rates: That at each waypoint.
        arrivals: The time in s at which each is reached.
        peaks: The highest rate on each leg.
    """

    way: Waypoints
    legs: Floats
    stops: Floats
    rates: Floats
    arrivals: Floats
    peaks: Floats
    profile: Profile
    base: float

    @property
    def sums(self) -> Floats:
        return np.asarray(self.legs.sum(axis=0) + self.stops.sum(axis=0))

    @property
    def dose(self) -> float:
        return float(self.sums[0])

    @property
    def lengths(self) -> Floats:
        return np.linalg.norm(np.diff(self.way.points, axis=0), axis=1)

    def allowed(self, budget: float) -> list[float | None]:
        """Return the longest stay in s at each waypoint, with all else as it is. None: no limit."""
        spare = (budget - self.dose + self.stops[:, 0]).clip(0)
        return [
            float(self.base * own / rate) if rate > 1e-200 else None if own else 0.0
            for own, rate in zip(spare, self.rates, strict=True)
        ]


def dose_along(field: RouteField, way: Waypoints, speed: float) -> RouteDose:
    at_stops, lengths = (
        field.columns(way.points),
        np.linalg.norm(np.diff(way.points, axis=0), axis=1),
    )
    if lengths.sum() > _LONGEST:
        cause = (
            f"the route is {lengths.sum() / 1e3:.0f} km long, and the limit is {_LONGEST / 1e3:g}"
        )
        raise InputError(Place(way.places[0].file), cause)
    arrivals = np.r_[0, np.cumsum(way.dwells[:-1] + lengths / speed)]
    legs, peaks = np.zeros((len(lengths), at_stops.shape[1])), np.zeros(len(lengths))
    parts = []
    with progress("route", round(lengths.sum()), "m") as bar:
        for number, point in enumerate(way.points):
            stay = arrivals[number] + np.array([0, way.dwells[number]])
            parts.append(Profile(stay, np.full(2, at_stops[number, 0]), np.array([point, point])))
            if number == len(lengths):
                break
            length, end = lengths[number], way.points[number + 1]
            marks = np.linspace(0, length, math.ceil(length / _PIECE) + 1)
            for first, last in itertools.pairwise(marks):
                along, points, rows = _sampled(field, point, (end - point) / length, first, last)
                legs[number] += np.diff(along) @ (rows[1:] + rows[:-1]) / 2 / speed / field.base
                peaks[number] = max(peaks[number], rows[:, 0].max())
                parts.append(Profile(stay[1] + along / speed, rows[:, 0].copy(), points))
                bar.update(last - first)
    stops = at_stops * way.dwells[:, None] / field.base
    profile = Profile(*map(np.concatenate, zip(*parts, strict=True)))
    return RouteDose(way, legs, stops, at_stops[:, 0], arrivals, peaks, profile, field.base)


def _sampled(
    field: RouteField, start: Floats, way: Floats, first: float, last: float
) -> tuple[Floats, Floats, Floats]:
    """Return distances along a line, their points and the field, more closely at each edge."""
    along = np.linspace(first, last, math.ceil((last - first) / _STEP) + 1)
    rows = field.columns(start + along[:, None] * way)
    for _ in range(_HALVINGS):
        rates = rows[:, 0]
        level = np.maximum(np.maximum(rates[1:], rates[:-1]), rates.mean())
        if not len(edges := np.flatnonzero(np.abs(np.diff(rates)) > _EDGE * level)):
            break
        middles = (along[edges] + along[edges + 1]) / 2
        rows = np.insert(rows, edges + 1, field.columns(start + middles[:, None] * way), axis=0)
        along = np.insert(along, edges + 1, middles)
    return along, start + along[:, None] * way, rows
