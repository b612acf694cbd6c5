"""The ageing recipe: what happens in a generation, and to which items."""

import fnmatch
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from radiation_core.errors import InputError, Place
from radiation_core.units import LENGTH, SHARE, Kind, parse_quantity
from radiation_core.yaml_files import Entry
from world_builder.ageing.strengths import STRENGTHS, split_strength
from world_builder.recipe import world_settings
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Rgb, Section, read_colour
from world_builder.site.records import Item, SiteSource, TagText

Span = tuple[float, float]
_YEARS = dict.fromkeys(("y", "yr", "a", "year", "years"), 365.25)
_MONTHS = dict.fromkeys(("month", "months"), 365.25 / 12)
_DAYS = {"h": 1 / 24, "d": 1.0, "day": 1.0, "days": 1.0, "week": 7.0, "weeks": 7.0}
_INTERVAL = Kind("interval", "years", _YEARS | _MONTHS | _DAYS)  # Its values are in days.
_RATE = Kind(
    "corrosion rate",
    "mm/year",  # Its values are in m a day.
    {f"{a}/{b}": LENGTH.spellings[a] / 365.25 for a in ("um", "mm") for b in _YEARS},
)
_EMISSION = ("nuclide", "energy", *STRENGTHS, "particles", "cutoff")


@dataclass(frozen=True)
class AgeingRule:
    """A process, which befalls each item that matches `only` with a `chance` in a generation.

    Attributes:
        size: The range of a dent's depth or a bulge's height in m, of the share by which rust or
            discolouring grows, or of a source's strength in its own unit.
        reach: The range of a dent's or a bulge's radius, or of the length of a move, in m.
        at: Where on an item it starts, in the item's frame. By default anywhere.
        rate: How fast rust deepens, in m a day.
        spill: The share of its sources that a container loses when it is breached.
        source: The settings of a source, where the strength holds only its unit.
    """

    chance: float
    size: Span = (0.0, 0.0)
    reach: Span = (0.0, 0.0)
    colours: tuple[Rgb, ...] = ()
    rate: float = 0.0
    spill: float = 0.0
    source: TagText = field(default_factory=dict)
    at: tuple[float, ...] | None = None
    only: tuple[str, ...] = ()
    place: Place | None = None


DEFAULTS = {
    "remove": AgeingRule(0.01),
    "move": AgeingRule(0.02, reach=(0.5, 4.0)),
    "add": AgeingRule(0.005, reach=(0.5, 4.0)),
    "dents": AgeingRule(0.04, (0.015, 0.04), (0.1, 0.18)),
    "bulges": AgeingRule(0.02, (0.01, 0.025), (0.3, 0.4)),
    "corrosion": AgeingRule(
        0.08, (0.03, 0.1), colours=((72, 34, 18), (186, 98, 36)), rate=1e-4 / 365.25, spill=0.1
    ),
    "discolouring": AgeingRule(0.05, (0.1, 0.25), colours=((190, 185, 165),)),
}
_OWN_KEYS = {
    "remove": (),
    "move": ("distance",),
    "add": ("distance",),
    "dents": ("depth", "radius", "at"),
    "bulges": ("height", "radius", "at"),
    "corrosion": ("growth", "colours", "rate", "spill", "at"),
    "discolouring": ("growth", "colour"),
}
_KEYS = ("version", "date", "interval", "only", "share", "unique", *DEFAULTS, "sources")


@dataclass(frozen=True)
class Recipe:
    """The rules by process, and what holds for them all.

    Attributes:
        interval: The length of a generation, in days.
        date: The first day, for a world that has none.
        share: The share of the items that age, drawn once by the seed.
        roughness: The most by which noise shifts a surface, in m.
        mottle: The most by which noise darkens paint, as a share.
        patterns: How many patterns of noise the copies of one shape share.
    """

    rules: dict[str, tuple[AgeingRule, ...]]
    interval: float = 365.25
    date: str | None = None
    only: tuple[str, ...] = ()
    share: float = 1.0
    roughness: float = 0.0008
    mottle: float = 0.2
    patterns: int = 16
    place: Place | None = None


def item_matches(item: Item, patterns: tuple[str, ...]) -> bool:
    """Tell whether a pattern fits an item's name, ID or kind."""
    words = (item.name, item.id or item.name, item.kind)
    return any(w == p or fnmatch.fnmatchcase(w, p) for p in patterns for w in words)


def read_recipe(path: Path | str | None = None) -> Recipe:
    """Read a recipe. One that names no process, or no file at all, has all but `sources`."""
    given = world_settings.read_recipe(path, _KEYS, Path("the default recipe"))
    rules: dict[str, tuple[AgeingRule, ...]] = {
        name: (_rule(given, name),) for name in DEFAULTS if name in given
    }
    if "sources" in given:
        with Checker({}) as checker:
            rules["sources"] = tuple(_source(entry, checker) for entry in given.list("sources"))
    unique = given.section("unique", ("roughness", "mottle", "patterns"))
    roughness = unique.length("roughness", Recipe.roughness, zero=True)
    if roughness > 0.05:
        raise unique.error("roughness", "must be 5 cm or less")
    interval = _quantity(given, "interval", _INTERVAL, Recipe.interval)
    if interval > 365_250:
        raise given.error("interval", "must be 1,000 years or less")
    return Recipe(
        rules or {name: (rule,) for name, rule in DEFAULTS.items()},
        interval,
        world_settings.date_of(given),
        _patterns(given),
        _share(given, "share", 1.0),
        roughness,
        _share(unique, "mottle", Recipe.mottle),
        unique.count("patterns", Recipe.patterns),
        given["only"].place if "only" in given else None,
    )


