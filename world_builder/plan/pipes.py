"""A pipe along a line, with any activity spread evenly over its length."""

import math
from dataclasses import replace

import numpy as np

from radiation_core.errors import InputError
from radiation_core.units import ACTIVITY, parse_quantity
from radiation_core.yaml_files import Entry
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.recipe.sources import Host
from world_builder.site.records import CylinderGeometry, Item, SiteSolid, SiteSource

_KEYS = ("name", "along", "radius", "material", "filling", "colour", "source")
_SOURCE_KEYS = ("nuclide", "energy", "activity", "date", "cutoff", "particles", "tolerance")
_STEEL = 0.55, 0.58, 0.62, 1.0


def read_pipe(entry: Entry, checker: Checker) -> Host:
    given = Section(entry, "a pipe", _KEYS)
    points = np.array(
        [
            Section(Entry({"along": each}, each.place), "", None).numbers("along", 3)
            for each in given.list("along")
        ]
    ).reshape(-1, 3)
    steps = np.diff(points, axis=0)
    lengths = np.linalg.norm(steps, axis=1).tolist()
    if min(lengths, default=0) < 1e-3:
        raise InputError(
            given.place, "a pipe needs 'along': two or more different points [x, y, z]"
        )
    material, radius = checker.material(given), given.length("radius")
    if "filling" in given:
        if "thickness" not in material:
            raise given.error(
                "filling", "needs a 'material' with the 'thickness' of the pipe's wall"
            )
        material = material | {"filling": checker.material(given, "filling")}
    solids = []
    for number, ((x, y, z), start, length) in enumerate(
        zip(steps, points, lengths, strict=False), 1
    ):
        middle = (start + np.array([x, y, z]) / 2).tolist()
        pose = *middle, 0.0, math.atan2(math.hypot(x, y), z), math.atan2(y, x)
        shape = CylinderGeometry(radius, length)
        solids.append(
            SiteSolid(f"part_{number}", shape, pose, material, given.colour("colour", _STEEL))
        )
    item = Item(given.text("name"), "pipe", solids=tuple(solids))
    if "source" in given:
        source = given.section("source", _SOURCE_KEYS)
        each = parse_quantity(source.text("activity"), ACTIVITY, source["activity"].place) / sum(
            lengths
        )
        shares = (
            {
                **source.texts(_SOURCE_KEYS),
                "activity": f"{each * length:.9g} Bq",
                "volume": solid.name,
            }
            for solid, length in zip(solids, lengths, strict=True)
        )
        item = replace(
            item, sources=tuple(SiteSource(f"contents_{n}", s) for n, s in enumerate(shares, 1))
        )
    checker.check(item, given.place)
    return Host(item, np.array([points.min(axis=0), points.max(axis=0)]))
