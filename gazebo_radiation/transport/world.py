"""The models of a world at their present poses, and their field."""

import numpy as np
from numpy.typing import ArrayLike

from gazebo_radiation.description.records import (
    Detector,
    ImportedField,
    Model,
    Part,
    Solid,
    Source,
)
from gazebo_radiation.description.worlds import Surroundings
from gazebo_radiation.physics.schedules import LARGEST_FACTOR
from gazebo_radiation.transport.field import Field
from gazebo_radiation.transport.pose_tree import PoseTree
from gazebo_radiation.transport.scatter.robots import is_robot
from gazebo_radiation.transport.scatter.snapshots import Snapshots
from gazebo_radiation.transport.strengths import Strengths
from radiation_core.errors import InputError, unknown
from radiation_core.transforms import Floats, invert

FARTHEST = 1e9  # m


class World:
    """Solids, sources and detectors on models that can be added, moved and removed.

    Poses are 4 × 4 matrices in the world, and lengths are in m.

    Attributes:
        version: Counts the times that a model was added or removed.
        scatter: What is known of the scatter in the world, from one version to the next.
        time: The simulation time in s, for sources that follow a schedule.
    """

    def __init__(self) -> None:
        self.surroundings = Surroundings()
        self.bodies = PoseTree()
        self.models: dict[str, Model] = {}
        self.version = 0
        self.time = 0.0
        self.scatter = Snapshots()
        self._field: Field | None = None
        self._held: dict[str, float] = {}
        self._strengths: Strengths | None = None

    @property
    def solids(self) -> list[Solid]:
        return [solid for model in self.models.values() for solid in model.solids]

    @property
    def sources(self) -> list[Source | ImportedField]:
        return [source for model in self.models.values() for source in model.sources]

    @property
    def detectors(self) -> list[Detector]:
        return [detector for model in self.models.values() for detector in model.detectors]

    @property
    def strengths(self) -> Strengths:
        """The factors on the `sources`. It is a new object after each change."""
        if self._strengths is None:
            self._strengths = Strengths(self.sources, self._held)
        return self._strengths

    def add(self, model: Model) -> None:
        for body in model.bodies:
            if body.name in self.bodies:
                raise InputError(body.place, f"the world has a {body.name!r} already")
        for body in model.bodies:
            self.bodies.add(body.name, body.body, body.pose)
        self.models[model.name] = model
        self._restructure()

    def remove(self, name: str) -> None:
        """Remove a top-level model."""
        if name not in self.models:
            raise unknown(None, "model", name, filter(None, self.models))
        for source in self.models[name].sources:
            self._held.pop(source.name, None)
        for body in self.models.pop(name).bodies:
            self.bodies.remove(body.name)
        self._restructure()

    def set_pose(self, name: str, pose: Floats) -> None:
        """Move a model, or a nested model or link by its scoped name."""
        index = self._index(name)
        parent = self.bodies.parent(index)
        pose = checked_pose(pose)
        self.bodies.move(index, invert(self.bodies.world()[parent]) @ pose if parent else pose)

    def set_strength(self, name: str, factor: float | None) -> None:
        """Run sources at a factor times their given strength, whatever their schedules say.

        Args:
            name: A source's scoped name, or that of a model or link, for all the sources in it.
            factor: 0 turns them off. None returns them to their schedules, or to 1.
        """
        names = [source.name for source in self.sources]
        if not (found := [each for each in names if f"{each}::".startswith(f"{name}::")]):
            raise unknown(None, "source", name, names)
        if factor is None:
            self._held = {key: value for key, value in self._held.items() if key not in found}
        elif 0 <= factor <= LARGEST_FACTOR:
            self._held |= dict.fromkeys(found, float(factor))
        else:
            raise InputError(None, f"the factor {factor} is not from 0 to {LARGEST_FACTOR:g}")
        self._strengths = None

    def release_strengths(self) -> None:
        """Undo every `set_strength`."""
        if self._held:
            self._held, self._strengths = {}, None

    def pose_of(self, item: Part | str) -> Floats:
        """Return the pose of a solid, source or detector, or of a model or link by name."""
        if isinstance(item, str):
            return self.bodies.world()[self._index(item)].copy()
        return self.bodies.world()[self.bodies.index(item.body)] @ item.pose

    def placed_field(self, world: Floats | None = None, factors: Floats | None = None) -> Field:
        """Return the field with the given world poses and strengths, or with the present ones."""
        field = self._built_field()
        field.place(self.bodies.world() if world is None else world)
        field.set_strengths(self.strengths.at(self.time) if factors is None else factors)
        return field

    def _built_field(self) -> Field:
        if self._field is None:
            robots = [each for each in self.models.values() if is_robot(each, self.pose_of)]
            moving = {solid for robot in robots for solid in robot.solids}
            given = self.solids, self.sources, *self.surroundings, self.bodies
            self._field = Field(*given, self.scatter, moving)
        return self._field

    def _index(self, name: str) -> int:
        if not name or name not in self.bodies:
            raise unknown(None, "model or link", name, filter(None, self.models))
        return self.bodies.index(name)

    def _restructure(self) -> None:
        self.version += 1
        self._field = self._strengths = None


def checked_pose(pose: Floats) -> Floats:
    pose = np.asarray(pose, dtype=np.float64)
    if pose.shape != (4, 4) or not np.abs(pose[:3, :3] @ pose[:3, :3].T - np.eye(3)).max() < 1e-6:
        raise InputError(None, "a pose must be a rigid 4 × 4 matrix")
    checked_points(pose[:3, 3])
    return pose


def checked_points(points: ArrayLike) -> Floats:
    array = np.asarray(points, dtype=np.float64)
    if array.shape[-1:] != (3,) or not (np.abs(array) < FARTHEST).all():
        raise InputError(None, f"a point needs three finite numbers, within {FARTHEST:g} m")
    return array
