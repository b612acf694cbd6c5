"""Where containers stand, which of them carry others, and where the floor is free."""

import itertools
import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial import KDTree

from gazebo_radiation.scene.floor_plan import solid_bounds
from radiation_core.errors import Place
from radiation_core.transforms import Floats, apply, from_xyz_rpy
from world_builder.ageing.appearance import FOLDER
from world_builder.ageing.surfaces import triangles_of
from world_builder.export.occupancy import FREE, draw_map
from world_builder.recipe.checks import Checker
from world_builder.site.folders import write_files
from world_builder.site.outlines import GroundOutline, footprint
from world_builder.site.records import (
    ORIGIN,
    BoxGeometry,
    CylinderGeometry,
    Item,
    PlaneGeometry,
    Site,
    SiteGeometry,
)

SPILL_RADIUS = 0.3  # m
_TOUCH = 0.03  # m between two things that stand on each other
_ROBOT = 0.6  # m kept clear round a start, a goal or a robot
_LANE = 0.35  # m on each side of the way from the start to the goal
_TRIES = 200


class Boxes:
    """The box round each item's shields and collision shapes."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self._known: dict[SiteGeometry | str, Floats] = {}

    def of(self, item: Item) -> Floats:
        """Return the lowest and highest corner (2, 3) in the world."""
        frame = from_xyz_rpy(*item.pose)
        points = [apply(frame, self._model(item))] if item.model else []
        for solid in item.solids:
            if (solid.collides or solid.material) and not isinstance(solid.shape, PlaneGeometry):
                outline = footprint(item, solid)
                if outline and len(outline.halves) == 1:
                    x, y, _, (r,), bottom, top = outline
                    points.append(np.array([[x - r, y - r, bottom], [x + r, y + r, top]]))
                else:
                    pose = frame @ from_xyz_rpy(*solid.pose)
                    points.append(apply(pose, self._corners(solid.shape)))
        joined = np.vstack(points or [frame[:3, 3]])
        return np.array([joined.min(axis=0), joined.max(axis=0)])

    def radius(self, item: Item) -> float:
        """Return how far an item reaches from the upright line through its origin."""
        reach = np.abs(self.of(item)[:, :2] - item.pose[:2]).max(axis=0)
        outline = footprint(item, item.solids[0]) if item.solids else None
        is_round = outline and len(outline.halves) == 1 and abs(reach[0] - reach[1]) < 1e-9
        return float(reach[0] if is_round else np.hypot(*reach))

    def _corners(self, shape: SiteGeometry) -> Floats:
        if shape not in self._known:
            if isinstance(solid := shape, CylinderGeometry):
                solid = BoxGeometry((2 * solid.radius, 2 * solid.radius, solid.length))
            points = triangles_of(solid, self._files).reshape(-1, 3)
            self._known[shape] = _box_corners(np.array([points.min(axis=0), points.max(axis=0)]))
        return self._known[shape]

    def _model(self, item: Item) -> Floats:
        if (name := str(item.model)) not in self._known:
            with Checker(self._files) as checker:
                alone = replace(item, pose=ORIGIN, sources=())
                bounds = solid_bounds(checker.check(alone, Place(name)))
            self._known[name] = _box_corners(np.zeros((2, 3)) if bounds is None else bounds)
        return self._known[name]


def _box_corners(bounds: Floats) -> Floats:
    return np.array(list(itertools.product(*bounds.T)))


def _is_loose(item: Item) -> bool:
    return item.id is not None or item.kind == "pallet"


def load_bearing(items: Iterable[Item], boxes: Boxes) -> set[str]:
    """Name the items that another stands on."""
    things = [item for item in items if item.mapped]
    bounds = np.array([boxes.of(item) for item in things]).reshape(-1, 2, 3)
    middles, radii = bounds.mean(axis=1)[:, :2], np.hypot(*np.ptp(bounds, axis=1)[:, :2].T) / 2
    found: set[str] = set()
    # Of two boxes that overlap, the larger finds the other within twice its own radius.
    for one, near in enumerate(KDTree(middles).query_ball_point(middles, 2 * radii + 1e-6)):
        others, (low, high) = bounds[near], bounds[one]
        overlaps = np.minimum(others[:, 1], high) - np.maximum(others[:, 0], low)
        over = (overlaps[:, :2] > 0.01).all(axis=1) & (overlaps[:, 2] > -_TOUCH)
        if (over & (others[:, 0, 2] > low[2] + _TOUCH)).any():
            found.add(things[one].name)
        under = over & (others[:, 0, 2] < low[2] - _TOUCH)
        found.update(things[index].name for index in np.array(near)[under])
    return found


class Floor:
    """The cells of a site's map that are free up to the height of its tallest container.

    Attributes:
        level: Of the floor in m, or None if it is not a level plane.
    """

    def __init__(self, site: Site, boxes: Boxes, robots: Sequence[Sequence[float]] = ()) -> None:
        planes = [
            i for i in site.items if any(isinstance(s.shape, PlaneGeometry) for s in i.solids)
        ]
        self.level = max((item.pose[2] for item in planes), default=None)
        self._grid, level = site.map.grid, self.level or 0.0
        loose = [(item, boxes.of(item)) for item in site.items if _is_loose(item)]
        top = level + max([0.5, *(float(box[1, 2] - box[0, 2]) for _, box in loose)]) + _TOUCH
        fixed = tuple(item for item in site.items if not _is_loose(item))
        scenery = replace(site, items=fixed, map=replace(site.map, heights=(level + 0.001, top)))
        with tempfile.TemporaryDirectory() as folder:
            needed = (n for n in site.files if not n.startswith(("textures/", FOLDER)))
            write_files(Path(folder), {name: site.files[name] for name in needed})
            free = draw_map(scenery, Path(folder)) == FREE
        self._rooms, self._taken = ndimage.label(free)[0], ~free
        for _, box in loose:
            (x, y, _), (wide, deep, _) = box.mean(axis=0), np.ptp(box, axis=0) / 2
            self._take(GroundOutline(x, y, 0.0, (wide, deep), 0.0, 0.0))
        self._spared = [place[:2] for place in (site.start, site.goal, *robots) if place]
        self._lane = self._way(site.start, site.goal)
        for item in site.items:
            if item.kind == "spill":
                self._take(
                    GroundOutline(item.pose[0], item.pose[1], 0.0, (SPILL_RADIUS,), 0.0, 0.0)
                )

    def claim(
        self,
        near: Sequence[float],
        offsets: Iterable[tuple[float, float]],
        radius: float,
        gap: float = 0.0,
    ) -> tuple[float, float] | None:
        """Take a free disc in the same room as `near`, at the first distance and angle that fit.

        A `gap` is kept round it, and then it also keeps off robots, the start, the goal and a way
        between those.
        """
        left, right, bottom, top = self._grid.extent
        room, reach = self._room(near[0], near[1]), radius + gap
        for distance, angle in itertools.islice(offsets, _TRIES):
            x = round(near[0] + distance * math.cos(angle), 4)
            y = round(near[1] + distance * math.sin(angle), 4)
            if not (left + reach < x < right - reach and bottom + reach < y < top - reach):
                continue
            if gap and any(math.dist((x, y), place) < radius + _ROBOT for place in self._spared):
                continue
            window, inside = GroundOutline(x, y, 0.0, (reach,), 0.0, 0.0).cells(self._grid)
            if self._taken[window][inside].any() or self._room(x, y) != room:
                continue
            window, inside = GroundOutline(x, y, 0.0, (radius,), 0.0, 0.0).cells(self._grid)
            if not (gap and self._lane[window][inside].any()):
                self._taken[window][inside] = True
                return x, y
        return None

    def _way(self, *ends: Sequence[float] | None) -> NDArray[np.bool_]:
        """Mark a lane along a shortest way between two places, if there is one that wide."""
        lane, half = np.zeros(self._taken.shape, bool), _LANE / self._grid.resolution
        if not all(ends):
            return lane
        ids = np.arange(lane.size).reshape(lane.shape)
        cells = [ids[self._window(end[0], end[1])].ravel() for end in ends if end]
        if not all(map(len, cells)):
            return lane
        wide = ndimage.distance_transform_edt(~self._taken) >= half
        across, up = wide[:, :-1] & wide[:, 1:], wide[:-1] & wide[1:]
        firsts = np.concatenate([ids[:, :-1][across], ids[:-1][up]])
        seconds = np.concatenate([ids[:, 1:][across], ids[1:][up]])
        graph = sparse.csr_matrix((np.ones(len(firsts)), (firsts, seconds)), (lane.size,) * 2)
        before, cell = breadth_first_order(graph, cells[0][0], directed=False)[1], cells[1][0]
        while cell >= 0:
            lane.flat[cell], cell = True, before[cell]
        return ndimage.distance_transform_edt(~lane) <= half

    def _window(self, x: float, y: float) -> tuple[slice, slice]:
        return self._grid.window(x, y, 1e-3)

    def _room(self, x: float, y: float) -> int:
        return int(self._rooms[self._window(x, y)].max(initial=0))

    def _take(self, outline: GroundOutline) -> None:
        window, inside = outline.cells(self._grid)
        self._taken[window][inside] = True
