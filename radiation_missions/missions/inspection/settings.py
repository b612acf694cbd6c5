"""What an inspection is told: the kind of container, its detector, and how to go about it."""

import math
from dataclasses import dataclass, fields

from radiation_core.errors import InputError, Place, unknown

NEAREST = 0.55
"""In m. The robot's centre comes no nearer to a container."""


@dataclass(frozen=True)
class InspectionSettings:
    """In metres, radians and seconds.

    Attributes:
        radius: That of a container. All are cylinders of one size.
        plate: `end` if they lie with a plate on an end, `side` if they stand with it half-way up.
        distance: From the robot's centre to the pile that it circles.
        stride: The way between two stops.
        quiet_turns: The robot leaves a pile after so many quarter laps with nothing new.
        precision: The relative standard deviation to which it counts.
        longest_count: The most that it counts at one container.
        fwhm: The width of the detector's Gaussian sensitivity, or 0 if it sees all round.
        dead_time: The detector's.
    """

    radius: float = 0.15
    length: float = 1.2
    plate: str = "end"
    distance: float = 0.9
    stride: float = 0.5
    quiet_turns: int = 4
    precision: float = 0.01
    longest_count: float = 8.0
    fwhm: float = math.radians(38)
    dead_time: float = 0.0

    def __post_init__(self) -> None:
        if self.plate not in ("end", "side"):
            raise unknown(Place("parameter plate"), "place", self.plate, ("end", "side"))
        least = {"distance": NEAREST, "stride": 0.1, "fwhm": 0, "dead_time": 0, "quiet_turns": 1}
        for name in (field.name for field in fields(self) if field.name != "plate"):
            if not least.get(name, 1e-3) <= (value := getattr(self, name)) <= 1000:
                cause = f"{value:g} is not from {least.get(name, 1e-3):g} to 1,000"
                raise InputError(Place(f"parameter {name}"), cause)

    @property
    def depth(self) -> float:
        """From a plate to its container's centre."""
        return self.length / 2 if self.plate == "end" else self.radius
