"""The processes that change the inventory: containers removed, moved and added, and new sources."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from radiation_core.transforms import apply, from_xyz_rpy
from world_builder.ageing.decay import sources_of
from world_builder.ageing.floor import carriers
from world_builder.ageing.recipe import AgeingRule
from world_builder.ageing.state import AgeingState
from world_builder.ageing.strengths import STRENGTHS, strength_of
from world_builder.recipe import catalogue, plates
from world_builder.site.poses import at
from world_builder.site.records import ORIGIN, Item, Pose, SiteSolid, SiteSource

_GAP = 0.25  # m round a container that is put down, so that it and its neighbours can be seen


def remove(stock: AgeingState, rule: AgeingRule) -> None:
    for item, _ in _lifted(stock, rule, "remove"):
        take_away(stock, item)


def take_away(stock: AgeingState, item: Item) -> None:
    del stock.items[item.name]
    stock.history.wear.pop(item.name, None)
    stock.history.retired.append(item.name)
    sources = [strength_of(source) for source in sources_of(item, stock.files)]
    stock.record("removed", item, item.pose, pose=item.pose, sources=sources)


def move(stock: AgeingState, rule: AgeingRule) -> None:
    for item, random in _lifted(stock, rule, "move"):
        if pose := _free_pose(stock, item, rule, random):
            put(stock, item, pose)


def put(stock: AgeingState, item: Item, pose: Pose) -> None:
    stock.items[item.name] = replace(item, pose=pose)
    distance = math.dist(pose[:3], item.pose[:3])
    stock.record("moved", item, pose, pose=pose, old_pose=item.pose, distance=distance)


def _relabelled(
    solids: tuple[SiteSolid, ...], name: str, files: dict[str, bytes]
) -> tuple[SiteSolid, ...]:
    def anew(solid: SiteSolid) -> SiteSolid:
        if plates.is_plate(solid):
            return plates.plate(name, solids[0], files)
        return catalogue.drum_label(name, files) if solid.name == "label" else solid

    return tuple(map(anew, solids))


def add(stock: AgeingState, rule: AgeingRule) -> None:
    """Give containers new twins, with the next IDs, and no sources but an SDF model's own."""
    highest: dict[str, int] = {}
    for name in (*stock.items, *stock.history.retired):
        prefix, digits = _numbered(name)
        highest[prefix] = max(highest.get(prefix, 0), int(digits or 0))
    for twin, random in stock.draw(rule, "add"):
        if twin.id is None or not (pose := _free_pose(stock, twin, rule, random)):
            continue
        prefix, digits = _numbered(twin.name)
        highest[prefix] += 1
        name = f"{prefix}{highest[prefix]:0{min(len(digits), 4) or 1}}"
        solids = _relabelled(stock.as_built(twin).solids, name, stock.files)
        item = replace(twin, name=name, id=name, pose=pose, solids=solids, sources=())
        stock.items[name] = item
        stock.wear(item)
        inside = [strength_of(source) for source in sources_of(item, stock.files)]
        stock.record("added", item, pose, pose=pose, sources=inside)


def attach(stock: AgeingState, rule: AgeingRule) -> None:
    """Put a point source in the middle of an item. Its strength is drawn evenly in logarithm."""
    for item, random in stock.draw(rule, f"source {rule.source} {rule.size} {rule.only}"):
        strength, settings = math.exp(random.uniform(*np.log(rule.size))), dict(rule.source)
        for key in filter(settings.__contains__, STRENGTHS):
            settings[key] = f"{strength:.6g} {settings[key]}"
        if "nuclide" in settings:
            settings["date"] = stock.date
        name = f"attached_{stock.history.generation}_{len(item.sources) + 1}"
        middle = stock.boxes.of(replace(stock.as_built(item), pose=ORIGIN)).mean(axis=0).round(6)
        source = SiteSource(name, settings, at(*middle))
        stock.items[item.name] = replace(item, sources=(*item.sources, source))
        position = apply(from_xyz_rpy(*item.pose), middle).tolist()
        stock.record("source", item, position, source=name, **strength_of(source))


def _numbered(name: str) -> tuple[str, str]:
    prefix = re.sub(r"[0-9]{1,9}$", "", name)
    return prefix, name[len(prefix) :]


def _lifted(
    stock: AgeingState, rule: AgeingRule, purpose: str
) -> Iterator[tuple[Item, np.random.Generator]]:
    """Yield the containers that are drawn, but for those that carry something."""
    drawn = [(item, random) for item, random in stock.draw(rule, purpose) if item.id is not None]
    loaded = carriers(map(stock.as_built, stock.items.values()), stock.boxes) if drawn else set()
    for item, random in drawn:
        if item.name not in loaded:
            yield item, random
        elif rule.chance == 1:
            stock.warn(f"{purpose}: containers that carry something stay where they are")


def _free_pose(
    stock: AgeingState, item: Item, rule: AgeingRule, random: np.random.Generator
) -> Pose | None:
    floor, built = stock.floor(), stock.as_built(item)
    offsets = iter(lambda: (random.uniform(*rule.reach), random.uniform(0, math.tau)), None)
    place = floor.claim(item.pose, offsets, stock.boxes.radius(built), _GAP)
    if place is None or floor.level is None:
        stock.warn("no free floor was found for some containers. A larger 'distance' may help.")
        return None
    z = round(item.pose[2] - float(stock.boxes.of(built)[0, 2]) + floor.level, 9) + 0.0
    return (*place, z, *item.pose[3:5], round(random.uniform(-math.pi, math.pi), 4))
