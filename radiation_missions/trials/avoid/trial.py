"""What a trial compares, and the outcome of one of its runs."""

from dataclasses import dataclass
from pathlib import Path

from radiation_core.user_code import is_reference
from radiation_layer import LayerSettings

_RADII = {"avoid": 0.5, "explore": 1.0}  # m, as in West et al. (2022)
_HEADROOM = 3.0  # as the manual recommends


@dataclass(frozen=True)
class AvoidTrial:
    """All that the runs of a trial share. The options of `gzrad trial` describe each field."""

    mission: str
    sim: str = "kinematic"
    world: Path | str | None = None
    config: Path | None = None
    rooms: bool = False
    start: tuple[float, float] | None = None
    goal: tuple[float, float] | None = None
    mount: str = "offset"
    field: str = "unknown"
    lower: str = "10 cps"
    upper: str = "50 cps"
    neutral_cost: float = 10.0
    estimator: str = "sources"
    transport: bool = True
    ceiling: str = "auto"
    lane: bool = False
    nuclides: bool = False
    drift: float = 0.0
    robot: Path | None = None
    dead_time: float = 0.0

    def layer(self, method: str) -> LayerSettings:
        """Return a method's layer."""
        built_in = "sources" if is_reference(self.estimator) else self.estimator
        return LayerSettings(
            lower_threshold=self.lower,
            upper_threshold=self.upper,
            radius=_RADII[self.mission],
            estimator=built_in if method == "ours" else "interpolation",
            cost_curve="linear" if method == "paper" else "proportional",
            ceiling=self.ceiling,
            lane=self.lane and method == "ours",
            headroom=_HEADROOM,
        )


@dataclass(frozen=True)
class AvoidOutcome:
    """One run, judged by the truth.

    Attributes:
        success: Whether the mission ended in time and without a collision.
        dose: In counts or µSv, as the thresholds are in cps or µSv/h.
        coverage: The share of the floor that an explorer mapped.
        track: The robot's x and y, in m, after each step.
        rates: The true rate at the detector in each second.
    """

    seed: int
    method: str
    success: bool
    dose: float
    time: float
    length: float
    collided: bool
    coverage: float | None
    track: list[list[float]]
    rates: list[float]
