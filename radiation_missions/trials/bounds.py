"""The map that a trial lays over a user's world, and the check of the start and goal on it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.scene.floor_plan import solid_bounds
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import clearance
from world_builder import read_site

_MARGIN = 4.0  # m of map around a start, a goal or a source that lies beyond the solids


_LARGEST = 1e4  # m²


def errand_of(world: Path) -> tuple[tuple[float, ...] | None, tuple[float, float] | None]:
    """Return the start and the goal that `gzrad world` stored beside a world, if it made it."""
    if world.name != "world.sdf" or not world.with_name("site.json").exists():
        return None, None
    site = read_site(world.parent)
    return site.start, (site.goal[0], site.goal[1]) if site.goal else None


def grid_around(
    world: Path, config: Path | None, places: Sequence[Sequence[float]], cell: float
) -> Grid:
    """Cover the solids, and leave room to drive round whatever lies outside them."""
    scene = load_scene(world, config)
    points = np.array([*places, *(scene.pose_of(source)[:2, 3] for source in scene.sources)])
    solids = solid_bounds(scene)
    if solids is not None:
        points = points[((points < solids[0, :2]) | (points > solids[1, :2])).any(axis=1)]
    corners = [points - _MARGIN, points + _MARGIN, *([] if solids is None else [solids[:, :2]])]
    grid = Grid.covering(np.vstack(corners).min(0), np.vstack(corners).max(0), cell)
    if np.prod(grid.shape) * cell**2 > _LARGEST:
        rows, columns = np.multiply(grid.shape, cell)
        cause = f"it spans {columns:.0f} m by {rows:.0f} m, and a trial takes a hectare at most"
        raise InputError(Place(str(world)), cause)
    return grid


def check_places(scenario: Scenario) -> None:
    for option, place in (("--start", scenario.start[:2]), ("--goal", scenario.goal)):
        if place is not None:
            where = f"({place[0]:g}, {place[1]:g})"
            if not scenario.grid.contains(place):
                raise InputError(Place(option), f"{where} is outside the room")
            if clearance(scenario, np.array([place])) <= 0.15:
                raise InputError(Place(option), f"{where} leaves the robot no room. Move it.")
