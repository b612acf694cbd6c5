"""Quantities written as text, such as `13.9 1/m`. Every one needs its unit.

Letter case is kept wherever it carries meaning: `mBq` is never `MBq`.
"""

import datetime
import math
import re
import unicodedata
from dataclasses import dataclass

from radiation_core.errors import InputError, Place, nearest

_PREFIXES = {"p": -12, "n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15}
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(nan|inf(inity)?)\b", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Kind:
    """A kind of quantity: its name, its working unit, and each spelling's size in that unit."""

    name: str
    unit: str
    spellings: dict[str, float]


def _prefixed(unit: str, size: float) -> dict[str, float]:
    return {prefix + unit: size * 10.0**power for prefix, power in _PREFIXES.items()}


def _per_time(amounts: dict[str, float]) -> dict[str, float]:
    per_hour = {"h": 1.0, "hr": 1.0, "min": 60.0, "s": 3600.0}
    return {f"{a}/{t}": size * n for a, size in amounts.items() for t, n in per_hour.items()}


_METRES = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
_SIEVERTS = _prefixed("Sv", 1e6) | _prefixed("rem", 1e4)
_ABSORBED = _prefixed("Gy", 1e6) | {"cGy": 1e4} | _prefixed("rad", 1e4)
# An exposure of 1 R is 2.58e-4 C/kg, which at 33.97 J/C is 8.76 mGy in air.
_GRAYS = _prefixed("Gy", 1e6) | {"cGy": 1e4} | _prefixed("R", 8760.0)

LENGTH = Kind("length", "m", _METRES | {"in": 0.0254, "ft": 0.3048})
AREA = Kind("area", "cm2", {"mm2": 1e-2, "cm2": 1.0, "m2": 1e4})
ANGLE = Kind("angle", "rad", {"rad": 1.0} | dict.fromkeys(["deg", "degrees", "°"], math.pi / 180))
TIME = Kind("time", "s", {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0})
ATTENUATION = Kind(
    "attenuation coefficient",
    "1/m",
    {form.format(u): 1 / size for u, size in _METRES.items() for form in ("1/{}", "/{}", "{}-1")},
)
DENSITY = Kind("density", "g/cm3", {"g/cm3": 1.0, "g/cc": 1.0, "kg/m3": 1e-3, "t/m3": 1.0})
COUNT_RATE = Kind(
    "count rate",
    "cps",
    {"cps": 1.0, "CPS": 1.0, "kcps": 1e3, "KCPS": 1e3, "cpm": 1 / 60, "CPM": 1 / 60},
)
ACTIVITY = Kind("activity", "Bq", _prefixed("Bq", 1.0) | _prefixed("Ci", 3.7e10))
ENERGY = Kind("energy", "keV", {"eV": 1e-3, "keV": 1.0, "MeV": 1e3})
DOSE = Kind("dose", "µSv", _SIEVERTS)
DOSE_RATE = Kind("dose rate", "µSv/h", _per_time(_SIEVERTS))
KERMA_RATE = Kind("air kerma rate", "µGy/h", _per_time(_GRAYS))
ABSORBED_DOSE = Kind("absorbed dose", "µGy", _ABSORBED)
ABSORBED_DOSE_RATE = Kind("absorbed dose rate", "µGy/h", _per_time(_ABSORBED))
FLUENCE_RATE = Kind("fluence rate", "1/(cm² s)", {"1/(cm2s)": 1.0, "1/cm2/s": 1.0, "/cm2/s": 1.0})
SHARE = Kind("share", "%", {"%": 0.01})


def parse_number(text: str, place: Place | None) -> float:
    """Read a finite number with a decimal point or a decimal comma."""
    text = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        raise InputError(place, f"{text!r} is not a number")
    if _THOUSANDS.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise InputError(place, f"{text!r} is ambiguous. Write {whole} or {decimal}.")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        raise InputError(place, f"write {text!r} without thousands separators") from None
    if not math.isfinite(number):
        raise InputError(place, f"{text!r} is not a finite number")
    return number


def plain_unit(written: str) -> str:
    """Spell a unit as a kind's table does: `µSv / h` is `uSv/h`, and `cm²` is `cm2`."""
    unit = unicodedata.normalize("NFKC", written).replace("μ", "u").replace("−", "-")
    return unit.replace("^", "").replace(" ", "")


def parse_any(text: str, kinds: list[Kind], place: Place | None) -> tuple[float, Kind]:
    """Read a quantity of one of several kinds, zero or more, and say which kind it was."""
    text = " ".join(text.replace("−", "-").split())
    name, example = kinds[0].name, kinds[0].unit
    match = _NUMBER.match(text)
    if match is None:
        raise InputError(place, f"{text!r} is not a number with a unit, such as '2 {example}'")
    number, written = parse_number(match.group(), place), text[match.end() :].strip()
    if not written:
        raise InputError(place, f"{text!r} has no unit. Write, for instance, '{text} {example}'.")
    if number < 0:
        raise InputError(place, f"the {name} {text!r} is negative")
    unit = plain_unit(written)
    for kind in kinds:
        if unit in kind.spellings:
            if not math.isfinite(value := number * kind.spellings[unit]):
                raise InputError(place, f"{text!r} is too large")
            return value, kind
    advice = _advice(unit, [spelling for kind in kinds for spelling in kind.spellings], example)
    raise InputError(place, f"unknown unit {written!r} for the {name} {text!r}. {advice}")


def _advice(unit: str, spellings: list[str], example: str) -> str:
    same_letters = [spelling for spelling in spellings if spelling.lower() == unit.lower()]
    if same_letters:
        return f"Letter case matters: {' or '.join(map(repr, same_letters))}?"
    match = nearest(unit, spellings)
    return f"Did you mean {match!r}?" if match else f"Use a unit such as {example!r}."


def parse_quantity(text: str, kind: Kind, place: Place | None) -> float:
    """Read a quantity, zero or more, and return it in the kind's working unit."""
    return parse_any(text, [kind], place)[0]


def activity_text(becquerels: float, digits: int = 3) -> str:
    """Write an activity with its prefix, as `3.7 GBq`."""
    rounded = float(f"{becquerels:.{digits}g}")
    power = min(int(math.log10(max(rounded, 1)) // 3), 5)
    return f"{rounded / 1000**power:.{digits}g} {' kMGTP'[power].strip()}Bq"


def parse_shares(text: str, place: Place | None) -> list[tuple[str, float]]:
    """Read one name, or names with percentages that make 100: `Cs-137 70%, Co-60 30%`."""
    parts = [part.strip() for part in re.split(r"[;+\n]|(?<=%)\s*,?|,(?!\d)", text) if part.strip()]
    if len(parts) == 1 and "%" not in text:
        return [(parts[0], 1.0)]
    shares = []
    for part in parts:
        if not (match := re.fullmatch(r"(.+?)[\s:=]+(\S+\s*%)", part)):
            raise InputError(place, f"{part!r} needs a name and then its share, such as 30%")
        shares.append((match[1], parse_quantity(match[2], SHARE, place)))
    if abs((total := sum(share for _, share in shares)) - 1) > 0.01:
        raise InputError(place, f"the shares add up to {100 * total:g}%, and must make 100%")
    return [(name, share / total) for name, share in shares]


def parse_date(text: str, place: Place | None) -> datetime.datetime:
    """Read an ISO 8601 date, or date and time, in UTC unless it says otherwise."""
    try:
        date = datetime.datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
    except ValueError:
        raise InputError(
            place, f"{text!r} is no date. Write year-month-day, as 2021-07-31."
        ) from None
    return date if date.tzinfo else date.replace(tzinfo=datetime.timezone.utc)
