"""A source's strength as text, so that it keeps the unit that its user gave it."""

import re
from dataclasses import replace

from radiation_core.errors import InputError
from radiation_core.units import parse_number
from world_builder.site.records import SiteSource

STRENGTHS = ("activity", "rate_at_1m")


def split_strength(text: str) -> tuple[float, str]:
    """Return the number and the unit of `3.7 GBq`."""
    if not (match := re.fullmatch(r"\s*(\+?[\d.,]+(?:[eE][-+−]?\d+)?)(.+)", text, re.S)):
        raise InputError(None, f"{text!r} is no strength of a source")
    return parse_number(match[1], None), match[2].strip()


def strength_of(source: SiteSource) -> dict[str, str]:
    """Return the settings that say what a source emits, and how much."""
    keys = ("nuclide", "energy", *STRENGTHS, "date")
    return {key: str(source.settings[key]) for key in keys if key in source.settings}


def scaled(source: SiteSource, factor: float) -> SiteSource:
    settings = dict(source.settings)
    for key in filter(settings.__contains__, STRENGTHS):
        number, unit = split_strength(str(settings[key]))
        settings[key] = f"{number * factor:.12g} {unit}"
    return replace(source, settings=settings)
