"""What an inspection is told: the kind of container, its detector, and how to go about it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.detector.sensitivity import Gaussian
from radiation_core.settings import NOT_NEGATIVE, Range, Settings, setting
from radiation_core.units import ANGLE, AREA, LENGTH, SHARE, TIME

NEAREST = 0.55
"""In m. The robot's centre comes no nearer to a container."""
_SOME = Range(0.001, 1000)
PLATES = ("end", "side")


class Kind(NamedTuple):
    """A cylinder, in m. It lies with a plate on an `end`, or stands with one on its `side`."""

    radius: float
    length: float
    plate: str

    @property
    def depth(self) -> float:
        """From a plate to its container's centre."""
        return self.length / 2 if self.plate == "end" else self.radius


@dataclass(frozen=True)
class InspectionSettings(Settings):
    """The kind is that of a container which the manifest gives no other. In m, rad, s and cm²."""

    radius: float = setting("0.15 m", "A container's radius.", _SOME, kind=LENGTH)
    length: float = setting("1.2 m", "A container's length.", _SOME, kind=LENGTH)
    plate: str = setting(
        "end",
        "Containers lie with a plate on an end, or stand with one half-way up the side.",
        choices=PLATES,
    )
    distance: float = setting(
        "0.9 m",
        "From the robot's centre to the pile that it circles.",
        Range(NEAREST, 1000),
        kind=LENGTH,
    )
    stride: float = setting(
        "0.5 m", "The distance between two stops.", Range(0.1, 1000), kind=LENGTH
    )
    quiet_turns: int = setting(4, "Quarter laps without news that finish a pile.", Range(1, 99))
    precision: float = setting("1%", "The relative error at which a count ends.", _SOME, kind=SHARE)
    longest_count: float = setting("8 s", "The longest count at one stop.", _SOME, kind=TIME)
    fwhm: float = setting(
        "38 deg", "The width of a Gaussian sensitivity. 0 deg: all round.", kind=ANGLE
    )
    dead_time: float = setting("0 us", "The detector's paralysable dead time.", kind=TIME)
    lift: float = setting(
        "0 m", "How far a lift can raise the camera and the detector.", Range(0, 10), kind=LENGTH
    )
    effective_area: float = setting(
        "0 cm2", "The detector's, along its axis. Activities need it.", NOT_NEGATIVE, kind=AREA
    )

    @property
    def detector(self) -> DetectorModel:
        sensitivity = Gaussian(self.fwhm / math.sqrt(8 * math.log(2))) if self.fwhm else None
        return DetectorModel(dead_time=DeadTime(self.dead_time), sensitivity=sensitivity)

    @property
    def kind(self) -> Kind:
        return Kind(self.radius, self.length, self.plate)
