"""The containers of one visit, from repeated sightings of their plates."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from radiation_core.transforms import Floats
from radiation_missions.missions.inspection.settings import InspectionSettings, Kind
from radiation_missions.missions.inspection.sightings import Sighting

SEEN, MISSING, UNSEEN = "seen", "missing", "unseen"
_SAME_SIDE = math.radians(60)
_NINETY = 1.645  # standard deviations
_UNREAD = 0.01  # of a sighting's weight


@dataclass
class Container:
    """What one visit knows of a container. Its centre is in m, on the map.

    Attributes:
        number: Its place among those of the visit.
        id: None while its plate is unread.
        yaw: The direction that its plate faces. If it lies, that is its axis.
        state: `seen`; or, for one that was known before, `missing` if its place was seen to be
            empty or taken, and `unseen` if there was no telling.
        is_visited: Whether the robot has been to photograph and measure it, or has tried to.
        seconds: How long it counted there.
        strength: Its own rate at 1 m, in cps, with the standard deviation `deviation`.
        activity: In Bq, with `activity_deviation`. It hangs on a manifest, and so is not stored.
    """

    number: int
    id: str | None
    x: float
    y: float
    z: float
    yaw: float
    weight: float = 0.0
    state: str = SEEN
    is_visited: bool = False
    seconds: float = 0.0
    strength: float | None = None
    deviation: float | None = None
    kind: Kind = InspectionSettings().kind
    activity: float | None = None
    activity_deviation: float | None = None

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y, self.z])

    @property
    def interval(self) -> tuple[float, float] | None:
        """That which holds its strength nine times in ten."""
        return _interval(self.strength, self.deviation)

    @property
    def activity_interval(self) -> tuple[float, float] | None:
        return _interval(self.activity, self.activity_deviation)

    @property
    def plate(self) -> Floats:
        return self.ahead(self.kind.depth)

    def ahead(self, distance: float) -> Floats:
        """Return the point that is so far from the centre, through the plate."""
        return self.centre + distance * np.array([math.cos(self.yaw), math.sin(self.yaw), 0.0])

    def faces_as(self, yaw: float, within: float = _SAME_SIDE) -> bool:
        return abs(math.remainder(yaw - self.yaw, math.tau)) < within


def _interval(value: float | None, deviation: float | None) -> tuple[float, float] | None:
    if value is None or deviation is None:
        return None
    return max(value - _NINETY * deviation, 0.0), value + _NINETY * deviation


def centre_behind(seen: Sighting, kind: Kind) -> Floats:
    return seen.position - kind.depth * np.array([math.cos(seen.yaw), math.sin(seen.yaw), 0.0])


def merge(containers: list[Container], seen: Sighting, kind: Kind) -> Container:
    """Add a sighting to the container that is in its place, or append a new one. Return that.

    One ID in two places makes two containers, so that it can be reported.

    Args:
        kind: That of its ID, or the usual one if it has none.
    """

    def gap(known: Container) -> float:
        centre = centre_behind(seen, kind if seen.id else known.kind)
        return min(math.dist(known.plate, seen.position), math.dist(known.centre, centre))

    reach = kind.radius * (1 if seen.weight else 1.5)
    near = [
        known
        for known in containers
        if known.state == SEEN and gap(known) < reach and len({known.id, seen.id} - {None}) < 2
    ]
    weight = seen.weight * (1 if seen.id else _UNREAD)
    if not near:
        x, y, z = centre_behind(seen, kind).tolist()
        containers.append(Container(len(containers), seen.id, x, y, z, seen.yaw, weight, kind=kind))
        return containers[-1]
    known = min(near, key=gap)
    if seen.id and not known.id:
        (known.x, known.y, _), known.kind = (
            known.ahead(known.kind.depth - kind.depth).tolist(),
            kind,
        )
    # Its counts were placed by where it was then taken to be, so after them it stays there.
    if weight and not known.seconds:
        known.weight += weight
        share, centre = weight / known.weight, centre_behind(seen, known.kind)
        known.x, known.y, known.z = (known.centre + share * (centre - known.centre)).tolist()
        if known.faces_as(seen.yaw):
            known.yaw = cmath.phase(cmath.rect(1 - share, known.yaw) + cmath.rect(share, seen.yaw))
        elif known.id is None and share > 0.5:
            known.yaw = seen.yaw
    known.id = known.id or seen.id
    return known
