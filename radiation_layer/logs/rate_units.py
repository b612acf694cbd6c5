"""The unit of a column or a field: what its name states, or what the user says. Never a guess."""

import math
import re
import unicodedata
from typing import NamedTuple

from radiation_core.errors import InputError, Place
from radiation_core.units import COUNT_RATE, DOSE_RATE, parse_any

_SECONDS = {
    "s": 1,
    "sec": 1,
    "second": 1,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
}
_PER = rf"(?: per | |(?=h))(?P<time>{'|'.join(_SECONDS)})"
_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
_DOSE = re.compile(rf"(?P<prefix>{'|'.join(_PREFIXES)}) ?(?P<base>sv|sieverts?|rem){_PER}")
_COUNTS = re.compile(rf"(?P<kilo>k ?)?(?:cp(?P<letter>[sm])|(?:counts?|cts|imp){_PER})")
# The words that may stand before a unit. Any other might scale it, as in `kilo cps`.
_LABELS = re.compile(
    r"((ambient|avg|average|beta|corrected|count|countrate|detector|dose|doserate|equivalent|gamma"
    r"|geiger|gm|gross|in|mean|net|neutron|rad|radiation|rate|raw|reading|total|value) )*"
)


class RateUnit(NamedTuple):
    """A unit of readings, `cps` or `usv_h`, and how many of it one of the file's units is."""

    name: str
    size: float


def words(text: str) -> str:
    """Keep only letters and digits, in lower case: `Dose_µSv/h` gives `dose usv h`."""
    text = unicodedata.normalize("NFKC", text).lower().replace("μ", "u")
    return " ".join(re.findall(r"[^\W_]+|[?\ufffd]", text))


def stated_unit(name: str) -> RateUnit | None:
    """Return the unit that a name such as `CPM` or `dose_rate_nSv_h` ends in, if it has one."""
    text = _LABELS.sub("", words(name), count=1)
    if match := _DOSE.fullmatch(text):
        dose = _PREFIXES[match["prefix"]] * (1e4 if match["base"] == "rem" else 1e6)
        return RateUnit("usv_h", dose * 3600 / _SECONDS[match["time"]])
    if match := _COUNTS.fullmatch(text):
        seconds = _SECONDS[match["time"] or {"s": "s", "m": "min"}[match["letter"]]]
        return RateUnit("cps", (1e3 if match["kilo"] else 1.0) / seconds)
    return None


def parse_rate(text: str, place: Place) -> RateUnit:
    """Read a count rate or a dose rate with its unit."""
    size, kind = parse_any(text, [COUNT_RATE, DOSE_RATE], place)
    return RateUnit("cps" if kind is COUNT_RATE else "usv_h", size)


def settle_unit(
    name: str, stated: list[RateUnit | None], given: str | None, place: Place
) -> RateUnit:
    """Return the one unit on which the file's statements and the option `--unit` agree."""
    units = [unit for unit in stated if unit]
    if given is not None:
        units.append(stated_unit(given) or parse_rate(f"1 {given}", Place("--unit")))
    if not units:
        cause = f"{name!r} states no unit that is known. Give --unit, such as cps, cpm or uSv/h."
        raise InputError(place, cause)
    first = units[0]
    if any(u.name != first.name or not math.isclose(u.size, first.size) for u in units):
        other = "" if given is None else f", counting --unit {given}"
        raise InputError(place, f"{name!r} is given more than one unit{other}")
    return first
