"""What the runs of a tracking trial share, and the outcome of one."""

from dataclasses import dataclass, field
from pathlib import Path

from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.missions.tracking.trajectory import Limits


@dataclass(frozen=True)
class TrackTrial:
    """The options of `gzrad trial track` describe each field. `world` is a file or a name."""

    sim: str = "kinematic"
    world: Path | str | None = None
    config: Path | None = None
    start: tuple[float, float] | None = None
    path: str = "mixed"
    waypoints: list[list[float]] | None = None
    limits: Limits = field(default_factory=Limits)
    feedforward: bool = True
    model: SkidSteer = field(default_factory=SkidSteer.fitted)
    transport: bool = True


@dataclass(frozen=True)
class TrackOutcome:
    """One run, judged by the true poses. Lengths are in m.

    Attributes:
        success: Whether the robot ended on the last waypoint, touched nothing, and was never
            further from its reference than its own radius.
        dose: In counts.
        rmse, worst: Of the distance to where the robot should have been at each time.
        path_rmse: Of the distance to the nearest point of the path, at any time.
        track, wanted: The robot's x, y and heading at each step, and the reference's.
    """

    seed: int
    method: str
    path: str
    success: bool
    dose: float
    time: float
    collided: bool
    rmse: float
    path_rmse: float
    worst: float
    track: list[list[float]]
    wanted: list[list[float]]
