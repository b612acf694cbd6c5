"""Whole rooms. Each is written once for Geant4, and once as a world for the product."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazebo_radiation.physics.emission import Emission
from gazebo_radiation.physics.quantities import h10_per_fluence

CONE = 30  # degrees: the half-angle of the collimator


class Solid(NamedTuple):
    """A box has three sizes. A tube has a radius, a length and an axis: 0 for x, or 2 for z."""

    kind: str
    material: str
    centre: tuple
    size: tuple
    mother: int = -1


class Point(NamedTuple):
    """Geant4 tallies in a sphere of that radius. With an `aim`, a collimator looks that way."""

    label: str
    at: tuple
    radius: float = 0.25
    aim: tuple | None = None


def box(x, y, z, material="concrete"):
    """Return a box from its ranges."""
    centre, size = zip(*(((a + b) / 2, b - a) for a, b in (x, y, z)), strict=True)
    return Solid("box", material, centre, size)


def building(plan, height, cell=0.5, roof=0.2):
    """Return a floor, a roof, and the walls that a plan draws with #, with y = 0 at its top."""
    rows = plan.split()
    x, y = (0, len(rows[0]) * cell), (0, len(rows) * cell)
    solids = [box(x, y, (-0.3, 0)), box(x, y, (height, height + roof))]
    for number, row in enumerate(rows):
        for is_wall, run in itertools.groupby(range(len(row)), lambda i, row=row: row[i] == "#"):
            if is_wall and (columns := list(run)):
                along = columns[0] * cell, (columns[-1] + 1) * cell
                solids.append(box(along, (number * cell, (number + 1) * cell), (0, height)))
    return solids


def hall(length, width, height):
    """Return a closed room with walls of 0.3 m, whose inside starts at the origin."""
    x, y, z = (-0.3, length + 0.3), (-0.3, width + 0.3), (0, height)
    return [
        *(box(x, y, level) for level in ((-0.3, 0), (height, height + 0.3))),
        *(box(x, side, z) for side in ((-0.3, 0), (width, width + 0.3))),
        *(box(end, (0, width), z) for end in ((-0.3, 0), (length, length + 0.3))),
    ]


def with_inside(solids, outer, kind, material, offset, size):
    """Add a solid, and another that lies within it."""
    return [*solids, outer, Solid(kind, material, offset, size, len(solids))]


def pot(solids, material, x, y, radius, wall, height):
    """Add a pot with no lid. Its bottom is as thick as its wall."""
    outer = Solid("tube", material, (x, y, height / 2), (radius + wall, height, 2))
    return with_inside(solids, outer, "tube", "air", (0, 0, wall / 2), (radius, height - wall, 2))


def drums(solids, places, filling):
    for x, y in places:
        steel = Solid("tube", "steel", (x, y, 0.44), (0.29, 0.88, 2))
        solids = with_inside(solids, steel, "tube", filling, (0, 0, 0), (0.2885, 0.877, 2))
    return solids


@dataclass(frozen=True)
class Room:
    """A source of 1 Bq among solids, in air.

    Attributes:
        fills: The number of the upright tube that the source fills, whose centre it is.
        importance: Places with their importance to Geant4. It changes only the run's length.
        as_mesh: Whether the product gets all the boxes as one mesh.
    """

    name: str
    nuclide: str
    source: tuple
    solids: list
    points: list
    importance: tuple = ()
    fills: int | None = None
    as_mesh: bool = False

    def write_world(self, folder, with_source=True):
        """Write the world. The collimator of point number N is the detector pN."""
        parts = [_mesh(self.solids, folder)] if self.as_mesh else self._collisions()
        place = f"<pose>{_words(self.source)} 0 0 0</pose>"
        place = place if self.fills is None else f"<volume>solid_{self.fills}</volume>"
        strength = f"<nuclide>{self.nuclide}</nuclide><activity>1 Bq</activity>"
        parts += [f"<rad:source>{place}{strength}</rad:source>"] * with_source
        parts += [_collimator(f"p{i}", point) for i, point in enumerate(self.points) if point.aim]
        path = folder / "room.sdf"
        path.write_text(
            f'<sdf version="1.9"><world name="room"><model name="m"><link name="l">{"".join(parts)}'
            "</link></model></world></sdf>"
        )
        return path

    def _collisions(self):
        found = []
        for number, (kind, material, centre, size, mother) in enumerate(self.solids):
            at = np.add(centre, self.solids[mother].centre if mother >= 0 else 0)
            pitch = math.pi / 2 * (kind == "tube" and size[2] == 0)
            shape = {
                "box": "<box><size>{} {} {}</size></box>",
                "tube": "<cylinder><radius>{}</radius><length>{}</length></cylinder>",
            }[kind].format(*size)
            found.append(_collision(f"solid_{number}", (*at, 0, pitch, 0), shape, material))
        return found

    def geant4(self, points, analogue=False):
        """Return the room as rooms.cc reads it, but for the word `run`."""
        lines = [_words([s.kind, s.material, s.mother, *s.centre, *s.size]) for s in self.solids]
        extent = (0, 0) if self.fills is None else self.solids[self.fills].size[:2]
        lines.append(_words(["source", *self.source, *extent]))
        emission = Emission(1.0, "activity", ("gamma",), ((self.nuclide, 1.0),))
        energies, yields = emission.radiation("gamma", None)
        chances = yields * np.sqrt(energies) / (yields * np.sqrt(energies)).sum()
        lines += [
            f"line {e} {c} {y / c}" for e, c, y in zip(energies, chances, yields, strict=True)
        ]
        grid = np.geomspace(15, 3000, 400)
        lines.append(_words(["worth", len(grid), *np.c_[grid, h10_per_fluence(grid)].ravel()]))
        for _, at, radius, aim in points:
            cone = (*aim, math.cos(math.radians(CONE))) if aim else (0, 0, 0, -1)
            lines.append(_words(["sphere", *at, radius, *cone]))
        lines += [_words(["importance", *each]) for each in (() if analogue else self.importance)]
        return "\n".join(lines)


