"""The layer's settings. Each is a parameter of the node, under the same name."""

import math
from dataclasses import dataclass, field
from typing import Any

from radiation_core.errors import InputError, Place
from radiation_core.units import COUNT_RATE, DOSE_RATE, parse_any
from radiation_layer.cost import Thresholds

_WIDEST = 25  # scales. Beyond it, the square of a Gaussian weight is too small for a float.


def _setting(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class LayerSettings:
    """How readings become costs. The defaults are those of West et al. (2022), figure 2."""

    lower_threshold: str = _setting("10 cps", "The rate, with its unit, up to which cost is zero.")
    upper_threshold: str = _setting("50 cps", "The rate, with its unit, of the highest cost.")
    radius: float = _setting(0.5, "How far a reading reaches, in m.")
    scale: float = _setting(0.15, "The standard deviation of a reading's weight, in m.")
    frame: str = _setting("map", "The frame of the map, the mask and the estimate.")
    resolution: float = _setting(0.05, "The side of a cell until a map arrives, in m.")
    keep_unknown: bool = _setting(True, "Give no cost to cells that the map has not seen.")

    def __post_init__(self) -> None:
        for name in ("radius", "scale", "resolution"):
            if not 0 < (length := getattr(self, name)) < math.inf:
                raise InputError(_place(name), f"{length} is not a length above zero, in m")
        if self.radius > _WIDEST * self.scale:
            cause = f"{self.radius} m is over {_WIDEST} times the scale. Raise the scale."
            raise InputError(_place("radius"), cause)
        if not self.frame:
            raise InputError(_place("frame"), "it is empty. Name the map's frame.")
        self.thresholds()

    def thresholds(self) -> Thresholds:
        """Return the thresholds in a unit that readings have."""
        lower, unit = _rate(self.lower_threshold, "lower_threshold")
        upper, upper_unit = _rate(self.upper_threshold, "upper_threshold")
        if upper_unit != unit or upper <= lower:
            fault = "is not above" if upper_unit == unit else "is another kind of rate than"
            cause = f"{self.upper_threshold!r} {fault} lower_threshold, {self.lower_threshold!r}"
            raise InputError(_place("upper_threshold"), cause)
        return Thresholds(lower, upper, unit)


def _place(name: str) -> Place:
    return Place(f"parameter {name}")


def _rate(text: str, name: str) -> tuple[float, str]:
    value, kind = parse_any(text, [COUNT_RATE, DOSE_RATE], _place(name))
    return value, "cps" if kind is COUNT_RATE else "usv_h"
