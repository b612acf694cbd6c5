"""The trials' built-in worlds: the open ground of West et al. (2022), and random rooms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

HALF_SIDE = 10.0  # m
THICKNESS = 0.2  # m
SOURCE_HEIGHT = 0.1  # m, which is 0.2 m below the rover's detector

_BAYS = 8  # along each side. Walls run between bays, so no passage is narrower than one.
_BAY = 2 * HALF_SIDE / _BAYS
CONCRETE = 13.937  # 1/m, as in the thesis of Cihlář
_NUCLIDES = ("Cs-137", "Co-60", "Cs-137", "Ba-133")

Point = tuple[float, float]


@dataclass(frozen=True)
class Room:
    """Walls as their two ends, and bare sources as x, y and their cps at 1 m.

    With nuclides, the sources are of `_NUCLIDES` in turn, and real concrete scatters their photons.

    Attributes:
        heights: That of each source, in place of `source_height`.
        builds: Each wall's material and thickness in m, in place of the usual ones.
    """

    walls: list[tuple[Point, Point]]
    sources: list[tuple[float, float, float]]
    start: Point
    goal: Point
    source_height: float = SOURCE_HEIGHT
    has_nuclides: bool = False
    heights: Sequence[float] = ()
    builds: Sequence[tuple[str, float]] = ()

    def sdf(self) -> str:
        builds = self.builds or [("", THICKNESS)] * len(self.walls)
        heights = self.heights or [self.source_height] * len(self.sources)
        parts = [_wall(number, *ends, *builds[number]) for number, ends in enumerate(self.walls)]
        parts += [
            f'<rad:source name="source_{number}"><pose>{x} {y} {heights[number]} 0 0 0</pose>'
            f"<rate_at_1m>{rate:.1f} cps</rate_at_1m>{self._nature(number)}</rad:source>"
            for number, (x, y, rate) in enumerate(self.sources)
        ]
        material = 'name="concrete"' if self.has_nuclides else f'mu="{CONCRETE} 1/m"'
        return _WORLD.format(
            material=material, parts="\n".join(parts + [_SLAB] * self.has_nuclides)
        )

    def _nature(self, number: int) -> str:
        nuclide = _NUCLIDES[(number + len(self.walls)) % len(_NUCLIDES)]
        return f"<nuclide>{nuclide}</nuclide>" if self.has_nuclides else ""


def open_ground() -> Room:
    """Return figure 2 of the paper: 250 cps at 1 m, half-way from x = -6 m to 6 m."""
    return Room([], [(0.0, 0.0, 250.0)], (-6.0, 0.0), (6.0, 0.0))


def random_room(seed: int, strengths: list[float] | None = None) -> Room:
    """Return a closed room with 6 to 9 straight walls in it, to be crossed from west to east.

    The sources lie anywhere that is 0.5 m clear of the walls and 3 m from the start and the goal.
    Without `strengths` there are 1 to 5 of them, of 100 to 500 cps at 1 m.
    """
    rng = np.random.default_rng([seed, _BAYS])
    edge = HALF_SIDE
    corners = [(-edge, -edge), (edge, -edge), (edge, edge), (-edge, edge)]
    walls = list(zip(corners, corners[1:] + corners[:1], strict=True)) + inner_walls(rng)
    start, goal = ((x, _at(rng.integers(_BAYS) + 0.5)) for x in (_at(0.5), _at(_BAYS - 0.5)))
    sources = []
    for strength in strengths or rng.uniform(100, 500, rng.integers(1, 6)).tolist():
        while True:
            place = rng.uniform(-edge, edge, 2).round(3)
            is_clear = gap_to_walls(place, walls) >= 0.5
            if is_clear and min(math.dist(place, start), math.dist(place, goal)) >= 3:
                break
        sources.append((float(place[0]), float(place[1]), strength))
    return Room(walls, sources, start, goal)


def gap_to_walls(place: np.ndarray, walls: list[tuple[Point, Point]]) -> float:
    gaps = [math.dist(place, np.clip(place, *np.sort(ends, axis=0))) for ends in walls]
    return min(gaps, default=math.inf) - THICKNESS / 2


def inner_walls(rng: np.random.Generator) -> list[tuple[Point, Point]]:
    """Draw walls two or three bays long, leaving out any that would close off a bay."""
    is_open = np.pad(np.ones((2 * _BAYS - 1,) * 2, dtype=np.bool_), 1)  # bays and their sides
    is_open[::2, ::2] = False
    walls: list[tuple[Point, Point]] = []
    count = rng.integers(6, 10)
    while len(walls) < count:
        length, line, is_upright = rng.integers(2, 4), rng.integers(1, _BAYS), rng.random() < 0.5
        first = int(rng.integers(_BAYS - int(length) + 1))
        trial = is_open.copy()
        sides = (trial.T if is_upright else trial)[2 * line, 2 * first + 1 :: 2][:length]
        if sides.all():
            sides[:] = False
            if ndimage.label(trial)[1] == 1:
                is_open = trial
                a, b, c = _at(line), _at(first), _at(first + length)
                walls.append(((a, b), (a, c)) if is_upright else ((b, a), (c, a)))
    return walls


def _at(bays: float | np.integer) -> float:
    return float(bays * _BAY - HALF_SIDE)


def _wall(number: int, one: Point, other: Point, material: str, thickness: float) -> str:
    (x, y), (width, depth) = np.add(one, other) / 2, np.abs(np.subtract(one, other)) + thickness
    body = (
        f"<pose>{x} {y} 1 0 0 0</pose>"
        f"<geometry><box><size>{width} {depth} 2</size></box></geometry>"
    )
    own = f'<rad:material name="{material}"/>' * bool(material)
    return (
        f'<collision name="wall_{number}_collision">{body}{own}</collision>'
        f'<visual name="wall_{number}_visual">{body}</visual>'
    )


_SLAB = (
    '<collision name="slab"><pose>0 0 -0.151 0 0 0</pose>'
    "<geometry><box><size>20.4 20.4 0.3</size></box></geometry></collision>"
)
_WORLD = """<?xml version="1.0"?>
<sdf version="1.9" xmlns:rad="urn:gazebo-radiation:1">
  <world name="trial">
    <model name="room">
      <static>true</static>
      <rad:material {material}/>
      <link name="body">
        <collision name="floor">
          <geometry><plane><normal>0 0 1</normal><size>24 24</size></plane></geometry>
        </collision>
{parts}
      </link>
    </model>
  </world>
</sdf>
"""
