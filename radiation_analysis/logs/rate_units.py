"""The unit of a column or a field: what its name states, or what the user says. Never a guess."""

import functools
import math
import re
import unicodedata
from typing import NamedTuple

from radiation_core.errors import InputError, Place
from radiation_core.units import COUNT_RATE, DOSE_RATE, KERMA_RATE, parse_any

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
_PER = rf"(?: per |per|p| |(?=h))(?P<time>{'|'.join(_SECONDS)})"
_PREFIXES = {"": 1.0, "k": 1e3, "kilo": 1e3, "c": 1e-2, "m": 1e-3, "milli": 1e-3}
_PREFIXES |= dict.fromkeys(["u", "micro", "mikro", "mu", "mc", "mk"], 1e-6)
_PREFIXES |= {"n": 1e-9, "nano": 1e-9, "p": 1e-12, "pico": 1e-12}
_BASES = {"sv": "Sv", "sievert": "Sv", "rem": "rem", "gy": "Gy", "gray": "Gy"}
_BASES |= dict.fromkeys(["r", "roentgen", "röntgen"], "R")
_RATE = re.compile(
    rf"\b(?P<prefix>{'|'.join(_PREFIXES)})(?P<gap> ?)(?:cp(?P<letter>[sm])"
    rf"|(?:(?:counts?|cts|imp)|(?P<base>{'|'.join(_BASES)})s??){_PER})(?:1| 1)?\b"
)
# What might scale a unit that it stands beside, or make another quantity of it: `cps (x1000)`.
_SCALES = re.compile(
    r"[?\ufffd]|\b(x ?\d+|\d+ ?x|\d*e ?\d+|0 0*1|10+(?! ?([cm]?m|ft|m?s|min|[km]ev)\b)"
    r"|thousands?|millions?|hundreds?|tenths|kilo|mega|milli|micro|nano|log\d*|ln|per|percent"
    r"|ratio|[cd]?m2|kg|[km]?bq)\b"
)
_GLUED = re.compile(r"(?<=[a-jl-z\d])(?=C[Pp][SsMm])|(?<=[a-z\d]{2})(?=[uµμ](Sv|Gy|R))")  # GammaCPS
_DEPTH = re.compile(r"(?i)(?<![a-z])H ?[*p'] ?[(_]?(10|0[.,]07)\)?")  # H*(10) and Hp(10)
_KINDS = {"cps": COUNT_RATE, "usv_h": DOSE_RATE, "ugy_h": KERMA_RATE}

LABELS = {name: kind.unit for name, kind in _KINDS.items()}
"""How each unit of a log is written for people."""


class RateUnit(NamedTuple):
    """A unit of readings, a key of `LABELS`, and how many of it one of the file's units is."""

    name: str
    size: float


def words(text: str) -> str:
    """Keep only letters and digits, in lower case: `Dose_µSv/h` gives `dose usv h`."""
    text = unicodedata.normalize("NFKC", text).lower().replace("μ", "u")
    return " ".join(re.findall(r"[^\W_]+|[?\ufffd]", text))


@functools.lru_cache(maxsize=256)  # A bag asks for each of its messages.
def stated_unit(name: str) -> RateUnit | None:
    """Return the one unit that stands anywhere in a name such as `Tube2_CPM` or `nGy/h (mean)`."""
    name = _DEPTH.sub(" ", name)
    if re.search(r"%|[*×/÷^] ?\d|MGy", name):  # The M may be mega, or milli with a capital.
        return None
    text = words(_GLUED.sub(" ", name))
    found = [match for match in _RATE.finditer(text) if _is_rate(match, name)]
    units = {_unit_of(match) for match in found}
    rest = _RATE.sub(" ", text)
    return units.pop() if len(units) == 1 and not _SCALES.search(rest) else None


def _is_rate(match: re.Match[str], name: str) -> bool:
    """`RH` is humidity, and `r_s` may be anything. Roentgens need a prefix and hours, or a `/`."""
    is_hourly = bool(match["prefix"]) and not match["gap"] and _SECONDS.get(match["time"]) == 3600
    return match["base"] != "r" or is_hourly or bool(re.search(r"(?i)r ?(/|per\b)", name))


def _unit_of(match: re.Match[str]) -> RateUnit | None:
    prefix, base = match["prefix"], match["base"]
    if match["gap"] and len(prefix) == 1:
        # A letter apart is a prefix, or a name: `K_cps` is a spectrometer's potassium window.
        if not base:
            prefix = prefix if prefix == "k" else ""
        is_alone = re.search(r"(^|dose |rate |in )$", match.string[: match.start()])
        if prefix in ("k", "c", "p") or (prefix in ("m", "n") and not is_alone):
            return None
    if base:
        name, size = parse_rate(f"1 {_BASES[base]}/h", Place(base))
        return RateUnit(name, size * _PREFIXES[prefix] * (3600 / _SECONDS[match["time"]]))
    seconds = _SECONDS[match["time"] or {"s": "s", "m": "min"}[match["letter"]]]
    return RateUnit("cps", _PREFIXES[prefix] / seconds) if prefix in ("", "k", "kilo") else None


def parse_rate(text: str, place: Place) -> RateUnit:
    """Read a count rate, a dose rate or an air kerma rate, with its unit."""
    size, kind = parse_any(text, list(_KINDS.values()), place)
    return RateUnit(next(name for name in _KINDS if _KINDS[name] is kind), size)


def given_unit(text: str) -> RateUnit:
    """Read the option `--unit`."""
    return stated_unit(text) or parse_rate(f"1 {text}", Place("--unit"))


def settle_unit(
    name: str, stated: list[RateUnit | None], given: str | None, place: Place
) -> RateUnit:
    """Return the one unit on which the file's statements and the option `--unit` agree."""
    units = [unit for unit in stated if unit]
    if given is not None:
        units.append(given_unit(given))
    if not units:
        cause = f"{name!r} states no unit that is known. Give --unit, such as cps, cpm or uSv/h."
        raise InputError(place, cause)
    first = units[0]
    if any(u.name != first.name or not math.isclose(u.size, first.size) for u in units):
        other = "" if given is None else f", counting --unit {given}"
        raise InputError(place, f"{name!r} is given more than one unit{other}")
    return first
