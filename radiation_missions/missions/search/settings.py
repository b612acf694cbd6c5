"""What a search is told."""

from dataclasses import dataclass

from radiation_core.settings import POSITIVE, Range, Settings, setting
from radiation_core.units import COUNT_RATE, LENGTH


@dataclass(frozen=True)
class SearchSettings(Settings):
    """When to stop, and what dose is worth."""

    weakest: float = setting(
        "1000 cps", "The weakest source to rule out, as its rate at 1 m.", POSITIVE, kind=COUNT_RATE
    )
    precision: float = setting(
        "5 cm", "The standard deviation wanted of a source's place.", POSITIVE, kind=LENGTH
    )
    dear_rate: float = setting(
        "10 kcps", "The rate at which a second costs double.", POSITIVE, kind=COUNT_RATE
    )
    lanes: float = setting(1.0, "The boustrophedon's spacing, in m.", Range(0.1))
