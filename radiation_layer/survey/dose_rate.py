"""`radiation_msgs/DoseRate`, which states its own unit and counting window.

A unit that the user gives wins, with a warning, since a driver may leave `units` at zero.
"""

import math
from dataclasses import replace
from typing import Any

from radiation_core.errors import InputError, Place
from radiation_layer.survey.topics import DetectorTopic

TYPE = "radiation_msgs/msg/DoseRate"
FIELD = "rate"
_UNITS = {0: "cps", 1: "Gy/h", 2: "Sv/h"}  # 3 is Bq, which is no rate at the detector.
_SIZES = {0: ("cps", 1.0), 1: ("ugy_h", 1e6), 2: ("usv_h", 1e6)}


def is_dose_rate(message: Any) -> bool:
    """Tell the message by its name and fields, since labs copy it into packages of their own."""
    return (
        type(message).__name__.endswith("DoseRate")
        and hasattr(message, FIELD)
        and hasattr(message, "integration_time")
        and isinstance(getattr(message, "units", None), int)
    )


def unit_of(message: Any, place: Place) -> tuple[str, float]:
    """Return the unit of readings that `rate` converts to, and the factor."""
    if message.units not in _SIZES:
        known = ", ".join(f"{number} for {unit}" for number, unit in _UNITS.items())
        raise InputError(place, f"its messages have units = {message.units}. A rate has {known}.")
    return _SIZES[message.units]


def overruled(message: Any, unit: str, factor: float, option: str) -> str:
    """Return a warning if the user's `option` gives another unit than the message does."""
    own, size = _SIZES.get(message.units, ("", 0.0))
    if unit == own and math.isclose(factor, size):
        return ""
    stated = _UNITS.get(message.units, "no rate")
    return (
        f"the messages have units = {message.units}, which is {stated}, but they are read as "
        f"{option} says. Unless the driver is wrong, leave that out."
    )


def completed(detector: DetectorTopic, message: Any) -> tuple[DetectorTopic, str]:
    """Return a live detector with what a DoseRate states, and a warning if they disagree."""
    if detector.field not in ("", FIELD) or not is_dose_rate(message):
        return detector, ""
    detector = replace(detector, duration=float(message.integration_time) or detector.duration)
    if detector.field:
        return detector, overruled(message, detector.unit, detector.factor, "field= with unit=")
    unit, factor = unit_of(message, place := Place(detector.topic))
    if unit == "ugy_h":
        cause = "its messages are in Gy/h. To take that for Sv/h, add field=rate unit=Sv/h."
        raise InputError(place, cause)
    return replace(detector, field=FIELD, unit=unit, factor=factor), ""
