"""The layer's settings. Each is a parameter of the node, under the same name."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError
from radiation_core.settings import NOT_NEGATIVE, POSITIVE, Range, Settings, parameter, setting
from radiation_core.units import COUNT_RATE, DOSE_RATE, LENGTH, parse_any, parse_quantity
from radiation_layer.survey.footprint import Footprint
from radiation_layer.survey.responses import Responses

_WIDEST = 25  # scales. Beyond it, the square of a Gaussian weight is too small for a float.
_CEILING = 5  # upper thresholds
_CEILING_STEP = math.sqrt(2)  # It rises in steps, since each redraws the whole mask.

# To add an estimator, name the function or class that makes one from a grid and the settings.
ESTIMATORS = {
    "sources": "radiation_layer.prediction.sources:SourceFit",
    "gaussian_process": "radiation_layer.prediction.gaussian_process:GaussianProcess",
    "interpolation": "radiation_layer.prediction.measured:interpolation",
}

live = functools.partial(setting, is_changeable=True)


class Thresholds(NamedTuple):
    """The rates between which cost rises, in `unit`, which is a reading's unit."""

    lower: float
    upper: float
    unit: str
    logarithmic: bool = False


@dataclass(frozen=True)
class LayerSettings(Settings):
    """How readings become costs. The default numbers are those of West et al. (2022), figure 2."""

    lower_threshold: str = live("10 cps", "The rate up to which cost is zero.", has_unit=True)
    upper_threshold: str = live(
        "50 cps", "The rate from which a place is hot: the top of a linear cost.", has_unit=True
    )
    radius: float = live(0.5, "How far a reading reaches, in m.", POSITIVE)
    scale: float = live(0.15, "The standard deviation of a reading's weight, in m.", POSITIVE)
    frame: str = live("map", "The frame of the map, the mask and the estimate.")
    resolution: float = live(0.05, "The side of a cell until a map arrives, in m.", POSITIVE)
    keep_unknown: bool = live(True, "Give no cost to cells that the map has not seen.")
    weighting: str = live(
        "gaussian", "How weight falls with distance.", choices=("gaussian", "inverse_distance")
    )
    power: float = live(2.0, "The power of the distance in inverse_distance.", Range(0, 16))
    footprint: str = live("[]", "Corners around the detector, in m, in place of the radius.")
    half_life: float = live(
        0.0, "The time, in s, in which a weight halves. 0: never.", NOT_NEGATIVE
    )
    cost_curve: str = live(
        "linear",
        "How cost rises: between the thresholds, or in proportion to the rate, up to the ceiling.",
        choices=("linear", "logarithmic", "proportional"),
    )
    overload_rate: str = live(
        "auto", "The rate from which a detector may go blind, or none.", has_unit=True
    )
    merge: str = live(
        "maximum", "How other masks join ours.", choices=("maximum", "addition", "overwrite")
    )
    lethal: bool = live(False, "Close the cells that reach the upper threshold.")
    robot_radius: float = live(
        0.3, "The robot's, in m, for lethal zones and the lane.", NOT_NEGATIVE
    )
    robot_frames: Sequence[str] = live(("base_link",), "The robots that need a way out.")
    estimator: str = live("sources", "How readings become rates.", choices=ESTIMATORS)
    source_height: str = live("auto", "The z of all sources, or auto to fit it.", has_unit=True)
    ceiling: str = live(
        "auto",
        f"The rate of the highest proportional cost. auto: {_CEILING} times the upper threshold.",
        has_unit=True,
    )
    detect_changes: str = live(
        "auto",
        "Let readings replace older ones that they contradict. auto: unless interpolating.",
        choices=("auto", "always", "never"),
    )
    responses: Sequence[str] = live(
        ("",), "Each detector's name, with any of its dead_time, efficiency and fwhm."
    )
    lane: bool = live(False, "Find the way of least dose to the goal, and make all else dear.")
    headroom: float = live(
        0.0,
        "Raise the ceiling to about so many times the rate at the detector. 0: it stays.",
        Range(0, 100),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "robot_frames", tuple(self.robot_frames))
        object.__setattr__(self, "responses", tuple(filter(None, self.responses)))
        polygon = self.polygon()
        name, reach = ("footprint", polygon.reach) if polygon else ("radius", self.radius)
        if self.weighting == "gaussian" and reach > _WIDEST * self.scale:
            cause = f"{reach} m is over {_WIDEST} times the scale. Raise the scale."
            raise InputError(parameter(name), cause)
        if not self.frame:
            raise InputError(parameter("frame"), "it is empty. Name the map's frame.")
        if self.lethal and not (self.robot_frames and all(self.robot_frames)):
            raise InputError(
                parameter("robot_frames"), "name the robot's frame, or turn lethal off"
            )
        if self.half_life and self.estimator != "interpolation":
            cause = (
                f"the estimator {self.estimator!r} forgets nothing by age. Choose interpolation."
            )
            raise InputError(parameter("half_life"), cause)
        if self.half_life and self.detect_changes == "always":
            cause = "it is another way to follow change. Set detect_changes to auto, or this to 0."
            raise InputError(parameter("half_life"), cause)
        self.figures()
        self.cost_range()
        self.overload()
        self.height()

    def thresholds(self) -> Thresholds:
        """Return the thresholds in a unit that readings have."""
        lower, unit = _rate(self.lower_threshold, "lower_threshold")
        upper, upper_unit = _rate(self.upper_threshold, "upper_threshold")
        if upper_unit != unit or upper <= lower:
            fault = "is not above" if upper_unit == unit else "is another kind of rate than"
            cause = f"{self.upper_threshold!r} {fault} lower_threshold, {self.lower_threshold!r}"
            raise InputError(parameter("upper_threshold"), cause)
        logarithmic = self.cost_curve == "logarithmic"
        if logarithmic and lower == 0:
            raise InputError(
                parameter("lower_threshold"), "a logarithmic cost cannot start at zero"
            )
        return Thresholds(lower, upper, unit, logarithmic)

    def cost_range(self, present: float = 0.0) -> Thresholds:
        """Return the rates between which the mask rises, for a detector at the `present` rate."""
        thresholds = self.thresholds()
        ceiling, unit = _CEILING * thresholds.upper, thresholds.unit
        if self.ceiling != "auto":
            ceiling = _rate_above_zero(self.ceiling, "ceiling", unit, "thresholds'")
        if (shortfall := self.headroom * present / ceiling) > 1:
            ceiling *= _CEILING_STEP ** round(math.log(shortfall, _CEILING_STEP))
        return Thresholds(0.0, ceiling, unit) if self.cost_curve == "proportional" else thresholds

    def polygon(self) -> Footprint | None:
        """Return the footprint, or None if the radius holds."""
        return Footprint.parse(self.footprint, parameter("footprint"))

    def figures(self) -> Responses:
        """Return what `responses` says of the detectors."""
        return Responses(self.responses, parameter("responses"))

    def height(self) -> float | None:
        """Return `source_height` in m, or None if it is to be fitted."""
        if self.source_height == "auto":
            return None
        return parse_quantity(self.source_height, LENGTH, parameter("source_height"))

    def overload(self) -> float:
        """Return `overload_rate` in the thresholds' unit. `none` is infinite."""
        return overload_level(self.overload_rate, self.thresholds().unit, "thresholds'")


def overload_level(text: str, unit: str, whose: str) -> float:
    """Read the parameter `overload_rate` in `unit`, which is that of the `whose` kind."""
    if text in ("auto", "none"):
        return DetectorModel(unit).overload if text == "auto" else math.inf
    return _rate_above_zero(text, "overload_rate", unit, whose)


def _rate_above_zero(text: str, name: str, unit: str, whose: str) -> float:
    rate, given = _rate(text, name)
    if given != unit or rate == 0:
        cause = f"{text!r} is not a rate above zero of the {whose} kind"
        raise InputError(parameter(name), cause)
    return rate


def _rate(text: str, name: str) -> tuple[float, str]:
    value, kind = parse_any(text, [COUNT_RATE, DOSE_RATE], parameter(name))
    return value, "cps" if kind is COUNT_RATE else "usv_h"
