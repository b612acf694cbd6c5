"""Dates. Sources keep their strengths and dates, and the sensors decay them to the world's date."""

import datetime
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from gazebo_radiation.physics import nuclides
from radiation_core.errors import InputError
from radiation_core.units import parse_date, parse_shares
from world_builder.site.records import Item, Site, SiteSource

Date = datetime.datetime
_TAG = re.compile(r"<(\w+):source\b([^>]*)>(.*?)</\1:source>", re.S)
_SETTING = r'<(?:\w+:)?{0}>([^<]*)</(?:\w+:)?{0}>|\s{0}="([^"]*)"'
_NUCLIDE, _DATE = (re.compile(_SETTING.format(key)) for key in ("nuclide", "date"))


def date_text(date: Date) -> str:
    text = date.astimezone(datetime.timezone.utc).replace(tzinfo=None).isoformat(timespec="seconds")
    return text.removesuffix("T00:00:00")


def later(date: str, days: float) -> str:
    try:
        return date_text(parse_date(date, None) + datetime.timedelta(seconds=round(days * 86400)))
    except OverflowError:
        raise InputError(None, "dates reach only from the year 1 to 9999. Age less.") from None


def next_date(date: str, days: float) -> str:
    """Return the end of an interval. Whole years keep the day of the month."""
    now, years = parse_date(date, None), days / 365.25
    if years % 1 or now.year + years > 9999 or (now.month, now.day) == (2, 29):
        return later(date, days)
    return date_text(now.replace(year=now.year + int(years)))


def days_between(first: str, second: str) -> float:
    return (parse_date(second, None) - parse_date(first, None)).total_seconds() / 86400


def sources_of(item: Item, files: dict[str, bytes]) -> Iterator[SiteSource]:
    """Yield an item's sources, and the nuclide and date of each that is inside its SDF model."""
    yield from item.sources
    for tag in _TAG.finditer(files[item.model].decode() if item.model else ""):
        found = {"nuclide": _NUCLIDE.search(tag[0]), "date": _DATE.search(tag[0])}
        name = re.search(r'name="([^"]*)"', tag[2])
        settings = {key: match[1] or match[2] for key, match in found.items() if match}
        yield SiteSource(name[1] if name else "source", dict(settings))


def redated(site: Site, new_date: Callable[[str | None], str]) -> Site:
    """Change the date of each source that has a nuclide, in items and in their SDF models."""

    def source(old: SiteSource) -> SiteSource:
        if "nuclide" not in old.settings:
            return old
        date = new_date(str(old.settings.get("date", "")) or None)
        return replace(old, settings=old.settings | {"date": date})

    def tag(match: re.Match[str]) -> str:
        if not _NUCLIDE.search(match[0]):
            return match[0]
        old = _DATE.search(match[0])
        head, _, end = _DATE.sub("", match[0]).rpartition("</")
        return f"{head}<date>{new_date(old and (old[1] or old[2]))}</date></{end}"

    items = tuple(replace(item, sources=tuple(map(source, item.sources))) for item in site.items)
    models = {item.model for item in site.items if item.model}
    texts = {name: _TAG.sub(tag, site.files[name].decode()).encode() for name in models}
    return replace(site, items=items, files=site.files | texts)


def remaining(source: SiteSource, first: str, second: str) -> float:
    """Return the share of the activity of a source's listed nuclides that lasts between dates."""
    shares = parse_shares(str(source.settings["nuclide"]), None)
    mixture = {nuclides.find_nuclide(name, None): share for name, share in shares}

    def activity(date: str) -> float:
        left = nuclides.decayed(mixture, days_between(str(source.settings["date"]), date) * 86400)
        return sum(left.get(name, 0.0) for name in mixture)

    return activity(second) / before if (before := activity(first)) else 0.0