def _words(things):
    return " ".join(map(str, things))


def _collision(name, pose, shape, material):
    return (
        f'<collision name="{name}"><pose>{_words(pose)}</pose><geometry>{shape}</geometry>'
        f"<rad:material>{material}</rad:material></collision>"
    )


def _mesh(boxes, folder):
    faces = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
    lines = []
    for number, solid in enumerate(boxes):
        signs = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
        lines += [f"v {_words(corner)}" for corner in solid.centre + signs * solid.size]
        lines += [f"f {_words(np.add(face, 8 * number))}" for face in faces]
    (folder / "building.obj").write_text("\n".join(lines))
    return _collision("building", [0] * 6, "<mesh><uri>building.obj</uri></mesh>", "concrete")


def _collimator(name, point):
    yaw = math.atan2(point.aim[1], point.aim[0])
    return (
        f'<sensor name="{name}" type="custom" gz:type="radiation"><pose>{_words(point.at)} 0 0 '
        f"{yaw}</pose><rad:detector><unit>uSv/h</unit><collimator><type>pinhole</type>"
        f"<half_angle>{CONE} deg</half_angle></collimator></rad:detector></sensor>"
    )


ONE_BEND = """
#########
#.......#
#.......#
#.......#
#####...#
#####...#
#####...#
#####...#
#####...#
#########
"""
TWO_BENDS = """
###########
#......####
#......####
#......####
####...####
####...####
####...####
####...####
####......#
####......#
####......#
###########
"""
U_TURN = """
##########
#........#
#........#
#........#
######...#
#........#
#........#
#........#
##########
"""
CORRIDOR = """
################
#..............#
#..............#
#..............#
############...#
############...#
############...#
############...#
################
"""
OFFICES = """
#############
#.....#.....#
#...........#
#...........#
#.....#.....#
#.....#.....#
#.....#.....#
#############
"""
YARD = [
    box((-900, 900), (-900, 900), (-2, 0), "soil"),
    *(box((-1.6, 1.6), side, (0, 2.5)) for side in ((-1.6, -1), (1, 1.6))),
    *(box(end, (-1, 1), (0, 2.5)) for end in ((-1.6, -1), (1, 1.6))),
]
STACK = [(x, y) for x in (1.0, 1.62, 2.24) for y in (1.38, 2.0, 2.62)]
PARTITION = box((2, 2.5), (0, 2.5), (0, 2.5))

