"""What stands in the way of a person or a robot."""

import fnmatch
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Solid
from gazebo_radiation.physics.substances import named
from gazebo_radiation.scene.floor_plan import taken_cells, tracer_of, with_planes
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.transport.scatter.robots import is_robot
from radiation_analysis.routes.waypoints import Waypoints
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.transforms import Floats

_STEP = 0.1  # m: a lower solid is stepped on, and a deeper drop is no floor
_FLYING = 2.5  # m above the floor


class Obstacles:
    """A world's solids, but for its robots and for those that `passable` patterns match."""

    def __init__(self, scene: Scene, passable: Sequence[str]) -> None:
        robots = {s for m in scene.models.values() if is_robot(m, scene.pose_of) for s in m.solids}
        solids = [solid for solid in scene.solids if solid not in robots]
        for pattern in passable:
            kept = [s for s in solids if not fnmatch.fnmatchcase(s.name, f"*{pattern}*")]
            if len(kept) == len(solids):
                raise InputError(Place("--through"), f"{pattern!r} matches no solid")
            solids = kept
        pairs = with_planes(solids)
        self._solids, self._tracer = [solid for solid, _ in pairs], tracer_of(scene, pairs)
        # A room or a duct may be drawn as a solid of air within another.
        self._is_open = np.array([*map(_is_air, self._solids), True])

    def check(self, way: Waypoints) -> list[str]:
        """Refuse a waypoint in a solid. Return a warning for each leg that passes through one."""
        self.refuse_inside(way.points, way.places)
        found, warnings = self._tracer.crossings(way.points[:-1], way.points[1:]), []
        for leg in range(len(found)):
            own = slice(*found.offsets[leg : leg + 2])
            solids = found.solid[own][found.leave[own] - found.enter[own] > 1e-4]
            if len(solids := solids[~self._is_open[solids]]):
                warnings.append(
                    f"the leg from {way.names[leg]} to {way.names[leg + 1]} passes through "
                    f"{self._solids[solids[0]].name}. Add a waypoint to go round it"
                )
        return warnings

    def refuse_inside(self, points: Floats, places: Sequence[Place]) -> None:
        for point, place, solid in zip(points, places, self._tracer.solid_at(points), strict=True):
            if not self._is_open[solid]:
                name = self._solids[solid].name.partition("::filling")[0]
                raise InputError(place, "({:g}, {:g}, {:g}) is inside ".format(*point) + name)

    def blocked(self, grid: Grid, start: Floats, height: float, radius: float) -> NDArray[np.bool_]:
        """Mark the cells that a body cannot enter, which stands on the floor under `start`.

        Its top is `height` above that floor, or at the start if that is higher. Well above any
        floor, it is a drone that reaches `radius` up and down.
        """
        z, (down, up) = float(start[2]), (self._reach(start[None], sign)[0] for sign in (-1, 1))
        floor = z - down if down < np.inf else 0.0 if 0 <= z <= _FLYING else -np.inf
        low, high = min(floor + _STEP, z), max(floor + height, z + _STEP)
        if is_flying := z - floor > _FLYING:
            low, high = z - radius, z + radius
        taken = taken_cells(self._tracer, grid, low, min(high, z + up - 0.01), self._is_open)
        if down < np.inf and not is_flying:
            centres = np.dstack([grid.centres(), np.full(grid.shape, low)]).reshape(-1, 3)
            taken |= self._reach(centres, -1).reshape(grid.shape) > low - floor + _STEP
        return taken

    def _reach(self, points: Floats, sign: int) -> Floats:
        """Return how far up or down the first solid is, if it is within 10 m."""
        found, gaps = (
            self._tracer.crossings(points, points + np.array([0, 0, 10 * sign])),
            np.full(len(points), np.inf),
        )
        rays, is_solid = (
            np.repeat(np.arange(len(points)), np.diff(found.offsets)),
            ~self._is_open[found.solid],
        )
        np.minimum.at(gaps, rays[is_solid], found.enter[is_solid])
        return gaps


def _is_air(solid: Solid) -> bool:
    is_filling = solid.name.endswith("::filling")
    return bool(solid.material and solid.material.medium == named("air") and not is_filling)
