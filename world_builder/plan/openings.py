"""Doors, windows and ducts: each mark is a piece of its wall, with a hole in it."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from radiation_core.errors import InputError, Place
from world_builder.plan.edges import Labels
from world_builder.plan.legend import Opening, Wall
from world_builder.plan.sheet import Sheet
from world_builder.plan.wall_items import box_over
from world_builder.site.records import CylinderGeometry, Item, SiteSolid

_BORE = {"name": "air"}
_PROUD = 0.002  # m, by which a bore stands out of its wall, so that no film of that is left


def opening_items(
    labels: Labels,
    openings: Mapping[int, Opening],
    walls: Mapping[int, Wall],
    sheet: Sheet,
    place: Place,
) -> list[Item]:
    items, padded = list[Item](), np.pad(labels, 1)
    for label, opening in openings.items():
        _, _, marks, _ = cv2.connectedComponentsWithStats((labels == label).view(np.uint8))
        for left, top, width, height, area in marks[1:].tolist():
            mark = f"the {opening.kind} at column {left}, row {top}"
            if area != width * height:
                raise InputError(place, f"{mark} is no rectangle along the plan's rows and columns")
            around = padded[top : top + height + 2, left : left + width + 2]
            sides = [around[1:-1, [0, -1]], around[[0, -1], 1:-1]]  # beside it in x, and in y
            held = [np.isin(side, [*walls, *openings]).mean() for side in sides]
            beside = [
                each for each in sides[int(held[1] > held[0])].ravel().tolist() if each in walls
            ]
            if not beside or held[0] == held[1]:
                raise InputError(
                    place, f"{mark} must be drawn over a wall, from one face to the other"
                )
            wall = walls[max(beside, key=beside.count)]
            if opening.sill + opening.height > wall.height + 1e-9:
                cause = f"{opening.name!r} reaches above its wall, which is {wall.height:g} m high"
                raise InputError(opening.place, cause)
            rectangle = [top, left, top + height, left + width]
            solids = _solids(opening, wall, rectangle, held[0] > held[1], sheet)
            number = 1 + sum(item.name.rpartition("_")[0] == opening.name for item in items)
            items.append(Item(f"{opening.name}_{number}", opening.kind, sheet.corner, solids))
    return items


def _solids(
    opening: Opening, wall: Wall, rectangle: list[int], runs_in_x: bool, sheet: Sheet
) -> tuple[SiteSolid, ...]:
    hole = opening.sill, opening.sill + opening.height
    pieces = {"below": (0.0, hole[0]), "above": (hole[1], wall.height)}
    solids = [
        SiteSolid(name, *box_over(rectangle, ends, sheet), wall.material, wall.colour)
        for name, ends in ({"wall": (0.0, wall.height)} if opening.is_round else pieces).items()
        if ends[1] - ends[0] > 1e-6
    ]
    across, inner = int(not runs_in_x), list(map(float, rectangle))  # the index of its first face
    depth, along = (sheet.scale * (inner[n + 2] - inner[n]) for n in (across, 1 - across))
    if opening.is_round:
        if opening.height > along + 1e-9:
            raise InputError(
                opening.place, f"{opening.name!r} is wider than its mark, of {along:g} m"
            )
        x, y, z, *_ = box_over(rectangle, hole, sheet)[1]
        pose = x, y, z, 0.0, math.pi / 2, math.pi / 2 * runs_in_x
        bore = CylinderGeometry(opening.height / 2, depth + 2 * _PROUD)
        material = {**(opening.material or _BORE), "priority": "1"}
        return (
            *solids,
            SiteSolid("bore", bore, pose, material, (0.1, 0.1, 0.1, 1.0), collides=False),
        )
    if opening.material:
        spare = (depth - (opening.thickness or depth)) / 2 / sheet.scale
        inner[across], inner[across + 2] = inner[across] + spare, inner[across + 2] - spare
        solids.append(
            SiteSolid("leaf", *box_over(inner, hole, sheet), opening.material, opening.colour)
        )
    return tuple(solids)
