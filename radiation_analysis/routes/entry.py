"""An entry into one world: its way, given or planned, with its doses and a map to show it on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from gazebo_radiation.commands.options import FieldQuery
from gazebo_radiation.description.records import Detector
from gazebo_radiation.sensing.display import Display
from radiation_analysis.permits.pictures import FieldMap
from radiation_analysis.permits.planes import MapPlane
from radiation_analysis.permits.zones import Level, find_zones
from radiation_analysis.routes.doses import RouteDose, RouteField, dose_along
from radiation_analysis.routes.least_dose import Floor, coarse_field, filled, least_dose, reachable
from radiation_analysis.routes.obstacles import Obstacles
from radiation_analysis.routes.waypoints import Waypoints
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

_PLANNED, _SKETCHED = 3, 60  # cells to a node of the field that is planned on, and nodes to a side
_BESIDE = 0.7  # m
_DOUBTFUL = 0.1  # of the dose
_MOST_READINGS = 1_000_000


@dataclass(frozen=True)
class Errand:
    """The waypoints to follow, or else the two ends (2, 3) of a way that is to be found."""

    speed: float
    way: Waypoints | None
    ends: Floats | None
    radius: float
    body_height: float
    through: Sequence[str]
    dwell: float
    is_return: bool


@dataclass(frozen=True)
class Entry:
    dose: RouteDose
    map: FieldMap


def enter(
    query: FieldQuery, errand: Errand, plane: MapPlane, title: str, levels: Sequence[Level]
) -> Entry:
    field, obstacles = RouteField(query), Obstacles(query.scene, errand.through)
    warnings, grid = query.doubts(), plane.grid
    if way := errand.way:
        warnings += obstacles.check(way)
        step = math.ceil(max(grid.shape) / _SKETCHED)
        coarse, found = coarse_field(field, plane, step, np.ones(grid.shape, bool))
    else:
        assert errand.ends is not None
        options = [Place("--start"), Place("--goal")]
        obstacles.refuse_inside(errand.ends, options)
        blocked = obstacles.blocked(grid, errand.ends[0], errand.body_height, errand.radius)
        is_open = reachable(grid, blocked, errand.ends[:, :2], errand.radius)
        # The picture also shows the places beside solids, which the way keeps clear of.
        near = ndimage.distance_transform_edt(~is_open) * grid.resolution <= errand.radius + _BESIDE
        wanted = ~plane.solids(query.scene) & (near | bool(levels))
        coarse, found = coarse_field(field, plane, _PLANNED, wanted | is_open)
        corners = least_dose(Floor(grid, is_open, coarse, found), errand.ends[:, :2])
        turns = range(1, len(corners) - 1)
        way = Waypoints(
            plane.lifted(corners),
            np.r_[np.zeros(len(corners) - 1), errand.dwell],
            ["start", *(f"turn {number}" for number in turns), "goal"],
            options[:1] * len(corners),
            np.array([True, *(False for _ in turns), True]),
        )
        rim = np.abs(corners[1:-1, None] - np.reshape(grid.extent, (2, 2)).T)
        if rim.min(initial=np.inf) < 2 * grid.resolution:
            warnings.append(
                "the route runs along the edge of --bounds, so a wider way may cost less"
            )
    dose = dose_along(field, way.and_back() if errand.is_return else way, errand.speed)
    if dose.sums[2] > _DOUBTFUL * dose.dose:
        warnings.append(
            f"{dose.sums[2] / dose.dose:.0%} of the dose is from places where the field is not "
            "within its tolerance, or lies beyond the data"
        )
    if query.scene.strengths.schedules:
        warnings.append("sources that follow a schedule keep one strength throughout the route")
    for warning in warnings:
        query.warn(warning)
    zones = find_zones(coarse.grid, filled(found.values), levels)
    return Entry(dose, FieldMap(title, query.scene, coarse, found, zones))


def readings_csv(dose: RouteDose, detector: Detector, seed: int) -> str:
    """Return what a detector that is carried along would log, as a survey."""
    (times, rates, points), period = dose.profile, 1 / detector.update_rate
    if (count := int(times[-1] / period + 1e-9)) > _MOST_READINGS:
        raise InputError(
            Place("--readings"), f"{count:,} are more than the limit of {_MOST_READINGS:,}"
        )
    ends = period * np.arange(count + 1)
    sums = np.r_[0, np.cumsum(np.diff(times) * (rates[1:] + rates[:-1]) / 2)]
    means = detector.scale * np.diff(np.interp(ends, times, sums)) / period
    places = np.transpose([np.interp(ends[1:] - period / 2, times, axis) for axis in points.T])
    display = Display(detector.meter, np.random.default_rng(seed) if detector.noise else None)
    lines = [f"t,x,y,z,{detector.meter.unit},counts,duration"]
    for end, place, mean in zip(ends[1:], places, means.tolist(), strict=True):
        value, counts, _ = display.show([mean], [1.0], period)
        lines.append(",".join(f"{number:.9g}" for number in (end, *place, value, counts, period)))
    return "\n".join([*lines, ""])
