"""A recipe's sources: in the world, or in a container."""

from dataclasses import replace
from typing import NamedTuple

from gazebo_radiation.description.tags.sources import TRACED_KEYS
from radiation_core.errors import InputError
from radiation_core.transforms import Floats
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.site.poses import at
from world_builder.site.records import Item, SiteSource

SOURCE_KEYS = (*TRACED_KEYS, "name", "pose")


class Host(NamedTuple):
    """An item, its lowest and highest corner in its own frame, and its level in a stack."""

    item: Item
    bounds: Floats
    level: int = 1


def read_source(given: Section, name: str, host: Host | None, checker: Checker) -> SiteSource:
    """Read a source. One in an item is at the item's middle, unless it has a pose."""
    for key in filter(given.__contains__, ("volume", "surface")):
        if host is None:
            raise given.error(key, "needs a container for the source to be in")
        if "pose" in given:
            raise given.error("pose", f"cannot go with {key!r}, which has its shape's pose")
    pose = at(*host.bounds.mean(axis=0)) if host and "pose" not in given else given.pose()
    source = SiteSource(given.text("name", name), given.texts(TRACED_KEYS), pose)
    sample = host.item if host else Item("sample", "source")
    if any(other.name == source.name for other in sample.sources):
        raise InputError(given.place, f"{sample.name} has a source named {source.name!r} already")
    checker.check(replace(sample, sources=(source,)), given.place)
    return source
