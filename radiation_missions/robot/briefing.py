"""What a mission is told before it starts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.reading import Vector
from radiation_core.transforms import Floats
from radiation_missions.robot.records import Pose2D


@dataclass(frozen=True)
class CarriedDetector:
    """A detector on the robot, as its data sheet and the robot's drawing give it.

    Attributes:
        name: Its topic.
        position, axis: Where it is and looks, in m, from the floor under the robot's origin.
        period: The time between its readings, in s.
        model: Its unit, dead time, background, noise and sensitivity by direction.
        efficiency: What it shows where the robot's first detector shows 1.
    """

    name: str
    position: Vector
    axis: Vector
    period: float
    model: DetectorModel
    efficiency: float = 1.0


@dataclass(frozen=True)
class Briefing:
    """The errand, the map and the robot. It tells nothing of the sources. In m, rad and s.

    Attributes:
        trial: `avoid`, `explore`, `search`, `inspect` or `track`.
        seed: For the mission's own random numbers.
        occupancy: For each cell of `grid`, 0 if it is free, 100 if it is taken, or -1 if unknown.
        speed, turn_rate: Commands are cut down to these.
        goal: Where to go, in `avoid`.
        area: The cells to search or inspect.
        route: In `track`, rows of a time from the first observation, x, y and yaw.
    """

    trial: str
    seed: int
    grid: Grid
    occupancy: NDArray[np.int8]
    start: Pose2D
    robot_radius: float
    detectors: tuple[CarriedDetector, ...]
    speed: float
    turn_rate: float
    time_limit: float
    goal: tuple[float, float] | None = None
    area: NDArray[np.bool_] | None = None
    route: Floats | None = None
