"""Nuclides: their names, radiations, daughters and decay.

Lines and half-lives are those of UKAEA's decay_2012 library, as the package `actigamma` ships it.
"""

import functools
import json
import math
import re
from typing import Any

import numpy as np

from gazebo_radiation.physics.package_data import data_file
from radiation_core.errors import InputError, Place, nearest
from radiation_core.transforms import Floats

SHORT_LIVED = 40 * 86400.0  # s. It takes in U-238's daughter Th-234, at 24 days.
_NEUTRONS_PER_DECAY = {"Cf-252": 0.1164}  # 3.09% of its decays are fissions, with 3.77 each
_SECTIONS = {"gamma": ("gamma", "x-ray"), "beta": ("beta",), "alpha": ("alpha",)}
_STEPS = {"beta": 10_000, "ec": -10_000, "alpha": -20_040}  # in ZAI = 10000 Z + 10 A + isomer

# The library does not say which state a decay ends in. These feed an isomer, with that share.
_FEEDS_ISOMER = {
    "Cs-137": ("Ba-137m", 0.944),
    "Mo-99": ("Tc-99m", 0.877),
    "Th-234": ("Pa-234m", 1.0),
    "Sn-113": ("In-113m", 1.0),
    "Cd-109": ("Ag-109m", 1.0),
    "Pd-109": ("Ag-109m", 1.0),
    "Pd-103": ("Rh-103m", 1.0),
    "Ru-103": ("Rh-103m", 0.988),
    "Zr-89": ("Y-89m", 0.999),
    "Zr-93": ("Nb-93m", 0.975),
    "Zr-95": ("Nb-95m", 0.011),
    "Ce-144": ("Pr-144m", 0.01),
    "Fe-52": ("Mn-52m", 1.0),
    "Sb-125": ("Te-125m", 0.231),
    "Sb-127": ("Te-127m", 0.177),
    "Sn-126": ("Sb-126m", 1.0),
    "I-131": ("Xe-131m", 0.012),
    "I-133": ("Xe-133m", 0.029),
    "I-135": ("Xe-135m", 0.166),
    "Pu-239": ("U-235m", 0.999),
}
# Their daughters have isomers too, and are known to be reached in the ground state.
_FEEDS_GROUND = {
    *("Am-241", "Ba-133", "Bi-212", "Bi-214", "Co-57", "Cs-134", "Eu-152", "Eu-154", "Ir-192"),
    *("Pa-234", "Pa-234m", "Pb-210", "Pb-211", "Pb-212", "Pb-214", "Po-210", "Po-211", "Po-212"),
    *("Ru-106", "Se-75", "Sr-90", "Tc-99m", "Te-132", "Tl-207", "Tl-208", "U-238", "Y-90"),
    *("Bi-211", "Lu-177", "Kr-85", "Sr-85", "Sr-89", "Tc-99", "Xe-133", "Y-88", "In-111"),
}
_SPELLINGS = (
    re.compile(r"(?P<symbol>[a-z]{1,2})[- _]?(?P<mass>\d{1,3})[- _]?(?P<state>[mn]?)"),
    re.compile(r"(?P<mass>\d{1,3})(?P<state>)[- _]?(?P<symbol>[a-z]{1,2})"),
    re.compile(r"(?P<mass>\d{1,3})(?P<state>m)[- _]?(?P<symbol>[a-z]{1,2})"),
)


@functools.cache
def _library() -> tuple[str, dict[str, tuple[int, int]]]:
    """Return the file's text, and each nuclide's ZAI and place in it. Parsing it all is slow."""
    text = data_file("actigamma", "lines_decay_2012.min.json").read_text(encoding="utf-8")
    heads = re.finditer(r'"([A-Z][a-z]?)(\d+[a-z]?)":\s*(\{)\s*"zai":\s*(\d+)', text)
    return text, {f"{head[1]}-{head[2]}": (int(head[4]), head.start(3)) for head in heads}


@functools.cache
def _entry(name: str) -> dict[str, Any]:
    text, index = _library()
    entry, _ = json.JSONDecoder().raw_decode(text, index[name][1])
    lines = {key: _lines(entry[key]) for key in (*_STEPS, "gamma", "x-ray") if key in entry}
    return {"zai": entry["zai"], "half_life": entry["halflife"], **lines}


def _lines(section: dict[str, Any]) -> Floats:
    """Return energies in keV and their numbers in each decay, as two rows."""
    lines = section.get("lines") or {}
    numbers = np.multiply(lines.get("intensities", []), lines.get("norms", []))
    return np.array([np.divide(lines.get("energies", []), 1000), numbers])


@functools.cache
def _by_zai() -> dict[int, str]:
    return {zai: name for name, (zai, _) in _library()[1].items()}


