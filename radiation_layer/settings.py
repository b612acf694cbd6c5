"""The layer's settings. Each is a parameter of the node, under the same name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from radiation_core.errors import InputError, Place, unknown
from radiation_core.ranges import NOT_NEGATIVE, POSITIVE, Range
from radiation_core.units import COUNT_RATE, DOSE_RATE, LENGTH, parse_any, parse_quantity
from radiation_layer.costmap.cost import Thresholds
from radiation_layer.costmap.merging import METHODS
from radiation_layer.survey.footprint import Footprint

_WIDEST = 25  # scales. Beyond it, the square of a Gaussian weight is too small for a float.
_HIGHEST_POWER = 16
_OVERLOAD = {"cps": 1000.0, "usv_h": 50.0}  # A counter with 200 µs of dead time peaks at 1,839 cps.
_CHOICES = {
    "estimator": ("interpolation", "sources", "gaussian_process"),
    "weighting": ("gaussian", "inverse_distance"),
    "cost_curve": ("linear", "logarithmic"),
    "merge": METHODS,
}


def setting(default: Any, description: str, within: Range | None = None) -> Any:
    """Return a field of a dataclass that is also a described parameter of the node."""
    return field(default=default, metadata={"description": description, "within": within})


@dataclass(frozen=True)
class LayerSettings:
    """How readings become costs. The default numbers are those of West et al. (2022), figure 2."""

    lower_threshold: str = setting("10 cps", "The rate, with its unit, up to which cost is zero.")
    upper_threshold: str = setting("50 cps", "The rate, with its unit, of the highest cost.")
    radius: float = setting(0.5, "How far a reading reaches, in m.", POSITIVE)
    scale: float = setting(0.15, "The standard deviation of a reading's weight, in m.", POSITIVE)
    frame: str = setting("map", "The frame of the map, the mask and the estimate.")
    resolution: float = setting(0.05, "The side of a cell until a map arrives, in m.", POSITIVE)
    keep_unknown: bool = setting(True, "Give no cost to cells that the map has not seen.")
    weighting: str = setting("gaussian", "gaussian or inverse_distance.")
    power: float = setting(
        2.0, "The power of the distance in inverse_distance weights.", Range(0, _HIGHEST_POWER)
    )
    footprint: str = setting("[]", "Corners around the detector, in m, in place of the radius.")
    half_life: float = setting(
        0.0, "The time in which a reading's weight halves, in s. 0: never.", NOT_NEGATIVE
    )
    cost_curve: str = setting("linear", "linear or logarithmic, between the thresholds.")
    overload_rate: str = setting("auto", "The rate from which a detector may go blind, or none.")
    merge: str = setting("maximum", "How other masks join ours: maximum, addition or overwrite.")
    lethal: bool = setting(False, "Close the cells that reach the upper threshold.")
    robot_radius: float = setting(0.3, "By how much lethal zones are grown, in m.", NOT_NEGATIVE)
    robot_frames: Sequence[str] = setting(("base_link",), "The robots that need a way out.")
    estimator: str = setting("sources", "sources, interpolation or gaussian_process.")
    source_height: str = setting("auto", "The z of all sources, with its unit, or auto to fit it.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "robot_frames", tuple(self.robot_frames))
        for name in ("radius", "scale", "resolution"):
            if not 0 < (length := getattr(self, name)) < math.inf:
                raise InputError(_place(name), f"{length} is not a length above zero, in m")
        for name in ("half_life", "robot_radius"):
            if not 0 <= (number := getattr(self, name)) < math.inf:
                raise InputError(_place(name), f"{number} is not 0 or more")
        for name, choices in _CHOICES.items():
            if (word := getattr(self, name)) not in choices:
                raise unknown(_place(name), "choice", word, choices)
        if not 0 <= self.power <= _HIGHEST_POWER:
            raise InputError(_place("power"), f"{self.power} is not from 0 to {_HIGHEST_POWER}")
        polygon = self.polygon()
        name, reach = ("footprint", polygon.reach) if polygon else ("radius", self.radius)
        if self.weighting == "gaussian" and reach > _WIDEST * self.scale:
            cause = f"{reach} m is over {_WIDEST} times the scale. Raise the scale."
            raise InputError(_place(name), cause)
        if not self.frame:
            raise InputError(_place("frame"), "it is empty. Name the map's frame.")
        if self.lethal and not (self.robot_frames and all(self.robot_frames)):
            raise InputError(_place("robot_frames"), "name the robot's frame, or turn lethal off")
        if self.half_life and self.estimator != "interpolation":
            cause = f"the estimator {self.estimator!r} forgets nothing. Choose interpolation."
            raise InputError(_place("half_life"), cause)
        self.overload()
        self.height()

    def thresholds(self) -> Thresholds:
        """Return the thresholds in a unit that readings have."""
        lower, unit = _rate(self.lower_threshold, "lower_threshold")
        upper, upper_unit = _rate(self.upper_threshold, "upper_threshold")
        if upper_unit != unit or upper <= lower:
            fault = "is not above" if upper_unit == unit else "is another kind of rate than"
            cause = f"{self.upper_threshold!r} {fault} lower_threshold, {self.lower_threshold!r}"
            raise InputError(_place("upper_threshold"), cause)
        logarithmic = self.cost_curve == "logarithmic"
        if logarithmic and lower == 0:
            raise InputError(_place("lower_threshold"), "a logarithmic cost cannot start at zero")
        return Thresholds(lower, upper, unit, logarithmic)

    def polygon(self) -> Footprint | None:
        """Return the footprint, or None if the radius holds."""
        return Footprint.parse(self.footprint, _place("footprint"))

    def height(self) -> float | None:
        """Return `source_height` in m, or None if it is to be fitted."""
        if self.source_height == "auto":
            return None
        return parse_quantity(self.source_height, LENGTH, _place("source_height"))

    def overload(self) -> float:
        """Return `overload_rate` in the thresholds' unit. `none` is infinite."""
        return overload_level(self.overload_rate, self.thresholds().unit, "thresholds'")


def overload_level(text: str, unit: str, whose: str) -> float:
    """Read the parameter `overload_rate` in `unit`, which is that of the `whose` kind."""
    if text in ("auto", "none"):
        return _OVERLOAD[unit] if text == "auto" else math.inf
    rate, given = _rate(text, "overload_rate")
    if given != unit or rate == 0:
        cause = f"{text!r} is not a rate above zero of the {whose} kind"
        raise InputError(_place("overload_rate"), cause)
    return rate


def _place(name: str) -> Place:
    return Place(f"parameter {name}")


def _rate(text: str, name: str) -> tuple[float, str]:
    value, kind = parse_any(text, [COUNT_RATE, DOSE_RATE], _place(name))
    return value, "cps" if kind is COUNT_RATE else "usv_h"
