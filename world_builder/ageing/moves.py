"""The processes that change the inventory: containers removed, moved and added, and new sources."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from radiation_core.transforms import apply, from_xyz_rpy
from world_builder.ageing.decay import sources_of
from world_builder.ageing.floor import load_bearing
from world_builder.ageing.recipe import AgeingRule
from world_builder.ageing.state import AgeingState
from world_builder.ageing.strengths import STRENGTHS, strength_of
from world_builder.recipe import catalogue, plates
from world_builder.site.poses import at
from world_builder.site.records import ORIGIN, Item, Pose, SiteSolid, SiteSource

_GAP = 0.25  # m round a container that is put down, so that it and its neighbours can be seen


def remove(state: AgeingState, rule: AgeingRule) -> None:
    for item, _ in _movable(state, rule, "remove"):
        take_away(state, item)


def take_away(state: AgeingState, item: Item) -> None:
    del state.items[item.name]
    state.history.wear.pop(item.name, None)
    state.history.retired.append(item.name)
    sources = [strength_of(source) for source in sources_of(item, state.files)]
    state.record("removed", item, item.pose, pose=item.pose, sources=sources)


def move(state: AgeingState, rule: AgeingRule) -> None:
    for item, random in _movable(state, rule, "move"):
        if pose := _free_pose(state, item, rule, random):
            put(state, item, pose)


def put(state: AgeingState, item: Item, pose: Pose) -> None:
    state.items[item.name] = replace(item, pose=pose)
    distance = math.dist(pose[:3], item.pose[:3])
    state.record("moved", item, pose, pose=pose, old_pose=item.pose, distance=distance)


def _relabelled(
    solids: tuple[SiteSolid, ...], name: str, files: dict[str, bytes]
) -> tuple[SiteSolid, ...]:
    def anew(solid: SiteSolid) -> SiteSolid:
        if plates.is_plate(solid):
            return plates.plate(name, solids[0], files)
        return catalogue.drum_label(name, files) if solid.name == "label" else solid

    return tuple(map(anew, solids))


def add(state: AgeingState, rule: AgeingRule) -> None:
    """Give containers new twins, with the next IDs, and no sources but an SDF model's own."""
    highest: dict[str, int] = {}
    for name in (*state.items, *state.history.retired):
        prefix, digits = _numbered(name)
        highest[prefix] = max(highest.get(prefix, 0), int(digits or 0))
    for twin, random in state.draw(rule, "add"):
        if twin.id is None or not (pose := _free_pose(state, twin, rule, random)):
            continue
        prefix, digits = _numbered(twin.name)
        highest[prefix] += 1
        name = f"{prefix}{highest[prefix]:0{min(len(digits), 4) or 1}}"
        solids = _relabelled(state.as_built(twin).solids, name, state.files)
        item = replace(twin, name=name, id=name, pose=pose, solids=solids, sources=())
        state.items[name] = item
        state.wear(item)
        inside = [strength_of(source) for source in sources_of(item, state.files)]
        state.record("added", item, pose, pose=pose, sources=inside)


def attach(state: AgeingState, rule: AgeingRule) -> None:
    """Put a point source in the middle of an item. Its strength is drawn evenly in logarithm."""
    for item, random in state.draw(rule, f"source {rule.source} {rule.size} {rule.only}"):
        strength, settings = math.exp(random.uniform(*np.log(rule.size))), dict(rule.source)
        for key in filter(settings.__contains__, STRENGTHS):
            settings[key] = f"{strength:.6g} {settings[key]}"
        if "nuclide" in settings:
            settings["date"] = state.date
        name = f"attached_{state.history.generation}_{len(item.sources) + 1}"
        middle = state.boxes.of(replace(state.as_built(item), pose=ORIGIN)).mean(axis=0).round(6)
        source = SiteSource(name, settings, at(*middle))
        state.items[item.name] = replace(item, sources=(*item.sources, source))
        position = apply(from_xyz_rpy(*item.pose), middle).tolist()
        state.record("source", item, position, source=name, **strength_of(source))


def _numbered(name: str) -> tuple[str, str]:
    prefix = re.sub(r"[0-9]{1,9}$", "", name)
    return prefix, name[len(prefix) :]


def _movable(
    state: AgeingState, rule: AgeingRule, purpose: str
) -> Iterator[tuple[Item, np.random.Generator]]:
    """Yield the containers that are drawn, but for those that carry something."""
    drawn = [(item, random) for item, random in state.draw(rule, purpose) if item.id is not None]
    loaded = (
        load_bearing(map(state.as_built, state.items.values()), state.boxes) if drawn else set()
    )
    for item, random in drawn:
        if item.name not in loaded:
            yield item, random
        elif rule.chance == 1:
            state.warn(f"{purpose}: containers that carry something stay where they are")


def _free_pose(
    state: AgeingState, item: Item, rule: AgeingRule, random: np.random.Generator
) -> Pose | None:
    floor, built = state.floor(), state.as_built(item)
    offsets = iter(lambda: (random.uniform(*rule.reach), random.uniform(0, math.tau)), None)
    place = floor.claim(item.pose, offsets, state.boxes.radius(built), _GAP)
    if place is None or floor.level is None:
        state.warn("no free floor was found for some containers. A larger 'distance' may help.")
        return None
    z = round(item.pose[2] - float(state.boxes.of(built)[0, 2]) + floor.level, 9) + 0.0
    return (*place, z, *item.pose[3:5], round(random.uniform(-math.pi, math.pi), 4))