def find_nuclide(text: str, place: Place | None) -> str:
    """Return the name `Cs-137` for `Cs137`, `cs-137` or `137Cs`."""
    plain = text.strip().lower().replace("‑", "-").replace("–", "-")
    matches = filter(None, (spelling.fullmatch(plain) for spelling in _SPELLINGS))
    names = [f"{m['symbol'].capitalize()}-{m['mass']}{m['state']}" for m in matches]
    for name in names:
        if name in _library()[1]:
            return name
    common = [*_FEEDS_ISOMER, *_FEEDS_GROUND, "Co-60", "Na-22", "Ra-226", "Cf-252"]
    written = names[0] if names else text
    match = nearest(written, common, cutoff=0.8) or nearest(written, _library()[1], cutoff=0.5)
    advice = f"Did you mean {match!r}?" if match else "Write it as Cs-137."
    raise InputError(place, f"unknown or stable nuclide {text!r}. {advice}")


def half_life(name: str) -> float:
    """Return the half-life in s."""
    return _entry(name)["half_life"]


@functools.cache
def _daughters(name: str) -> dict[str, float]:
    """Return the radioactive daughters, and the share of the decays that gives each."""
    entry = _entry(name)
    ground = entry["zai"] // 10 * 10
    shares = {ground + step: entry[mode][1].sum() for mode, step in _STEPS.items() if mode in entry}
    total = sum(shares.values())
    if entry["zai"] != ground and total < 0.9999:
        shares[ground] = 1 - total  # what is left of an isomer's decays ends in its ground state
    elif total:
        shares = {zai: share / total for zai, share in shares.items()}
    if name in _FEEDS_ISOMER:
        isomer, share = _FEEDS_ISOMER[name]
        zai = _entry(isomer)["zai"]
        shares |= {zai: share, zai - 1: max(shares.get(zai - 1, 0.0) - share, 0.0)}
    return {_by_zai()[zai]: s for zai, s in shares.items() if zai in _by_zai() and s > 1e-4}


@functools.cache
def family(name: str) -> tuple[dict[str, float], dict[str, float]]:
    """Return a nuclide with its short-lived daughters, and the longer-lived ones that follow.

    The first holds activities for 1 Bq of the nuclide, in equilibrium. The second holds the share
    of its decays that ends in each.
    """
    members: dict[str, float] = {}
    later: dict[str, float] = {}
    longest = min(SHORT_LIVED, half_life(name) / 3)

    def visit(member: str, activity: float, share: float) -> None:
        members[member] = members.get(member, 0.0) + activity
        for daughter, branch in _daughters(member).items():
            if half_life(daughter) > longest:
                later[daughter] = later.get(daughter, 0.0) + share * branch
            elif share * branch > 1e-6:
                lag = 1 / (1 - half_life(daughter) / half_life(name))  # transient equilibrium
                visit(daughter, activity * branch * lag, share * branch)

    visit(name, 1.0, 1.0)
    return members, later


def unknown_isomers(name: str) -> list[str]:
    """Name the isomers that the family's decays may feed, for all that the data say."""
    isomers = []
    for member, activity in family(name)[0].items():
        entry = _entry(member)
        if activity > 0.01 and member not in _FEEDS_ISOMER and member not in _FEEDS_GROUND:
            ends = [entry["zai"] // 10 * 10 + step + 1 for m, step in _STEPS.items() if m in entry]
            isomers += [_by_zai()[zai] for zai in ends if zai in _by_zai()]
    return isomers


def decayed(activities: dict[str, float], seconds: float) -> dict[str, float]:
    """Return the activities of families after a time, with the longer-lived daughters grown in.

    Going back in time, each nuclide is only scaled by its own half-life.
    """
    if seconds <= 0:
        return {
            name: a * 2 ** min(-seconds / half_life(name), 1000) for name, a in activities.items()
        }
    result: dict[str, float] = {}

    def follow(name: str, rates: list[float], weight: float) -> None:
        # Bateman's sum for one path through the chain. Its terms cancel, so tiny results are noise.
        terms = [
            weight * math.exp(-rate * seconds) / math.prod(o - rate for o in rates if o is not rate)
            for rate in rates
        ]
        if (activity := math.fsum(terms)) <= 1e-9 * max(map(abs, terms)):
            activity = 0.0
        result[name] = result.get(name, 0.0) + activity
        for daughter, share in family(name)[1].items():
            rate = math.log(2) / half_life(daughter) * (1 + 1e-9 * len(rates))
            follow(daughter, [*rates, rate], weight * share * rate)

    for name, activity in activities.items():
        follow(name, [math.log(2) / half_life(name)], activity)
    least = 1e-9 * sum(result.values())
    return {name: a for name, a in result.items() if name in activities or a > least}


def radiation(activities: dict[str, float], particle: str) -> Floats:
    """Return energies in keV and particles a second, as two rows, for families' activities in Bq.

    A beta's energy is its branch's end point. Positrons count as their annihilation photons only.
    """
    parts = [np.empty((2, 0))]
    for head, activity in activities.items():
        for name, relative in family(head)[0].items():
            entry, scale = _entry(name), [[1.0], [activity * relative]]
            parts += [entry[key] * scale for key in _SECTIONS.get(particle, ()) if key in entry]
            if particle == "neutron" and name in _NEUTRONS_PER_DECAY:
                parts.append(np.array([[2130.0], [_NEUTRONS_PER_DECAY[name]]]) * scale)
    lines = np.concatenate(parts, axis=1)
    return lines[:, (lines > 0).all(axis=0)]
