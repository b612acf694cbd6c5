"""What every builder's recipe may say of its world as a whole."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from radiation_core.errors import Place
from radiation_core.units import LENGTH, parse_date, parse_quantity
from radiation_core.yaml_files import Entry, read_yaml
from world_builder.recipe.entries import Section
from world_builder.site.records import GeographicOrigin, Site

KEYS = ("version", "name", "date", "origin", "start", "goal")


class Built(NamedTuple):
    """A site, the files that it was made from, and what is probably not meant."""

    site: Site
    inputs: list[Path]
    warnings: list[str]


def read_recipe(path: Path | str | None, keys: Sequence[str], subject: Path) -> Section:
    """Read a recipe of version 1. With no `path` it is empty, and its errors name `subject`."""
    if path is None:
        return Section(Entry({}, Place(str(subject))), "the recipe", keys)
    given = Section(read_yaml(Path(path)), "the recipe", keys)
    if given.text("version") != "1":
        raise given.error("version", "must be 1: no other is known to this gazebo_radiation")
    return given


def date_of(given: Section) -> str | None:
    if date := given.text("date", ""):
        parse_date(date, given["date"].place)
    return date or None


def origin_of(given: Section) -> GeographicOrigin | None:
    if "origin" not in given:
        return None
    origin = given.section("origin", ("latitude", "longitude", "elevation"))
    degrees = []
    for key, most in (("latitude", 90), ("longitude", 180)):
        origin.require(key)
        degrees.append(round(math.degrees(origin.angle(key)), 10))
        if abs(degrees[-1]) > most:
            raise origin.error(key, f"must be within {most} deg")
    elevation = origin.numbers("elevation", 1)[0] if "elevation" in origin else 0.0
    return GeographicOrigin(degrees[0], degrees[1], elevation)


def unit_of(given: Section) -> float | None:
    """Return the metres in the recipe's `unit`, such as `mm` or `2.54 cm`, if it has one."""
    if not (text := given.text("unit", "")):
        return None
    metres = parse_quantity(text if text[0].isdigit() else f"1 {text}", LENGTH, given["unit"].place)
    if not metres:
        raise given.error("unit", "cannot be zero")
    return metres


def described(site: Site, given: Section) -> Site:
    """Return the site with the recipe's name, date, origin, start and goal."""
    return replace(
        site,
        name=given.text("name", site.name),
        date=date_of(given),
        origin=origin_of(given),
        start=(*given.numbers("start", 2, 3), 0.0)[:3] if "start" in given else None,
        goal=given.numbers("goal", 2) if "goal" in given else None,
    )
