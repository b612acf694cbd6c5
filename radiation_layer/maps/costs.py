"""A survey's cost mask, and the thresholds that it is drawn with."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place
from radiation_core.reading import UNITS
from radiation_layer.cost import HIGHEST, Thresholds
from radiation_layer.logs.log import Log
from radiation_layer.logs.rate_units import parse_rate
from radiation_layer.maps.batch import Estimate
from radiation_layer.settings import LayerSettings


def choose_thresholds(given: tuple[str, str] | None, log: Log) -> Thresholds:
    """Return those given, or the layer's. It has none for dose rates, whose scale is relative."""
    if given is None:
        if (default := LayerSettings().thresholds()).unit == log.unit:
            return default
        upper = float(np.quantile(log.values, 0.9)) or float(log.values.max()) or 1.0
        return Thresholds(0.0, upper, log.unit)
    place = Place("--thresholds")
    low, high = (parse_rate(text, place) for text in given)
    if {low.name, high.name} != {log.unit}:
        raise InputError(
            place, f"the readings are in {UNITS[log.unit][0]}. Give that kind of rate."
        )
    if high.size <= low.size:
        raise InputError(place, f"{given[1]!r} is not above {given[0]!r}")
    return Thresholds(low.size, high.size, log.unit)


def mask_of(estimate: Estimate, thresholds: Thresholds) -> NDArray[np.int8]:
    """Return the layer's mask: 1 to 99, or -1 for no cost."""
    mask = thresholds.mask(estimate.rates)
    mask[estimate.saturated] = HIGHEST
    return mask
