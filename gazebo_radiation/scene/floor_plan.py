"""A scene seen from above: its extent, and the cells that its collision shapes take up."""

import contextlib
import itertools

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Solid
from gazebo_radiation.geometry.shapes import Plane, Shape
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.scene.scene import Scene
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.transforms import Floats, apply

_CELLS_PER_BATCH = 200_000


def outlines(solids: list[Solid]) -> list[tuple[Solid, Shape]]:
    """Pair solids with their shapes. Planes are left out, as are shapes that cannot be read."""
    pairs = []
    for solid in solids:
        with contextlib.suppress(InputError):
            pairs.append((solid, (solid.outline or solid.shape)()))
    return [(solid, shape) for solid, shape in pairs if not isinstance(shape, Plane)]


def solid_bounds(scene: Scene) -> Floats | None:
    """Return the lowest and highest corner (2, 3) of all solids but planes, if there are any."""
    pairs = outlines(scene.solids)
    return bounds_of(scene, pairs, np.eye(4)) if pairs else None


def bounds_of(scene: Scene, pairs: list[tuple[Solid, Shape]], frame: Floats) -> Floats:
    """Do so for some solids, whose poses are first multiplied by `frame`."""
    corners = [
        apply(frame @ scene.pose_of(solid), np.array(list(itertools.product(*shape.bounds.T))))
        for solid, shape in pairs
    ]
    return np.array([np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))])


def obstacles(scene: Scene) -> Tracer:
    """Return a tracer of all solids but planes, with a material or not, as they stand now."""
    return tracer_of(scene, outlines(scene.solids))


def with_planes(solids: list[Solid]) -> list[tuple[Solid, Shape]]:
    return outlines(solids) + [(solid, solid.shape()) for solid in solids if solid.kind == "plane"]


def tracer_of(
    scene: Scene, pairs: list[tuple[Solid, Shape]], frame: Floats | None = None
) -> Tracer:
    """Return a tracer of some solids. With a `frame`, their poses are first multiplied by that."""
    poses = np.array([scene.pose_of(solid) for solid, _ in pairs]).reshape(-1, 4, 4)
    return Tracer([shape for _, shape in pairs], poses if frame is None else frame @ poses)


def floor_plan(scene: Scene, grid: Grid, low: float, high: float) -> NDArray[np.bool_]:
    """Mark the cells in which a solid, with a material or not, stands between two heights."""
    return taken_cells(obstacles(scene), grid, low, high)


def taken_cells(
    tracer: Tracer, grid: Grid, low: float, high: float, is_open: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """Do so for a tracer's solids, but for those that are marked as open."""
    is_solid = np.ones(len(tracer), bool) if is_open is None else ~is_open
    centres = grid.centres()
    flat = centres.reshape(-1, 2)
    taken = np.zeros(len(flat), bool)
    for start in range(0, len(flat) if high > low else 0, _CELLS_PER_BATCH):
        part = flat[start : start + _CELLS_PER_BATCH]
        found = tracer.crossings(_at(part, low), _at(part, high))
        taken[start : start + len(part)] = found.weighted(is_solid) > 0
    taken = taken.reshape(grid.shape)
    # A thin wall passes between the cells' centres, so sweep along the rows and columns too.
    for z in np.unique(low + (high - low) * np.array([0.01, 0.25, 0.5, 0.75, 0.99])):
        for axis, lines, marks in ((0, centres, taken), (1, centres.swapaxes(0, 1), taken.T)):
            half = np.eye(2)[axis] * grid.resolution / 2
            found = tracer.crossings(_at(lines[:, 0] - half, z), _at(lines[:, -1] + half, z))
            rows = np.repeat(np.arange(len(lines)), np.diff(found.offsets))
            first = np.floor(found.enter / grid.resolution + 1e-6).astype(int)
            last = np.ceil(found.leave / grid.resolution - 1e-6).astype(int)
            for row, a, b in np.column_stack([rows, first, last])[is_solid[found.solid]]:
                marks[row, a:b] = True
    return taken


def _at(points: Floats, z: float) -> Floats:
    return np.column_stack([points, np.full(len(points), z)])
