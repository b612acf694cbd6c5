"""A world as radiation sees it."""

import itertools
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazebo_radiation.scene.carriers import Carriers
from gazebo_radiation.scene.config import Config, read_config
from gazebo_radiation.scene.field import Contribution, Field
from gazebo_radiation.scene.parts import (
    Detector,
    ImportedField,
    Material,
    Model,
    Part,
    Solid,
    Source,
)
from gazebo_radiation.scene.worlds import WorldReader
from radiation_core.errors import InputError, OutOfDataWarning, unknown
from radiation_core.transforms import Floats, invert

_POINTS_PER_BATCH = 65_536
FARTHEST = 1e9  # m


class Scene:
    """Solids, sources and detectors on models that can be added, moved and removed.

    Get one from `load_scene`. Poses are 4 × 4 matrices in the world, and lengths are in m.

    Attributes:
        version: Counts the times that a model was added or removed.
    """

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self.name = ""
        self.air: Material | None = None
        self.carriers = Carriers()
        self.models: dict[str, Model] = {}
        self.files: list[Path] = []
        self.version = 0
        self._field: Field | None = None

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
    def warnings(self) -> list[str]:
        """What was ignored, repaired or left unmatched while reading."""
        read = itertools.chain(*(model.warnings for model in self.models.values()))
        return list(dict.fromkeys([*read, *self.config.unused()]))

    def add(self, model: Model) -> None:
        for carrier in model.carriers:
            if carrier.name in self.carriers:
                raise InputError(carrier.place, f"the world has a {carrier.name!r} already")
        for carrier in model.carriers:
            self.carriers.add(carrier.name, carrier.carrier, carrier.pose)
        self.models[model.name] = model
        self._restructure()

    def spawn(self, path: Path | str, name: str | None = None, pose: Floats | None = None) -> None:
        """Add the model in an SDF, URDF or xacro file. A name or pose replaces the file's."""
        reader = WorldReader(Path(path), self.config)
        self.add(reader.model(name, None if pose is None else _checked(pose)))
        self.files += reader.files

    def remove(self, name: str) -> None:
        """Remove a top-level model."""
        if name not in self.models:
            raise unknown(None, "model", name, filter(None, self.models))
        for carrier in self.models.pop(name).carriers:
            self.carriers.remove(carrier.name)
        self._restructure()

    def set_pose(self, name: str, pose: Floats) -> None:
        """Move a model, or a nested model or link by its scoped name."""
        index = self._index(name)
        parent = self.carriers.parent(index)
        pose = _checked(pose)
        self.carriers.move(index, invert(self.carriers.world()[parent]) @ pose if parent else pose)

    def pose_of(self, item: Part | str) -> Floats:
        """Return the pose of a solid, source or detector, or of a model or link by name."""
        if isinstance(item, str):
            return self.carriers.world()[self._index(item)].copy()
        return self.carriers.world()[self.carriers.index(item.carrier)] @ item.pose

    def detector(self, name: str) -> Detector:
        """Find a detector by its scoped name, or by an ending of it that only one has."""
        found = [d for d in self.detectors if f"::{d.name}".endswith(f"::{name}")]
        if len(found) > 1:
            names = ", ".join(detector.name for detector in found[:10])
            raise InputError(None, f"several detectors are called {name!r}: {names}")
        if not self.detectors:
            raise InputError(None, f"unknown detector {name!r}: the world has none")
        if not found:
            raise unknown(None, "detector", name, [detector.name for detector in self.detectors])
        return found[0]

    def field(
        self,
        points: ArrayLike,
        detector: str | None = None,
        on_progress: Callable[[int], object] | None = None,
    ) -> Floats:
        """Return the expected rate in cps at points (..., 3), with no noise.

        Args:
            detector: Use this detector's response, turned as it is in the world. Without one,
                all directions and distances count alike.
            on_progress: Called with the number of points done since the last call.
        """
        array = _checked_points(points)
        flat, field = array.reshape(-1, 3), self.placed_field()
        chosen = self.detector(detector) if detector else None
        rates, beyond = np.empty(len(flat)), np.empty(len(flat), bool)
        for start in range(0, len(flat), _POINTS_PER_BATCH):
            poses = self._poses_at(flat[start : start + _POINTS_PER_BATCH], chosen)
            batch = slice(start, start + len(poses))
            rates[batch], beyond[batch] = field.rates(poses, [chosen] * len(poses), on_progress)
        if beyond.any():
            text = f"{beyond.sum()} of {len(flat)} points lie outside an imported field"
            text += ", which adds nothing there"
            warnings.warn(text, OutOfDataWarning, stacklevel=2)
        return rates.reshape(array.shape[:-1])

    def explain(self, point: ArrayLike, detector: str | None = None) -> list[Contribution]:
        """Return each source's share of the rate at a point, and the solids on its way there."""
        chosen = self.detector(detector) if detector else None
        pose = self._poses_at(_checked_points(point).reshape(1, 3), chosen)[0]
        return self.placed_field().explain(pose, chosen)

    def placed_field(self, world: Floats | None = None) -> Field:
        """Return the field with the carriers at the given world poses, or where they are now."""
        field = self._built_field()
        field.place(self.carriers.world() if world is None else world)
        return field

    def field_carriers(self) -> np.ndarray:
        """Return the indices of the carriers whose motion changes the field."""
        return self._built_field().carriers

    def _built_field(self) -> Field:
        if self._field is None:
            self._field = Field(self.solids, self.sources, self.air, self.carriers)
        return self._field

    def _poses_at(self, points: Floats, detector: Detector | None) -> Floats:
        poses = np.tile(self.pose_of(detector) if detector else np.eye(4), (len(points), 1, 1))
        poses[:, :3, 3] = points
        return poses

    def _index(self, name: str) -> int:
        if not name or name not in self.carriers:
            raise unknown(None, "model or link", name, filter(None, self.models))
        return self.carriers.index(name)

    def _restructure(self) -> None:
        self.version += 1
        self._field = None


def _checked(pose: Floats) -> Floats:
    pose = np.asarray(pose, dtype=np.float64)
    if pose.shape != (4, 4) or not np.abs(pose[:3, :3] @ pose[:3, :3].T - np.eye(3)).max() < 1e-6:
        raise InputError(None, "a pose must be a rigid 4 × 4 matrix")
    _checked_points(pose[:3, 3])
    return pose


def _checked_points(points: ArrayLike) -> Floats:
    array = np.asarray(points, dtype=np.float64)
    if array.shape[-1:] != (3,) or not (np.abs(array) < FARTHEST).all():
        raise InputError(None, f"a point needs three finite numbers, within {FARTHEST:g} m")
    return array


def load_scene(path: Path | str, config: Path | str | None = None) -> Scene:
    """Read a world, or a lone model, from an SDF, URDF or xacro file.

    Args:
        config: A YAML file of sources, materials and detectors. It wins over the tags.

    Raises:
        InputError: A file is wrong. The message names it, the line and the cause.
    """
    scene = Scene(read_config(config))
    reader = WorldReader(Path(path), scene.config)
    scene.name, scene.air = reader.name, reader.air()
    for model in reader.models():
        scene.add(model)
    scene.files = reader.files
    return scene
