"""Where a source that fills no container may lie: in a world, or on a cloud of points."""

import itertools
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from gazebo_radiation.scene.floor_plan import solid_bounds, tracer_of, with_planes
from gazebo_radiation.scene.scene import Scene
from radiation_analysis.twin.candidates import Candidate, Wishes, object_name
from radiation_core.transforms import Floats

RADII = 0.15 * 1.5 ** np.arange(9)  #: In m, of patches. Each needs tables of its own.

_MOST_SEEDS, _LEAST_SPACING = 700, 0.4
_BEYOND = np.array([5.0, 5.0, 4.0])  # m from the readings
_LIFT = 0.003  # m off a surface
_NEAR = 0.8  # m from a surface, within which a point may as well be a patch on it
_SPACE = np.array(
    [step for step in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, step)) in (1, 3)]
)
_PLANE = np.array([(x, y, 0) for x, y in itertools.product((-1, 0, 1), repeat=2) if x or y])


class Space(Protocol):
    """Places for points and patches.

    Attributes:
        seeds: Points from which a search starts.
    """

    seeds: list[Candidate]

    def is_solid(self, points: Floats) -> np.ndarray:
        """Tell at which points no detector can be."""

    def around(self, source: Candidate, step: float) -> list[Candidate]:
        """Return like sources that lie about `step` m away, or are a size larger or smaller."""

    def forms(self, source: Candidate) -> list[Candidate]:
        """Return the points and the patches that could stand in a source's place."""


def thinned(points: Floats, most: int, spacing: float) -> np.ndarray:
    """Return the rows of one point in each cube, with cubes that are large enough."""
    while True:
        rows = np.unique(np.floor(points / spacing), axis=0, return_index=True)[1]
        if len(rows) <= most:
            return np.sort(rows)
        spacing *= max((len(rows) / most) ** 0.4, 1.1)


def _resized(patch: Candidate) -> list[Candidate]:
    at = int(np.abs(RADII - patch.radius).argmin())
    return [replace(patch, radius=float(r)) for r in RADII[max(at - 1, 0) : at + 2] if patch.radius]


def _patches(spot: Candidate) -> list[Candidate]:
    return [replace(spot, radius=float(radius)) for radius in RADII[1::2]]


