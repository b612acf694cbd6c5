"""Putting stacks and sources in their places."""

import fnmatch
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from radiation_core.errors import InputError, Place, unknown
from radiation_core.transforms import apply, from_xyz_rpy, invert
from world_builder.plan.legend import Stack
from world_builder.plan.marks import PlanMark
from world_builder.plan.sheet import Sheet
from world_builder.recipe import catalogue, plates
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.recipe.sources import Host, read_source
from world_builder.site.poses import at, compose
from world_builder.site.records import Item, Pose, SiteSource

MAX_ITEMS = 50_000


class Layout:
    """The items that marks stand for, by name, and the sources that are in none."""

    def __init__(self, sheet: Sheet, files: dict[str, bytes], checker: Checker) -> None:
        self.hosts: dict[str, Host] = {}
        self.sources: dict[str, SiteSource] = {}
        self._sheet, self._files, self._checker = sheet, files, checker
        self._counts: Counter[str] = Counter()

    def add_stacks(
        self, marks: list[PlanMark], stacks: Mapping[int, Stack], seed: int, sheet: Sheet
    ) -> None:
        """Place one entry's marks. It has its own noise, which other entries do not change."""
        if not marks:
            return
        name = stacks[marks[0].label].name
        random = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
        for mark in marks:
            stack = stacks[mark.label]
            position, stacking, angle = stack.noise
            foot = sheet.pose_at(mark.column, mark.row)
            foot = compose(foot, at(*random.uniform(-position, position, 2)))
            noise = random.uniform(-1, 1, (stack.levels, 3)) * [stacking, stacking, angle]
            for level, (x, y, yaw) in enumerate(noise.tolist()):
                self._add_level(stack, compose(foot, at(x, y, level * stack.step, yaw)), level + 1)

    def _add_level(self, stack: Stack, frame: Pose, level: int) -> None:
        if stack.pallet:
            pallet = replace(stack.pallet, name=self._next("pallet_", 1), pose=frame)
            self.add(Host(pallet, np.zeros((2, 3)), level), stack.place)
        for item in stack.load:
            name = (
                self._next(stack.id_prefix, 4) if stack.id_prefix else self._next(f"{item.name}_")
            )
            solids = item.solids
            if stack.has_plate:
                solids = (*solids, plates.plate(name, solids[0], self._files))
            elif solids and solids[0].shape is catalogue.DRUM:
                solids = (*solids, catalogue.drum_label(name, self._files))
            pose, id_ = compose(frame, item.pose), name if stack.id_prefix else None
            item = replace(item, name=name, pose=pose, solids=solids, id=id_)
            self.add(Host(item, stack.bounds, level), stack.place)

    def _next(self, prefix: str, digits: int = 1) -> str:
        self._counts[prefix] += 1
        return f"{prefix}{self._counts[prefix]:0{digits}}"

    def add(self, host: Host, place: Place) -> None:
        if self.hosts.setdefault(host.item.name, host) is not host:
            raise InputError(place, f"two items would be named {host.item.name!r}")

    def add_listed_source(self, given: Section) -> None:
        if "in" not in given and "pose" not in given:
            raise InputError(given.place, "a source needs a 'pose', or a container's ID as 'in'")
        if "in" in given and given.text("in") not in self.hosts:
            raise unknown(given["in"].place, "container", given.text("in"), self.hosts)
        host = self.hosts[given.text("in")] if "in" in given else None
        self._put(read_source(given, self._next("source_"), host, self._checker), host, given.place)

    def add_drawn_sources(self, name: str, given: Section, marks: list[PlanMark]) -> None:
        """Put a source at each mark: at a `height`, or in the container there at a `level`."""
        if ("level" in given) == ("height" in given):
            raise InputError(given.place, f"{given.what} needs either a 'level' or a 'height'")
        if "height" in given:
            source, (z,) = read_source(given, name, None, self._checker), given.numbers("height", 1)
            for mark in marks:
                pose = compose(self._sheet.pose_at(mark.column, mark.row), at(z=z))
                placed = replace(source, name=self._next(f"{name}_"), pose=pose)
                self._put(placed, None, given.place)
            return
        level = given.count("level")
        hosts = [host for host in self.hosts.values() if host.item.id and host.level == level]
        frames = np.array([from_xyz_rpy(*host.item.pose) for host in hosts]).reshape(-1, 4, 4)
        middles = np.array([[*host.bounds.mean(axis=0), 1] for host in hosts]).reshape(-1, 4, 1)
        middles = (frames @ middles)[:, :3, 0]
        for mark in marks:
            point = self._sheet.pose_at(mark.column, mark.row)[:2]
            for index in np.argsort(np.linalg.norm(middles[:, :2] - point, axis=1))[:8]:
                inside = apply(invert(frames[index]), [*point, middles[index, 2]])
                if (np.clip(inside, *hosts[index].bounds) == inside).all():
                    break
            else:
                raise InputError(given.place, f"{mark} is on no container at level {level}")
            host = self.hosts[hosts[index].item.name]
            source = read_source(given, self._next(f"{name}_"), host, self._checker)
            self._put(source, host, given.place)

    def _put(self, source: SiteSource, host: Host | None, place: Place) -> None:
        if host:
            item = replace(host.item, sources=(*host.item.sources, source))
            self.hosts[item.name] = host._replace(item=item)
        elif self.sources.setdefault(source.name, source) is not source:
            raise InputError(place, f"there is a source named {source.name!r} already")

    def items(self, recipe: Section) -> list[Item]:
        """Return the items. Those that the recipe lists as `separate` are marked so."""
        chosen: set[str] = set()
        for entry in recipe.list("separate"):
            pattern = str(entry.value)
            found = [n for n in self.hosts if n == pattern or fnmatch.fnmatchcase(n, pattern)]
            if not found:
                raise unknown(entry.place, "item", pattern, self.hosts)
            chosen.update(found)
        return [
            replace(host.item, separate=True) if name in chosen else host.item
            for name, host in self.hosts.items()
        ]
