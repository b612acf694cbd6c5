"""The way of least dose between two places on one level."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gazebo_radiation.transport.field import Estimate
from radiation_analysis.permits.planes import MapPlane
from radiation_analysis.routes.doses import RouteField
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.planner import Planner
from radiation_core.transforms import Floats

_IDLE = 1e-4  # of the ends' rate: what time costs where there is none, so that no way is endless
_TURN = 4e-4  # of the whole dose: what one more corner must save
_CORNERS, _REACH = 400, 60  # that are tried, at most, and how many a straight leg may pass


class Floor(NamedTuple):
    """A level's cells: those that a body's middle may be in, and the field on a coarser plane."""

    grid: Grid
    is_open: NDArray[np.bool_]
    plane: MapPlane
    found: Estimate


def coarse_field(
    field: RouteField, plane: MapPlane, step: int, wanted: NDArray[np.bool_]
) -> tuple[MapPlane, Estimate]:
    """Return the field on cells that are `step` times as wide. It is NaN where none is wanted."""
    grid = plane.grid
    for axis in (0, 1):
        wanted = np.logical_or.reduceat(wanted, np.arange(0, grid.shape[axis], step), axis)
    coarse = Grid(grid.origin, grid.resolution * step, (wanted.shape[0], wanted.shape[1]))
    found = Estimate(
        np.full(coarse.shape, np.nan), np.zeros(coarse.shape), np.zeros(coarse.shape, int)
    )
    own = field.estimate(plane.lifted(coarse.centres()[wanted]))
    for whole, part in zip(found, own, strict=True):
        whole[wanted] = part
    return MapPlane(plane.axis, plane.at, coarse), found


def filled(values: Floats) -> Floats:
    """Give each NaN the nearest value."""
    return np.asarray(
        values[tuple(ndimage.distance_transform_edt(np.isnan(values), None, False, True))]
    )


def reachable(
    grid: Grid, blocked: NDArray[np.bool_], ends: Floats, radius: float
) -> NDArray[np.bool_]:
    """Return the cells that can be reached from the first of two places (2, 2), like the second."""
    options = Place("--start"), Place("--goal")
    for end, option in zip(ends, options, strict=True):
        if not grid.contains(end):
            raise InputError(option, f"({end[0]:g}, {end[1]:g}) is outside --bounds")
    gaps = np.full(grid.shape, np.inf)
    if blocked.any():
        gaps = (ndimage.distance_transform_edt(~blocked) - 0.5) * grid.resolution
    is_open = gaps >= max(radius, 1e-9)
    # An end may be nearer to a solid than the way passes one, and is then left by no nearer way.
    for end, option in zip(ends, options, strict=True):
        if blocked[cell := grid.cell_of(end)]:
            cause = f"there is no room, or no floor, to stand at ({end[0]:g}, {end[1]:g})"
            raise InputError(option, f"{cause}. Move it, or change --body-height or --resolution.")
        near = grid.window(end[0], end[1], radius + grid.resolution)
        is_open[near] |= gaps[near] >= gaps[cell]
    parts = ndimage.label(is_open)[0]
    start, goal = parts[grid.cell_of(ends)]
    if start != goal:
        cause = (
            f"({ends[1, 0]:g}, {ends[1, 1]:g}) cannot be reached on this level, {radius:g} m clear "
            "of all solids. Lower --radius or --body-height, widen --bounds, or open a door "
            "with --through."
        )
        raise InputError(options[1], cause)
    return np.asarray(parts == start)


def least_dose(floor: Floor, ends: Floats) -> Floats:
    """Return the corners (n, 2) of the way between two places that `reachable` has passed."""
    grid, rates, coarse = floor.grid, filled(floor.found.values), floor.plane.grid
    idle = _IDLE * (float(rates[coarse.cell_of(ends)].mean()) or float(rates.max()) or 1.0)
    cells = (np.indices(grid.shape) + 0.5) * grid.resolution / coarse.resolution - 0.5
    charges = np.exp(ndimage.map_coordinates(np.log(rates + idle), cells, order=1, mode="nearest"))
    charges[~floor.is_open] = np.inf
    path = Planner(grid, charges, ends[1]).path_from(ends[0, 0], ends[0, 1], grid.resolution)
    assert path is not None
    return _straightened(grid, charges, np.vstack([ends[0], path[1:-1], ends[1]]))


def _straightened(grid: Grid, charges: Floats, path: Floats) -> Floats:
    """Keep the corners that give the least dose. A grid's own ways are up to 3% too long."""
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1) * charges[grid.cell_of(path[1:])]
    along, turn = np.r_[0, np.cumsum(steps)], _TURN * steps.sum()
    tried = np.unique(np.linspace(0, len(path) - 1, min(len(path), _CORNERS)).round().astype(int))
    totals, before = np.r_[0.0, np.full(len(tried) - 1, np.inf)], np.zeros(len(tried), int)
    is_straight = np.ones(len(tried), bool)
    for last in range(1, len(tried)):
        firsts = np.arange(max(last - _REACH, 0), last)
        firsts = np.r_[0, firsts] if firsts[0] else firsts
        starts, end = path[tried[firsts]], path[tried[last]]
        lengths = np.linalg.norm(end - starts, axis=1)
        count = int(2 * lengths.max() / grid.resolution) + 1
        shares = ((np.arange(count) + 0.5) / count)[:, None, None]
        costs = lengths * charges[grid.cell_of(starts + shares * (end - starts))].mean(axis=0)
        own = totals[firsts] + costs + turn
        kept = totals[last - 1] + 1.05 * (along[tried[last]] - along[tried[last - 1]]) + 2 * turn
        is_straight[last] = np.isfinite(own.min()) and own.min() <= kept
        best = int(own.argmin())
        totals[last], before[last] = (
            (own[best], firsts[best]) if is_straight[last] else (kept, last - 1)
        )
    rows, last = [len(path) - 1], len(tried) - 1
    while last:
        first = tried[before[last]]
        rows += [first] if is_straight[last] else range(tried[last] - 1, first - 1, -1)
        last = before[last]
    return path[rows[::-1]]
