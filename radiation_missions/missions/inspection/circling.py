"""Circling a pile in the paper's four phases, with a stop to face it after every stride."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.missions.inspection.driving import Driver, Steps
from radiation_missions.missions.inspection.piles import SPACING, Pile, ring
from radiation_missions.missions.inspection.settings import NEAREST, InspectionSettings

_ON_THE_RING = 0.2  # m


def circle(
    driver: Driver, pile: Pile, settings: InspectionSettings, look: Callable[[], Steps[bool]]
) -> Steps[bool]:
    """Go round at least once, and on until `look` has found nothing new for `quiet_turns`.

    Where a wall is in the way, the robot comes closer, or drives to the next stop that has room.

    Returns:
        Whether it could stop anywhere.
    """
    points = ring(pile, settings.distance)
    count = len(points)
    inward = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) @ [[0, 1], [-1, 0]]
    inward /= np.linalg.norm(inward, axis=1, keepdims=True)

    def stop_at(index: int) -> Floats | None:
        at = index % count
        return viewpoint(driver, points[at], inward[at], settings.distance - NEAREST)

    # Phase 1: approach.
    for first in np.argsort(np.linalg.norm(points - driver.now.pose[:2], axis=1))[::3].tolist():
        if (stop := stop_at(first)) is not None and (yield from driver.go_to(stop)):
            break
    else:
        return False
    # Phase 2: keep the pile on the side where it is.
    yaw = driver.now.pose.yaw
    sense = 1 if inward[first] @ (-math.sin(yaw), math.cos(yaw)) >= 0 else -1
    stops = max(round(count * SPACING / settings.stride), 4)
    last, news = first, 0
    for number in itertools.count():
        if number >= stops and number - news > settings.quiet_turns * stops / 4:
            break
        # Every other lap stops between the last one's stops.
        index = first + sense * round((number + number // stops % 2 / 2) * count / stops)
        way, last = points[np.arange(last, index + sense, sense) % count], index
        if (stop := stop_at(index)) is None:
            continue
        is_on_it = math.dist(way[0], driver.now.pose[:2]) < _ON_THE_RING
        # Phases 3 and 4: along a side, and round a corner.
        follows = len(way) > 2 and is_on_it and driver.is_clear(way)
        if (yield from driver.follow(way) if follows else driver.go_to(stop)):
            x, y = inward[index % count]
            yield from driver.face(math.atan2(y, x))
            if (yield from look()):
                news = number
    return True


def viewpoint(driver: Driver, point: Floats, towards: Floats, most: float) -> Floats | None:
    """Return the point, or the first with room up to `most` m from it in a direction."""
    tries = (point + towards * shift for shift in np.arange(0, most + 1e-6, SPACING))
    return next((tried for tried in tries if driver.is_clear(tried)), None)
