"""Random stores of filled drums, two tiers high, which shield themselves and each other."""

import dataclasses
import itertools
import math

import numpy as np

from radiation_missions.missions.inspection.manifest import Listed
from radiation_missions.trials.inspect.stores import ContainerStore, hall, without
from world_builder.recipe import plates
from world_builder.recipe.catalogue import DRUM, DRUM_SKIN, DRUM_YELLOW, standing
from world_builder.site.poses import at
from world_builder.site.records import CylinderGeometry, Item, Pose, SiteSource, TagText

_KINDS = (DRUM, CylinderGeometry(radius=0.24, length=0.7))  # of 200 and 120 L
_FILLINGS = {"concrete": (1.6, 2.2), "soil": (1.0, 1.6), "polyethylene": (0.3, 0.7)}  # g/cm³
_NUCLIDES = ("Cs-137", "Co-60")
_ACTIVITIES = (2e8, 1e9)  # Bq
_DENSITY_ERROR = 0.05  # of the manifest's
_GAP, _AISLE = 0.08, 1.9  # m


def stacks(seed: int) -> ContainerStore:
    """Two rows stand free, each of its own kind, two to four long and one or two deep.

    One drum has been emptied, unknown to the manifest. Then one of the upper tier is taken away.
    """
    rng = np.random.default_rng([seed, len("stacks")])
    places: list[tuple[CylinderGeometry, Pose]] = []
    y = 0.0
    for kind in (_KINDS[n] for n in rng.permutation(len(_KINDS))):
        length, depth, pitch = rng.integers(2, 5), rng.integers(1, 3), 2 * kind.radius + _GAP
        for along, across, tier in itertools.product(range(length), range(depth), range(2)):
            dx, dy = rng.uniform(-0.02, 0.02, 2)
            x, yaw = (along - (length - 1) / 2) * pitch, math.pi / 2 + rng.uniform(-0.35, 0.35)
            places.append(
                (kind, at(x + dx, y + (across + 0.5) * pitch + dy, tier * kind.length, yaw=yaw))
            )
        y += depth * pitch + _AISLE
    width = 2 * max(abs(pose[0]) + kind.radius for kind, pose in places) + 2 * _AISLE
    site = hall("stacks", (width, y + _AISLE), {"name": "concrete"})
    names = [f"DR{number}" for number in rng.choice(9000, len(places), replace=False) + 1000]
    emptied, files, manifest, items = rng.choice(names), dict[str, bytes](), {}, []
    for name, (kind, pose) in zip(names, places, strict=True):
        filling = str(rng.choice(list(_FILLINGS)))
        manifest[name] = listed = Listed(
            activity=float(f"{rng.uniform(*_ACTIVITIES):.3g}"),
            nuclide=str(rng.choice(_NUCLIDES)),
            filling=filling,
            density=round(rng.uniform(*_FILLINGS[filling]), 2),
            radius=kind.radius,
            length=kind.length,
            plate="side",
        )
        density = (listed.density or 0) * rng.normal(1, _DENSITY_ERROR)
        content: TagText = {"filling": {"name": filling, "density": f"{density:.4f} g/cm3"}}
        body = standing(kind, DRUM_SKIN | ({} if name == emptied else content), DRUM_YELLOW)
        load: TagText = {"nuclide": str(listed.nuclide), "activity": f"{listed.activity} Bq"}
        sources = () if name == emptied else (SiteSource("load", load | {"volume": "body"}),)
        pose = (pose[0], pose[1] - (y - _AISLE) / 2, *pose[2:])
        items.append(
            Item(name, "drum", pose, (body, plates.plate(name, body, files)), sources, name)
        )
    site = dataclasses.replace(site, items=(*site.items, *items), files=files)
    return ContainerStore([site, without(site, [str(rng.choice(names[1::2]))])], manifest)
