"""The thresholds of a survey's cost mask, and the blind spots in it."""

from dataclasses import replace

import numpy as np

from radiation_analysis.logs.log import Log
from radiation_analysis.logs.rate_units import parse_rate
from radiation_analysis.maps.interpolation import Estimate
from radiation_core.errors import InputError, Place
from radiation_layer.settings import LayerSettings, Thresholds


def choose_thresholds(lower: str | None, upper: str | None, log: Log) -> Thresholds:
    """Return those given, or the layer's. It has none for dose rates, whose scale is relative."""
    if (usual := LayerSettings().thresholds()).unit != log.unit:
        top = float(np.quantile(log.values, 0.9)) or float(log.values.max()) or 1.0
        usual = Thresholds(0.0, top, log.unit)
    label = log.label
    low, high = _rate(lower, "--lower", log, usual.lower), _rate(upper, "--upper", log, usual.upper)
    if high <= low:
        raise InputError(
            Place("--upper"), f"{high:g} {label} is not above --lower, {low:g} {label}"
        )
    return Thresholds(low, high, log.unit)


def fixed_upper(upper: str | None, log: Log) -> float:
    """Return the upper threshold, or infinity if it will depend on which readings are kept."""
    usual = LayerSettings().thresholds()
    return _rate(upper, "--upper", log, usual.upper if usual.unit == log.unit else np.inf)


def _rate(text: str | None, option: str, log: Log, default: float) -> float:
    if text is None:
        return default
    if (given := parse_rate(text, Place(option))).name != log.unit:
        raise InputError(Place(option), f"the readings are in {log.label}. Give that kind of rate.")
    return given.size


def with_blind_spots(estimate: Estimate) -> Estimate:
    """Mark as saturated what saturated cells surround: a paralysable counter is blind there."""
    from scipy.ndimage import binary_fill_holes

    inside = binary_fill_holes(estimate.saturated) & ~np.isnan(estimate.rates)
    return replace(estimate, saturated=estimate.saturated | inside)