ROOMS = [
    Room(
        "bare room",
        "Cs-137",
        (1.5, 2, 1),
        hall(5, 4, 3),
        [
            Point("1.5 m away", (3, 2, 1)),
            Point("in a far corner", (4.5, 3.5, 0.5)),
            Point("collimator aimed away", (3.5, 2, 1.5), 0.6, (1, 0, 0)),
        ],
    ),
    Room(
        "low wall",
        "Co-60",
        (1, 2, 0.5),
        [*hall(6, 4, 3), box((2, 2.6), (0, 4), (0, 2))],
        [Point("close behind", (3.3, 2, 1), 0.5), Point("far behind", (5, 2, 1), 0.5)],
        ((1, 2, 0.5, 0.5), (1.5, 2, 2.4, 1), (3, 2, 2.4, 4), (4, 2, 1, 8), (2.3, 2, 0.5, 0.5)),
    ),
    Room(
        "one bend",
        "Cs-137",
        (1, 1.25, 1),
        building(ONE_BEND, 2.2),
        [
            Point("at the bend", (3.25, 1.25, 1)),
            Point("round it", (3.25, 3.6, 1), 0.4),
        ],
        ((1, 1.25, 1, 1), (3.25, 1.25, 1, 2), (3.25, 2.6, 1, 6), (3.25, 3.6, 1, 12)),
    ),
    Room(
        "two bends",
        "Co-60",
        (1, 1.25, 1),
        building(TWO_BENDS, 2.2),
        [
            Point("second bend", (2.75, 4.75, 1), 0.4),
            Point("third leg", (4.4, 4.75, 1), 0.5),
        ],
        (
            (1, 1.25, 1, 1),
            (2.75, 1.25, 1, 1),
            (2.75, 3, 1, 4),
            (2.75, 4.7, 1, 12),
            (4.4, 4.7, 1, 30),
        ),
    ),
    Room(
        "U-turn",
        "Ir-192",
        (1.5, 1.25, 1),
        building(U_TURN, 2.2),
        [
            Point("after the turn", (3.7, 3.25, 1), 0.4),
            Point("back along the wall", (1.8, 3.25, 1), 0.5),
        ],
        (
            *((1.5, 1.25, 1, 1), (3.75, 1.25, 1, 2), (3.75, 2.25, 1, 6)),
            *((3.75, 3.25, 1, 16), (2.2, 3.25, 1, 50)),
        ),
    ),
    Room(
        "square duct",
        "Cs-137",
        (1, 0.6, 0.6),
        with_inside(hall(5, 2.5, 2.5), PARTITION, "box", "air", (0, 0.3, 0.5), (0.5, 0.5, 0.5)),
        [
            Point("beside its beam", (3.4, 0.8, 0.8), 0.5),
            Point("at the back", (4.3, 1.2, 1.2), 0.5),
        ],
        ((1, 0.6, 0.6, 0.7), (1.6, 1.55, 1.75, 2), (2.3, 1.55, 1.75, 8), (3.4, 1.25, 1.25, 25)),
    ),
    Room(
        "pipe",
        "Ir-192",
        (1.2, 1.25, 0.5),
        with_inside(hall(4.5, 2.5, 2.5), PARTITION, "tube", "air", (0, 0, 0.4), (0.2, 0.5, 0)),
        [Point("under its beam", (3.5, 1.25, 0.9), 0.5)],
        ((1, 1.25, 0.5, 0.7), (1.7, 1.25, 1.6, 2), (2.3, 1.25, 1.65, 10), (3.4, 1.25, 1.25, 30)),
    ),
    Room(
        "lead pot",
        "Ir-192",
        (2, 2, 0.1),
        pot(hall(4, 4, 2.5), "lead", 2, 2, 0.08, 0.05, 0.2),
        [Point("beside it", (3, 2, 0.5), 0.45), Point("in a corner", (0.6, 0.6, 1), 0.5)],
        ((2, 2, 0.1, 1), (2, 2, 1.2, 4), (3, 2, 0.5, 8), (1, 1, 1, 8)),
    ),
    Room(
        "steel pot",
        "Am-241",
        (2, 2, 0.07),
        pot(hall(4, 4, 2.5), "steel", 2, 2, 0.1, 0.01, 0.18),
        [Point("above it", (2, 2, 1.5)), Point("beside it", (3.3, 2, 0.5), 0.45)],
        ((2, 2, 0.1, 1), (2, 2, 1.5, 3), (3.3, 2, 0.5, 6)),
    ),
    Room(
        "skyshine",
        "Co-60",
        (0, 0, 1),
        YARD,
        [Point("7 m away", (7, 0, 1.6), 1.5), Point("20 m away", (0, 20, 3.1), 3)],
        (),
    ),
    Room(
        "corridor",
        "Am-241",
        (3, 1.25, 1),
        building(CORRIDOR, 2.2),
        [
            Point("2.5 m along", (5.5, 1.25, 1)),
            Point("round the corner", (6.75, 3.2, 1), 0.5),
        ],
        ((3, 1.25, 1, 1), (5, 1.25, 1, 3), (6.75, 1.25, 1, 10), (6.75, 2.8, 1, 30)),
    ),
    Room(
        "drum store",
        "Cs-137",
        (1.62, 2, 0.44),
        drums(hall(5, 4, 3), STACK, "water"),
        [Point("over the drums", (1.62, 2, 1.9)), Point("in the aisle", (3.6, 2, 0.55), 0.5)],
        ((1.62, 2, 0.3, 1), (1.62, 2, 1.6, 3), (2.4, 2, 0.44, 3), (3.6, 2, 0.6, 8)),
        fills=6 + 2 * 4 + 1,
    ),
    Room(
        "mesh building",
        "Co-60",
        (1.2, 2.8, 1),
        building(OFFICES, 2.5),
        [Point("by the door", (2, 1.3, 1)), Point("next door", (4.9, 2.8, 1), 0.5)],
        ((1.2, 2.8, 1, 1), (3.25, 1.5, 1, 3), (4.9, 2.4, 1, 8)),
        as_mesh=True,
    ),
]
