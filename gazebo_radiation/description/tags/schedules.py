"""Reading a source's <schedule>."""

import itertools
import math

from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.schedules import LARGEST_FACTOR, Schedule
from radiation_core.errors import InputError
from radiation_core.units import TIME

_SHORTEST = 1e-4  # s: of a period, and between two times that differ


def read_schedule(element: Element) -> Schedule:
    settings = TagSettings.of(element, "schedule", ("times", "factors", "interpolation", "period"))
    times, factors = settings.series("times", TIME), settings.series("factors")
    if len(times) != len(factors):
        raise InputError(settings.place, f"{len(times)} times have {len(factors)} factors")
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    if not times or times[0] or any(gap and gap < 0.999 * _SHORTEST for gap in gaps):
        cause = f"the times must start at 0, and then repeat or rise by at least {_SHORTEST:g} s"
        raise InputError(settings.place_of("times"), cause)
    if not all(0 <= factor <= LARGEST_FACTOR for factor in factors):
        cause = f"a factor must be from 0 to {LARGEST_FACTOR:g}"
        raise InputError(settings.place_of("factors"), cause)
    period = settings.positive("period", TIME, math.inf)
    if period < (least := max(times[-1], _SHORTEST)) * (1 - 1e-12):
        raise InputError(settings.place_of("period"), f"the period must be at least {least:g} s")
    is_linear = settings.choice("interpolation", ["step", "linear"]) == "linear"
    return Schedule(times, factors, is_linear, period)
