"""Where a world's bodies were in the recent past, how fast, and how strong its sources were."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gazebo_radiation.description.records import Part, Solid, Source
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.sensing.quadrature import ROUNDING, SPACING, even_times, with_corners
from gazebo_radiation.transport.attached_parts import STILL
from gazebo_radiation.transport.field import Field
from gazebo_radiation.transport.pose_tree import interpolate
from gazebo_radiation.transport.strengths import Strengths
from gazebo_radiation.transport.world import World
from radiation_core.transforms import Floats

TELEPORT_SPEED = 100.0  # m/s: what moves faster was put there, and did not pass the places between
# While a source or a shield moves, each instant needs a field of its own, so they must be few.
_SHORTEST_IN_MOVING_FIELD = 1e-3  # s
_FASTEST_IN_MOVING_FIELD = 2 * SPACING / _SHORTEST_IN_MOVING_FIELD  # m/s
_PLANE_RADIUS = 100.0  # m: so much of an endless plane counts when it turns


class _Step(NamedTuple):
    """From one set of world poses to the next. A body that was teleported has no speed."""

    start: float
    end: float
    before: Floats
    after: Floats
    speeds: Floats  # of each body, in m/s
    spins: Floats  # in rad/s
    field_speed: float  # of the fastest point of any shield or source
    changes_field: bool
    strengths: Strengths


class Motion:
    """The steps of a world whose models stay the same. Within a step, everything moves evenly.

    Before the first step, the bodies count as standing where they were when this was made.
    """

    def __init__(self, scene: World, time: float) -> None:
        self._scene = scene
        world = scene.bodies.world()
        self._rest = np.zeros(len(world))
        self._steps = [self._still(time - 1, time, world)]
        self._radii: dict[int, float] = {}
        self._parts: dict[int, list[Part]] = {}
        for part in (*(solid for solid in scene.solids if solid.material), *scene.sources):
            self._parts.setdefault(scene.bodies.index(part.body), []).append(part)
        self._field_bodies = np.array(list(self._parts), np.intp)

    def record(self, time: float, memory: float) -> bool:
        """Add a step to the present poses, and tell whether a body was teleported in it.

        A strength that was set since the last step holds from this one's start.
        Steps that ended over `memory` s before this one starts are forgotten.
        """
        start, before = self._steps[-1].end, self._steps[-1].after
        self._scene.time, after = time, self._scene.bodies.world()
        self._steps = [step for step in self._steps if step.end > max(start - memory, step.start)]
        if after is before:
            self._steps.append(self._still(start, time, after))
            return False
        change = after - before
        squares, span = change * change, time - start
        shifts = np.sqrt(squares[:, :3, 3].sum(axis=1))
        # Two rotation matrices that are an angle θ apart differ by √8 sin(θ / 2).
        turns = 2 * np.arcsin(np.sqrt(np.minimum(squares[:, :3, :3].sum(axis=(1, 2)) / 8, 1)))
        changed = np.maximum(shifts, turns) > STILL
        moving = changed & (shifts <= TELEPORT_SPEED * span) & (span > 0)
        speeds, spins = np.array([shifts, turns]) * (moving / max(span, 1e-12))
        bodies = self._field_bodies[changed[self._field_bodies]].tolist()
        fastest = max((speeds[b] + spins[b] * self._radius(b) for b in bodies), default=0.0)
        moves = before, after, speeds, spins, fastest, bool(bodies)
        self._steps.append(_Step(start, time, *moves, self._scene.strengths))
        return bool((changed != moving).any())

    def top_speeds(self, bodies: Indices, radii: Floats, starts: Floats, ends: Floats) -> Floats:
        """Return the highest speed in each stretch of time, in m/s.

        It is that of any shield or source, or of a point within a radius of the body's origin.
        It is infinite where a moving field cannot be followed.
        """
        top = np.zeros(len(bodies))
        for step in self._steps:
            if step.after is not step.before and step.end > starts.min() + ROUNDING:
                own = np.maximum(step.speeds[bodies] + step.spins[bodies] * radii, step.field_speed)
                overlaps = (step.start < ends - ROUNDING) & (step.end > starts + ROUNDING)
                if step.field_speed:
                    own[own > _FASTEST_IN_MOVING_FIELD] = np.inf
                top = np.where(overlaps, np.maximum(top, own), top)
        return top

    def poses(self, bodies: Indices, times: Floats) -> Floats:
        """Return the world pose (n, 4, 4) that each body had at its time."""
        poses = np.empty((len(bodies), 4, 4))
        for step, rows in self._by_step(times):
            poses[rows] = _poses(step, bodies[rows], times[rows])
        return poses

    def node_times(self, starts: Floats, ends: Floats, speeds: Floats) -> tuple[Indices, Floats]:
        """Return the slice and the time of each node at which some slices are first traced."""
        is_moving = any(step.field_speed for step in self._steps)
        shortest = _SHORTEST_IN_MOVING_FIELD if is_moving else ROUNDING
        nodes, earliest = even_times(starts, ends, speeds, shortest), starts.min() - ROUNDING
        corners = [
            step.start
            for before, step in itertools.pairwise(self._steps)
            if step.strengths is not before.strengths
        ]
        for step in self._steps:
            if step.strengths.schedules:
                first, last = max(step.start - ROUNDING, earliest), step.end + ROUNDING
                corners += step.strengths.corners(first, last)
        return with_corners(*nodes, starts, ends, np.unique(corners)) if corners else nodes

    def fields(self, times: Floats) -> Iterator[tuple[Field, Indices]]:
        """Yield the field in each of its states, with the rows of the times when that holds."""
        present = self._steps[-1].strengths
        is_steady = not present.schedules and all(step.strengths is present for step in self._steps)
        for world, rows in self._worlds(times):
            if is_steady:
                yield self._scene.placed_field(world, present.at(0.0)), rows
                continue
            for factors, alike in self._by_strengths(times[rows]):
                yield self._scene.placed_field(world, factors), rows[alike]

    def _by_strengths(self, times: Floats) -> Iterator[tuple[Floats, Indices]]:
        """Yield each set of factors with its rows. The instant of a jump counts as before it."""
        groups: dict[bytes, list[int]] = {}
        for step, rows in self._by_step(times):
            for row, time in zip(rows.tolist(), times[rows].tolist(), strict=True):
                groups.setdefault(step.strengths.at(time - ROUNDING).tobytes(), []).append(row)
        for factors, alike in groups.items():
            yield np.frombuffer(factors), np.array(alike)

    def _still(self, start: float, end: float, world: Floats) -> _Step:
        rest = self._rest
        return _Step(start, end, world, world, rest, rest, 0.0, False, self._scene.strengths)

    def _worlds(self, times: Floats) -> Iterator[tuple[Floats, Indices]]:
        if not any(step.changes_field for step in self._steps):
            yield self._steps[-1].after, np.arange(len(times))
            return
        for step, rows in self._by_step(times):
            if not step.field_speed:
                yield step.after, rows
                continue
            bodies = self._field_bodies[(step.speeds + step.spins)[self._field_bodies] > 0]
            instants, which = np.unique(times[rows].round(9), return_inverse=True)
            for number, instant in enumerate(instants):
                world = step.after.copy()
                world[bodies] = _poses(step, bodies, instant)
                yield world, rows[which == number]

    def _by_step(self, times: Floats) -> Iterator[tuple[_Step, Indices]]:
        which = np.searchsorted([step.end + ROUNDING for step in self._steps[:-1]], times)
        for number in sorted(set(which.tolist())):
            yield self._steps[number], np.flatnonzero(which == number)

    def _radius(self, body: int) -> float:
        if body not in self._radii:
            self._radii[body] = max(map(_radius, self._parts[body]))
        return self._radii[body]


def _poses(step: _Step, bodies: Indices, times: Floats | float) -> Floats:
    moving = step.speeds[bodies] + step.spins[bodies] > 0
    if not moving.any() or np.min(times) > step.end - ROUNDING / 100:
        return step.after[bodies]
    shares = np.clip((times - step.start) / (step.end - step.start), 0, 1)
    return interpolate(step.before[bodies], step.after[bodies], np.where(moving, shares, 1.0))


def _radius(part: Part) -> float:
    """Return how far a shield or a source reaches from its body's origin, in m."""
    corner = np.zeros(3)
    if isinstance(part, Solid):
        corner = np.nan_to_num(np.abs(part.shape().bounds), posinf=_PLANE_RADIUS).max(axis=0)
    elif isinstance(part, Source) and part.extent:
        corner = np.abs(part.extent.cloud.points[::256]).max(axis=0)
    return float(np.linalg.norm(part.pose[:3, 3]) + np.linalg.norm(corner))
