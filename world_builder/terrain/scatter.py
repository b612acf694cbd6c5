"""Trees, rocks and sources, put on the ground at random."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
)
from radiation_core.errors import InputError
from radiation_core.transforms import Floats
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.recipe.sources import SOURCE_KEYS, read_source
from world_builder.site.meshes import Triangles, to_obj
from world_builder.site.poses import at
from world_builder.site.records import (
    CylinderGeometry,
    Item,
    MeshGeometry,
    SiteSolid,
    SiteSource,
    SphereGeometry,
    TagText,
)
from world_builder.terrain.ground import Ground

MOST = 20_000
THING_KEYS = ("per_hectare", "count", "size", "material")

_CLEARING = 1.5  # m around the start and the goal
_ROCK_SHAPES = 6
_GRANITE: TagText = {"name": "rock", "composition": "SiO2 85%, Al2O3 15%", "density": "2.7 g/cm3"}
_SOURCE_KEYS = ("per_hectare", "count", "at", "above", *(k for k in SOURCE_KEYS if k != "pose"))


class Scatterer:
    """Each list of the recipe has its own random numbers, so that adding trees moves no source.

    Attributes:
        obstacles: x, y and radius of each trunk and rock, in m.
    """

    def __init__(
        self, ground: Ground, seed: int, clear: Sequence[Sequence[float]], checker: Checker
    ) -> None:
        self.obstacles: list[tuple[float, float, float]] = []
        self._ground, self._seed, self._checker = ground, seed, checker
        self._clear = np.reshape(clear, (-1, 2))

    def trees(self, given: Section) -> list[Item]:
        """Return trunks that collide and shield, under crowns that are only seen."""
        rng, wood = self._rng("trees"), self._material(given, {"name": "wood"})
        heights = self._sizes(given, (4.0, 8.0), rng)
        trees = []
        for number, height in enumerate(heights, start=1):
            radius, green = height / 35, float(rng.uniform(0.3, 0.5))
            trunk = CylinderGeometry(radius, 0.8 * height)
            solids = (
                SiteSolid("trunk", trunk, at(z=0.3 * height), wood, (0.35, 0.25, 0.16, 1.0)),
                SiteSolid(
                    "crown",
                    SphereGeometry(0.22 * height),
                    at(z=0.78 * height),
                    colour=(0.13, round(green, 2), 0.14, 1.0),
                    collides=False,
                ),
            )
            trees.append(self._stand(f"tree-{number}", "tree", solids, radius, rng, given))
        return trees

    def rocks(self, given: Section, files: dict[str, bytes]) -> list[Item]:
        """Return boulders, half buried. Their `size` is their width."""
        rng, stone = self._rng("rocks"), self._material(given, _GRANITE)
        rocks = []
        for number, width in enumerate(self._sizes(given, (0.4, 1.5), rng), start=1):
            name = f"meshes/rock_{number % _ROCK_SHAPES}.obj"
            if name not in files:
                files[name] = to_obj(_boulder(rng))
            shape = MeshGeometry(name, (width, width, round(width * rng.uniform(0.7, 1.1), 3)))
            solid = SiteSolid("body", shape, material=stone, colour=(0.5, 0.49, 0.47, 1.0))
            rocks.append(self._stand(f"rock-{number}", "rock", (solid,), width / 2, rng, given))
        return rocks

    def sources(self, recipe: Section) -> list[SiteSource]:
        """Return sources on the surface, outside every trunk and rock."""
        sources = []
        for index, entry in enumerate(recipe.list("sources"), start=1):
            given, rng = Section(entry, "a source", _SOURCE_KEYS), self._rng(f"source {index}")
            source = read_source(given, f"source-{index}", None, self._checker)
            if "at" in given:
                if key := next((key for key in ("per_hectare", "count") if key in given), None):
                    raise given.error(key, "cannot go with 'at'")
                places = [on_ground(given, "at", self._ground)[:2]]
            else:
                taken = np.reshape(self.obstacles, (-1, 3))
                places = [self._place(0.1, rng, given, taken) for _ in range(self._count(given))]
            for number, place in enumerate(places, start=1):
                z = self._ground.at(np.array(place))[0] + given.length("above", 0.05, zero=True)
                name = source.name if "at" in given else f"{source.name}-{number}"
                sources.append(
                    replace(source, name=name, pose=at(place[0], place[1], round(float(z), 6)))
                )
        return sources

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(name.encode())])

    def _material(self, given: Section, default: TagText) -> TagText:
        return self._checker.material(given) if "material" in given else default

    def _count(self, given: Section) -> int:
        if ("per_hectare" in given) == ("count" in given):
            raise InputError(given.place, f"{given.what} needs either 'per_hectare' or 'count'")
        key = "count" if "count" in given else "per_hectare"
        area = 1.0 if key == "count" else 4 * self._ground.half.prod() / 1e4
        count = round(given.numbers(key, 1)[0] * area)
        if not 0 <= count <= MOST:
            raise given.error(key, f"gives {count:,}, and there can be 0 to {MOST:,}")
        return count

    def _sizes(
        self, given: Section, usual: tuple[float, float], rng: np.random.Generator
    ) -> list[float]:
        sizes = given.sizes("size", 1, 2) if "size" in given else usual
        count = self._count(given) if given.entries else 0
        return rng.uniform(min(sizes), max(sizes), count).round(4).tolist()

    def _stand(
        self,
        name: str,
        kind: str,
        solids: tuple[SiteSolid, ...],
        radius: float,
        rng: np.random.Generator,
        given: Section,
    ) -> Item:
        x, y = self._place(radius, rng, given, np.empty((0, 3)))
        self.obstacles.append((x, y, radius))
        z, yaw = float(self._ground.at(np.array([x, y]))[0]), rng.uniform(-math.pi, math.pi)
        return Item(name, kind, at(x, y, round(z, 6), round(yaw, 3)), solids, mapped=False)

    def _place(
        self, radius: float, rng: np.random.Generator, given: Section, taken: Floats
    ) -> tuple[float, ...]:
        taken = np.vstack([taken, np.column_stack([self._clear, [_CLEARING] * len(self._clear)])])
        for _ in range(1000):
            place = rng.uniform(-self._ground.half, self._ground.half).round(3)
            if (np.hypot(*(taken[:, :2] - place).T) > taken[:, 2] + radius).all():
                return tuple(place.tolist())
        raise InputError(given.place, f"the ground has no room for {given.what}")


def on_ground(given: Section, key: str, ground: Ground, most: int = 2) -> tuple[float, ...]:
    """Read x and y, and up to `most` numbers in all."""
    numbers = given.numbers(key, *range(2, most + 1))
    if (np.abs(numbers[:2]) > ground.half).any():
        x, y = ground.half
        raise given.error(key, f"is off the ground, which reaches ±{x:.1f} m by ±{y:.1f} m")
    return numbers


def _boulder(rng: np.random.Generator) -> Triangles:
    """Return the hull of points on a sphere of diameter 1."""
    points = rng.normal(size=(30, 3))
    points /= 2 * np.linalg.norm(points, axis=1, keepdims=True)
    hull = ConvexHull(points)
    is_outward = (area_vectors(points[hull.simplices]) * hull.equations[:, :3]).sum(axis=1) > 0
    faces = np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])
    return Triangles(points, faces)