def for_process(recipe: Recipe, process: str, items: tuple[str, ...], place: Place) -> Recipe:
    """Return a recipe of one process, which surely befalls the `items`, if any are named."""
    rules = recipe.rules.get(process, (DEFAULTS[process],) if process in DEFAULTS else ())
    if process == "sources" and not rules:
        raise InputError(None, "the recipe lists no 'sources' to attach")
    if not items:
        return replace(recipe, rules={process: rules})
    sure = tuple(replace(rule, chance=1.0, only=()) for rule in rules)
    return replace(recipe, rules={process: sure}, only=items, share=1.0, place=place)


def _rule(recipe: Section, name: str) -> AgeingRule:
    entry, usual = recipe[name], DEFAULTS[name]
    entry = Entry({}, entry.place) if entry.value == "" else entry
    given = Section(entry, repr(name), ("chance", "only", *_OWN_KEYS[name]))
    size, reach, colours = usual.size, usual.reach, usual.colours
    for key in given.entries:
        if key in ("depth", "height", "growth"):
            size = _span(given, key, _share if key == "growth" else Section.length)
        elif key in ("radius", "distance"):
            reach = _span(given, key, Section.length)
    if name in ("dents", "bulges") and size[1] > reach[1] / 2:
        cause = f"{name} of {size[1]:g} m need a 'radius' of {2 * size[1]:g} m or more"
        raise InputError(given.place, cause)
    if "colour" in given:
        colours = (read_colour(given["colour"]),)
    if "colours" in given:
        if len(given.list("colours")) != 2:
            raise given.error("colours", "needs two colours: that of old rust, and that of new")
        colours = tuple(map(read_colour, given.list("colours")))
    return AgeingRule(
        _share(given, "chance", usual.chance),
        size,
        reach,
        colours,
        _quantity(given, "rate", _RATE, usual.rate),
        _share(given, "spill", usual.spill),
        at=given.numbers("at", 3) if "at" in given else None,
        only=_patterns(given),
        place=given.place,
    )


def _source(entry: Entry, checker: Checker) -> AgeingRule:
    given = Section(entry, "a source", ("chance", "only", *_EMISSION))
    given.require("chance")
    settings, size = given.texts(key for key in _EMISSION if key not in STRENGTHS), (0.0, 0.0)
    keys = [key for key in STRENGTHS if key in given]
    if len(keys) != 1:
        raise InputError(given.place, "a source needs either an 'activity' or a 'rate_at_1m'")
    units: list[tuple[str, float]] = []

    def strength(section: Section, key: str) -> float:
        text = section.text(key)
        sample = SiteSource("sample", settings | {key: text})
        scene = checker.check(Item("sample", "source", sources=(sample,)), given.place)
        emission: Any = scene.sources[0].emission  # type: ignore[union-attr]
        if not emission.strength:
            raise section.error(key, "must be more than zero")
        number, unit = split_strength(text)
        units.append((emission.quantity, emission.strength / number))
        if len(units) == 1:
            settings[key] = unit
        if units[0][0] != emission.quantity:
            raise section.error(key, "needs both ends in the same kind of unit")
        return emission.strength / units[0][1]

    size = _span(given, keys[0], strength)
    chance = _share(given, "chance")
    return AgeingRule(chance, size, source=settings, only=_patterns(given), place=given.place)


def _span(given: Section, key: str, read: Callable[[Section, str], float]) -> Span:
    entry = given[key]
    ends = entry.value if isinstance(entry.value, list) else [entry, entry]
    if len(ends) != 2:
        raise given.error(key, "needs one value, or two as [least, most]")
    low, high = (read(Section(Entry({key: end}, entry.place), key, None), key) for end in ends)
    if low > high:
        raise given.error(key, "needs the smaller value first")
    return low, high


def _quantity(given: Section, key: str, kind: Kind, default: float) -> float:
    return parse_quantity(given.text(key), kind, given[key].place) if key in given else default


def _share(given: Section, key: str, default: float = 0.0) -> float:
    if (share := _quantity(given, key, SHARE, default)) > 1:
        raise given.error(key, "cannot be more than 100%")
    return share


def _patterns(given: Section) -> tuple[str, ...]:
    if "only" not in given:
        return ()
    value = given["only"].value
    words = [entry.value for entry in value] if isinstance(value, list) else [value]
    if not words or not all(isinstance(word, str) and word for word in words):
        raise given.error("only", 'needs names or patterns, such as ["D00*"]')
    return tuple(map(str, words))
