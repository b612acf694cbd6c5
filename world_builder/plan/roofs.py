"""A roof, which is also the floor of any storey above."""

import numpy as np

from world_builder.plan import walls
from world_builder.plan.edges import Mask
from world_builder.plan.sheet import Sheet
from world_builder.plan.wall_items import box_over
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.site.records import GREY, BoxGeometry, Item, SiteSolid

ROOF_KEYS = ("thickness", "material", "colour", "plan")


def enclosed(built: Mask) -> Mask:
    """Return the pixels that lie between two built ones, along a row or along a column."""
    between = [
        np.logical_or.accumulate(built, axis)
        & np.flip(np.logical_or.accumulate(np.flip(built, axis), axis), axis)
        for axis in (0, 1)
    ]
    return np.asarray(between[0] | between[1])


def roof_item(
    name: str, given: Section, covered: Mask, height: float, sheet: Sheet, checker: Checker
) -> Item:
    material, heights = checker.material(given), (height, height + given.length("thickness"))
    if "thickness" in material:
        raise given.error("material", "of a roof takes no thickness. Put that beside it.")
    if not covered.any():
        raise given.error("plan", "has nothing in black, so the roof would cover nothing")
    rectangles = np.vstack(walls.split(covered, given.place)).tolist()
    solids = (
        SiteSolid(
            f"part_{number}",
            *box_over(each, heights, sheet),
            material,
            given.colour("colour", GREY),
        )
        for number, each in enumerate(rectangles, 1)
    )
    return Item(name, "roof", sheet.corner, tuple(solids), mapped=False)


def top_of(roof: Item) -> float:
    """Return its height above the floor of its storey."""
    solid = roof.solids[0]
    assert isinstance(solid.shape, BoxGeometry)
    return solid.pose[2] + solid.shape.size[2] / 2
