"""The paper's field, random stores like it, and what happens to them between two visits."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from radiation_core.grid import Grid
from radiation_missions.missions.inspection.manifest import Listed
from world_builder.recipe import plates
from world_builder.recipe.catalogue import standing
from world_builder.site.poses import at, compose
from world_builder.site.records import (
    GREY,
    BoxGeometry,
    CylinderGeometry,
    Item,
    MapLayout,
    PlaneGeometry,
    Pose,
    Site,
    SiteSolid,
    SiteSource,
    TagText,
)

CYLINDER = CylinderGeometry(radius=0.15, length=1.2)

_CARDBOARD = (0.75, 0.62, 0.42, 1.0)
_STRENGTHS = (500.0, 2000.0)  # cps at 1 m
_PITCH = 2 * CYLINDER.radius + 0.1  # m
_AISLE = 1.7  # m, at least
_WALL = 0.2  # m


class ContainerStore(NamedTuple):
    """A site at each visit, and the manifest that its operator holds at the first."""

    sites: list[Site]
    manifest: dict[str, Listed] | None = None


def field(seed: int) -> ContainerStore:
    """Five cylinders lie three and two high in a room of 10 × 6 m. Then two are taken away."""
    rng, radius = np.random.default_rng([seed, 4]), CYLINDER.radius
    pile = at(rng.uniform(-1, 1), rng.uniform(-0.4, 0.4), yaw=rng.uniform(-math.pi, math.pi))
    pitch = 2 * radius + 0.02
    upper = math.sqrt((2 * radius) ** 2 - (pitch / 2) ** 2)
    spots = [(-1, 0), (0, 0), (1, 0), (-0.5, upper), (0.5, upper)]
    poses = [compose(pile, at(0, across * pitch, z)) for across, z in spots]
    site, manifest = _site("field", (10.0, 6.0), poses, rng)
    removed = [(3, 4), (0, 3), (2, 4)][rng.integers(3)]  # None is left in the air.
    return ContainerStore([site, without(site, [list(manifest)[n] for n in removed])], manifest)


def random_store(seed: int) -> ContainerStore:
    """10 to 40 cylinders lie 0.1 m apart in rows, free or with their backs to a wall.

    One between two others has been emptied, unknown to the manifest. Then two are taken away.
    """
    rng = np.random.default_rng([seed, 5])
    count = int(rng.integers(10, 41))
    rows = np.array_split(np.arange(count), math.ceil(count / rng.integers(6, 11)))
    # Each row has a bay of its own, and the bays are in two ranks.
    bay = np.array([_PITCH * len(rows[0]) + _AISLE + 0.4, CYLINDER.length + 2 * _AISLE])
    size = np.array([math.ceil(len(rows) / 2) * bay[0] + _AISLE, 2 * bay[1] - _AISLE + 0.8])
    poses, inner = [], []
    for number, row in enumerate(rows):
        side = 1 - 2 * (number % 2)
        x = (number // 2 + 0.5) * bay[0] + (_AISLE - size[0]) / 2
        y, yaw = size[1] / 2 - CYLINDER.length / 2 - 0.1, -side * math.pi / 2
        if rng.random() < 0.6:
            y, yaw = y - _AISLE + 0.1, rng.choice([-1, 1]) * math.pi / 2 + rng.uniform(-0.1, 0.1)
        for across in (row - row.mean()) * _PITCH:
            own = at(rng.uniform(-0.03, 0.03), across, yaw=rng.uniform(-0.02, 0.02))
            poses.append(compose(at(x, side * y, yaw=yaw), own))
        inner += row[1:-1].tolist()
    site, manifest = _site("store", (float(size[0]), float(size[1])), poses, rng)
    names = list(manifest)
    emptied = names[rng.choice(inner)]
    items = (dataclasses.replace(i, sources=()) if i.id == emptied else i for i in site.items)
    site = dataclasses.replace(site, items=tuple(items))
    return ContainerStore(
        [site, without(site, rng.choice(names, 2, replace=False).tolist())], manifest
    )


def hall(name: str, size: tuple[float, float], material: TagText | None = None) -> Site:
    """Return an empty room, whose start is at its west end."""
    (width, depth), grey = size, (0.45, 0.45, 0.45, 1.0)
    floor = [SiteSolid("body", PlaneGeometry((width + 1, depth + 1)), colour=grey)]
    if material:
        slab = BoxGeometry((width + 2 * _WALL, depth + 2 * _WALL, _WALL))
        floor.append(SiteSolid("slab", slab, at(z=-_WALL / 2 - 0.001), material, visible=False))
    items = [Item("floor", "floor", solids=tuple(floor), mapped=False)]
    for turn in range(4):
        long, short = (depth, width) if turn % 2 == 0 else (width, depth)
        wall = standing(BoxGeometry((_WALL, long + 2 * _WALL, 2.0)), material, GREY)
        pose = compose(at(yaw=turn * math.pi / 2), at((short + _WALL) / 2))
        items.append(Item(f"wall_{turn}", "wall", pose, (wall,)))
    half = np.array(size) / 2 + _WALL
    layout = MapLayout(Grid.covering(-half, half, 0.05))
    return Site(name, layout, tuple(items), start=(0.8 - width / 2, 0, 0))


def _site(
    name: str, size: tuple[float, float], poses: list[Pose], rng: np.random.Generator
) -> tuple[Site, dict[str, Listed]]:
    """As in the paper, the cylinders are cardboard: nothing here shields."""
    site, files, items = hall(name, size), dict[str, bytes](), []
    numbers = rng.choice(9000, len(poses), replace=False) + 1000
    manifest = {f"UF{n}": Listed(float(round(rng.uniform(*_STRENGTHS)))) for n in numbers}
    body = plates.lying(CYLINDER, None, _CARDBOARD)
    for (label, listed), pose in zip(manifest.items(), poses, strict=True):
        source = SiteSource("load", {"rate_at_1m": f"{listed.strength} cps"}, at(z=CYLINDER.radius))
        solids = body, plates.plate(label, body, files)
        items.append(Item(label, "cylinder", pose, solids, (source,), id=label))
    return dataclasses.replace(site, items=(*site.items, *items), files=files), manifest


def without(site: Site, names: list[str]) -> Site:
    return dataclasses.replace(site, items=tuple(i for i in site.items if i.id not in names))