class WorldSpace:
    """The air, the insides of containers, and the surfaces that the readings could see."""

    def __init__(
        self, scene: Scene, containers: list[Candidate], wishes: Wishes, readings: Floats
    ) -> None:
        pairs = with_planes(scene.solids)
        self._tracer, self._wishes = tracer_of(scene, pairs), wishes
        self._names = [object_name(solid) for solid, _ in pairs]
        self._holders = {each.holder: each for each in containers}
        self._box = np.array([readings.min(axis=0) - _BEYOND, readings.max(axis=0) + _BEYOND])
        self._surfaces = self._visible(readings[thinned(readings, 120, 0.5)])
        self._tree = KDTree(np.reshape([each.centre for each in self._surfaces], (-1, 3)))
        if not wishes.has_points:
            self.seeds = self._surfaces
            return
        low, high = self._box
        if (bounds := solid_bounds(scene)) is not None:
            high = np.r_[high[:2], min(high[2], max(bounds[1, 2], readings[:, 2].max()) + 0.5)]
        spacing = max((np.prod(high - low) / 6000) ** (1 / 3), _LEAST_SPACING)
        axes = (np.arange(a + spacing / 2, b, spacing) for a, b in zip(low, high, strict=True))
        lattice = np.array(list(itertools.product(*axes)))
        # They are dense near the readings, where a small step changes much.
        gaps = KDTree(readings).query(lattice)[0]
        order = np.argsort(np.random.default_rng(0).random(len(gaps)) * (gaps + 1) ** 2.5)
        self.seeds = self._points(lattice[order])[:_MOST_SEEDS]
        self.seeds += self._points(np.reshape([s.centre for s in self._surfaces[::2]], (-1, 3)))
        self.seeds += self._points(np.reshape([c.centre for c in containers[:100]], (-1, 3)))

    def is_solid(self, points: Floats) -> np.ndarray:
        return self._tracer.solid_at(points) >= 0

    def around(self, source: Candidate, step: float) -> list[Candidate]:
        if source.normal is None:
            return self._points(source.centre + step * _SPACE)
        centres = source.centre + step * _PLANE @ source.pose[:3, :3].T
        return self._lying([replace(source, centre=at) for at in centres] + _resized(source))

    def forms(self, source: Candidate) -> list[Candidate]:
        found = self._points(source.centre[None]) if self._wishes.has_points else []
        planes: dict[tuple[float, ...], Candidate] = {}
        for gap, row in zip(*self._tree.query(source.centre, 12), strict=True):
            if gap < np.inf:
                spot = self._surfaces[row]
                assert spot.normal is not None
                if abs(height := (source.centre - spot.centre) @ spot.normal) < _NEAR:
                    foot = replace(spot, centre=source.centre - height * spot.normal)
                    planes.setdefault(tuple(spot.normal.round(1).tolist()), foot)
        feet = [] if self._wishes.has_points else list(planes.values())
        return found + self._lying([*feet, *itertools.chain(*map(_patches, planes.values()))])

    def _points(self, centres: Floats) -> list[Candidate]:
        centres = centres[((centres > self._box[0]) & (centres < self._box[1])).all(axis=1)]
        found = []
        for centre, solid in zip(centres, self._tracer.solid_at(centres).tolist(), strict=True):
            if solid < 0:
                found.append(Candidate(centre, self._wishes.mixture(None, centre)))
            elif holder := self._holders.get(self._names[solid]):
                found.append(replace(holder, centre=centre, fills=None))
        return found

    def _lying(self, patches: list[Candidate]) -> list[Candidate]:
        """Keep those that lie in the open, with a surface that may hold them just behind."""
        found = []
        for patch in patches:
            assert patch.normal is not None
            samples = patch.samples()
            behind = self._tracer.solid_at(
                np.vstack([patch.centre, samples]) - 2 * _LIFT * patch.normal
            )
            if (behind >= 0).all() and not self.is_solid(samples).any():
                name = self._names[behind[0]]
                if self._wishes.allows(name):
                    found.append(
                        replace(
                            patch, holder=name, mixture=self._wishes.mixture(name, patch.centre)
                        )
                    )
        return found

    def _visible(self, eyes: Floats) -> list[Candidate]:
        """Return spots on the surfaces, each found by three rays side by side."""
        rng = np.random.default_rng(0)
        starts, ways = np.repeat(eyes, 60, axis=0), rng.normal(size=(60 * len(eyes), 3))
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        aside = np.cross(ways, rng.normal(size=ways.shape))
        aside *= 0.005 / np.linalg.norm(aside, axis=1, keepdims=True)
        hits, solids = [], []
        for shift in (0 * aside, aside, np.cross(ways, aside)):
            found = self._tracer.crossings(starts + shift, starts + shift + 15 * ways)
            first = np.where(np.diff(found.offsets) > 0, found.offsets[:-1], len(found.enter))
            hits.append(starts + shift + np.r_[found.enter, 0][first, None] * ways)
            solids.append(
                np.where(np.r_[found.enter, 0][first] > 0, np.r_[found.solid, -1][first], -1)
            )
        is_allowed = np.array([*map(self._wishes.allows, self._names), False])
        rows = np.flatnonzero(is_allowed[solids[0]] & (np.ptp(solids, axis=0) == 0))
        rows = rows[thinned(hits[0][rows], _MOST_SEEDS, _LEAST_SPACING)] if len(rows) else rows
        normals = np.cross(hits[1] - hits[0], hits[2] - hits[0])[rows]
        normals *= -np.sign((normals * ways[rows]).sum(axis=1, keepdims=True))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        names = [self._names[solid] for solid in solids[0][rows]]
        return [
            Candidate(hit + _LIFT * normal, self._wishes.mixture(name, hit), name, normal=normal)
            for hit, normal, name in zip(hits[0][rows], normals, names, strict=True)
        ]


class CloudSpace:
    """The surfaces that a cloud of points outlines."""

    def __init__(self, cloud: Floats, wishes: Wishes, readings: Floats) -> None:
        self._points = cloud[thinned(cloud, 300_000, 0.03)]
        self._tree, self._wishes = KDTree(self._points), wishes
        gaps = KDTree(readings).query(self._points)[0]
        near = self._points[gaps <= gaps.min() + 2 * _BEYOND.max()]
        self.seeds = self._spots(near[thinned(near, 2 * _MOST_SEEDS, _LEAST_SPACING / 2)])

    def is_solid(self, points: Floats) -> np.ndarray:
        return self._tree.query(points)[0] < 0.1

    def around(self, source: Candidate, step: float) -> list[Candidate]:
        spots = self._spots(source.centre + step * _SPACE)
        return [replace(spot, radius=source.radius) for spot in spots] + _resized(source)

    def forms(self, source: Candidate) -> list[Candidate]:
        return [replace(source, radius=0.0), *_patches(source)]

    def _spots(self, places: Floats) -> list[Candidate]:
        """Move places onto the plane that fits the cloud's points nearest to each."""
        near = self._points[self._tree.query(places, min(20, len(self._points)))[1]]
        middles = near.mean(axis=1)
        offsets = near - middles[:, None]
        normals = np.linalg.eigh(np.einsum("pki,pkj->pij", offsets, offsets))[1][:, :, 0]
        centres = near[:, 0] - ((near[:, 0] - middles) * normals).sum(axis=1)[:, None] * normals
        return [
            Candidate(c, self._wishes.mixture(None, c), normal=n)
            for c, n in zip(centres, normals, strict=True)
        ]
