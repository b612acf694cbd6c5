"""The parameters of the Manchester layer for ROS 1, under our names."""

import math
from collections.abc import Mapping
from typing import Any

from radiation_core.errors import InputError, Place

_PREFIX = "radiation_layer."  # Their files hold the layer's parameters in a block of this name.
_RENAMED = {
    "radiation_radius": "radius",
    "radiation_footprint": "footprint",
    "use_lethal": "lethal",
}
_THRESHOLDS = {"lower_threshold": 1.0, "upper_threshold": 200.0}  # with their defaults
_COMBINATIONS: dict[int, dict[str, Any]] = {
    0: {"keep_unknown": False},
    1: {"keep_unknown": False, "merge": "overwrite"},
    2: {"keep_unknown": False, "merge": "addition"},
    3: {"keep_unknown": True},
}
_NAMES = (
    *_RENAMED,
    *(f"{name}_scale" for name in _THRESHOLDS),
    *("radiation_topic", "averaging_scale_length", "combination_method"),
    *("minimum_weight", "enabled"),
)


def from_legacy(parameters: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the parameters under our names, and remarks on those that were theirs.

    If any name is theirs, the thresholds and the weights take their defaults too.

    Raises:
        InputError: A value is wrong, or a setting is given under both its names.
    """
    ours = {name.removeprefix(_PREFIX): value for name, value in parameters.items()}
    theirs = {name: ours.pop(name) for name in _NAMES if name in ours}
    if not theirs:
        return dict(parameters), []
    changed = _thresholds(ours, theirs)
    if not ours.keys() & {"scale", "weighting", "power"}:
        theirs.setdefault("averaging_scale_length", 0.0)
    remarks: list[str] = []
    for old, value in theirs.items():
        for name, new in _translated(old, value, remarks).items():
            if name in ours:
                raise InputError(_place(old), f"it sets {name}, which is given too. Keep one.")
            changed[name] = new
    listed = ", ".join(f"{name}: {value!r}" for name, value in changed.items())
    return ours | changed, [f"The Manchester layer's parameters are read as {listed}", *remarks]


def _translated(name: str, value: Any, remarks: list[str]) -> dict[str, Any]:
    if name in _RENAMED:
        return {_RENAMED[name]: value}
    if name == "radiation_topic":
        return {"readings": [value]}
    if name == "averaging_scale_length":
        equal = {"weighting": "inverse_distance", "power": 0.0}
        return {"scale": value} if _number(name, value) else equal
    if name == "combination_method":
        if _number(name, value) not in _COMBINATIONS:
            raise InputError(_place(name), f"{value!r} is not 0, 1, 2 or 3")
        if value in (1, 2):
            remarks.append(f"{name} {value} is only for other_masks: Nav2 merges by maximum")
        return _COMBINATIONS[value]
    if name == "minimum_weight" and _number(name, value):
        remarks.append(f"{name} is ignored: every cell that a reading reaches has a rate")
    if name == "enabled" and value is not True:
        raise InputError(_place(name), "the layer is on while it runs. Turn off Nav2's filter.")
    return {}


def _thresholds(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """A bare number is in cps, times its power of ten. Crossed ones are swapped, as by theirs."""
    rates = {}
    for name, default in _THRESHOLDS.items():
        value, scale = ours.get(name, default), f"{name}_scale"
        if abs(power := _number(scale, theirs.get(scale, 0))) > 30:
            raise InputError(_place(scale), f"{power} is not a power of ten from -30 to 30")
        if not isinstance(value, str):
            rates[name] = _number(name, value) * 10**power
        elif power:
            raise InputError(_place(scale), f"it cannot go with {value!r}, which has a unit")
    lower, upper = (rates.get(name, math.nan) for name in _THRESHOLDS)
    if lower >= upper:
        rates = dict(zip(_THRESHOLDS, (upper, lower + 0.1), strict=True))
    return {name: f"{rate:.12g} cps" for name, rate in rates.items()}


def _number(name: str, value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise InputError(_place(name), f"{value!r} is not a number")
    return value


def _place(name: str) -> Place:
    return Place(f"parameter {name}")
