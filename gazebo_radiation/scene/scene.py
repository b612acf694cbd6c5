"""A world as radiation sees it."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazebo_radiation.description.records import (
    Detector,
    Source,
    View,
)
from gazebo_radiation.description.tags.yaml_config import Config, read_config
from gazebo_radiation.description.worlds import Georeference, WorldReader
from gazebo_radiation.physics.quantities import UNITS, MonteCarlo, Response
from gazebo_radiation.transport.efficiency_range import table_warnings
from gazebo_radiation.transport.field import Contribution, Estimate, Explanation
from gazebo_radiation.transport.world import World, checked_points, checked_pose
from radiation_core.errors import InputError, OutOfDataWarning, Place, unknown
from radiation_core.reading import Flag
from radiation_core.transforms import Floats
from radiation_core.units import parse_date

_POINTS_PER_BATCH = 65_536
_FEW_POINTS = 64  # Up to so many, following photons to each costs less than filling a bank.
_DOUBTS = {
    Flag.OUT_OF_DATA: (
        "lie beyond the data: outside an imported field, deeper in shielding than the scatter "
        "tables reach, or where a spread-out source could not be summed to its tolerance"
    ),
    Flag.UNCERTAIN: "were reached by too few photons for the tolerance, or lie inside solids",
}


class Scene(World):
    """A world of solids, sources and detectors, whose field can be asked for at any point.

    Get one from `load_scene`. Poses are 4 × 4 matrices in the world, and lengths are in m.
    """

    def __init__(self, config: Config | None = None) -> None:
        super().__init__()
        self.config = config or Config()
        self.name = ""
        self.files: list[Path] = []
        self.georeference: Georeference | None = None

    @property
    def warnings(self) -> list[str]:
        """What was ignored, repaired or left unmatched while reading."""
        read = itertools.chain(*(model.warnings for model in self.models.values()))
        return list(dict.fromkeys([*read, *self.config.unused(), *self._physics_doubts()]))

    def spawn(self, path: Path | str, name: str | None = None, pose: Floats | None = None) -> None:
        """Add the model in an SDF, URDF or xacro file. A name or pose replaces the file's."""
        reader = WorldReader(Path(path), self.config)
        self.add(reader.model(name, None if pose is None else checked_pose(pose)))
        self.files += reader.files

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

    def usual_quantity(self, detector: str | None = None) -> str:
        """Name a detector's own quantity, or else one that the sources are given in, or `h10`."""
        if detector:
            return self.detector(detector).view.response.quantity
        given = {s.emission.quantity if isinstance(s, Source) else s.quantity for s in self.sources}
        given.discard("activity")
        if not self.sources or "cps" in given:
            return "cps"
        return given.pop() if len(given) == 1 else "h10"

    def field(
        self,
        points: ArrayLike,
        detector: str | None = None,
        *,
        quantity: str | None = None,
        buildup: bool = True,
        on_progress: Callable[[int], object] | None = None,
        transport: bool = True,
        tolerance: float = MonteCarlo.tolerance,
        seed: int = 0,
    ) -> Floats:
        """Return the true value at points (..., 3): no noise, background or dead time.

        Args:
            detector: Use this detector's response, turned as it is in the world. Without one,
                all directions and distances count alike.
            quantity: `cps`, `fluence` in 1/(cm² s), `h10` in µSv/h, or air `kerma` or the dose in
                `silicon` in µGy/h. By default, the `usual_quantity`.
            buildup: Whether scattered photons count, where their energy is known.
            on_progress: Called with the number of points done since the last call.
            transport: Whether scatter is found by Monte Carlo transport, in place of build-up.
            tolerance: The most that two standard errors should be, as a share of a value.
            seed: The same seed gives the same values, on any number of threads.

        Raises:
            InputError: A source cannot give that quantity. The message says what to add.

        Warns:
            OutOfDataWarning: A value may be off by over 1% for want of data, or is not within
                the tolerance.
        """
        view, pose = self.view(detector, quantity, buildup, transport, tolerance, seed)
        return self.estimate(points, view, pose, on_progress).values

    def estimate(
        self,
        points: ArrayLike,
        view: View,
        pose: Floats,
        on_progress: Callable[[int], object] | None = None,
    ) -> Estimate:
        """Return the `field` with its errors and flags, for a `view` that is turned as `pose`."""
        array, field = checked_points(points), self.placed_field()
        flat, parts = array.reshape(-1, 3), []
        if (settings := view.response.transport) and len(flat) > _FEW_POINTS:
            view = view.with_transport(replace(settings, is_banked=True))
        for start in range(0, max(len(flat), 1), _POINTS_PER_BATCH):
            poses = np.tile(pose, (len(batch := flat[start : start + _POINTS_PER_BATCH]), 1, 1))
            poses[:, :3, 3] = batch
            parts.append(field.estimate(poses, [view] * len(poses), on_progress))
        found = Estimate(*map(np.concatenate, zip(*parts, strict=True)))
        texts = [
            f"{count} of {len(flat)} points {text}"
            for flag, text in _DOUBTS.items()
            if (count := np.count_nonzero(found.flags & flag))
        ]
        texts += table_warnings(field, view, pose, flat, found.values)
        for text in texts:
            warnings.warn(text, OutOfDataWarning, stacklevel=3)
        return Estimate._make(each.reshape(array.shape[:-1]) for each in found)

    def explain(
        self,
        point: ArrayLike,
        detector: str | None = None,
        *,
        quantity: str | None = None,
        buildup: bool = True,
        transport: bool = True,
    ) -> list[Contribution]:
        """Return each source's share of the `field` at a point, and the solids on its way there."""
        view, pose = self.view(detector, quantity, buildup, transport)
        return self.explanation(point, view, pose).contributions

    def explanation(self, point: ArrayLike, view: View, pose: Floats) -> Explanation:
        pose = pose.copy()
        pose[:3, 3] = checked_points(point)
        return self.placed_field().explain(pose, view)

    def view(
        self,
        name: str | None = None,
        quantity: str | None = None,
        buildup: bool = True,
        transport: bool = True,
        tolerance: float = MonteCarlo.tolerance,
        seed: int = 0,
    ) -> tuple[View, Floats]:
        """Return the question that `field` asks for these arguments, and the detector's pose."""
        if not 0 < tolerance <= 1:
            raise InputError(Place("tolerance"), f"{tolerance:g} is not above 0 and at most 1")
        quantity = quantity or self.usual_quantity(name)
        if quantity not in UNITS:
            raise unknown(None, "quantity", quantity, UNITS)
        detector = self.detector(name) if name else None
        view = detector.view if detector else View(Response())
        method = MonteCarlo(tolerance, seed) if transport and buildup else None
        response = replace(view.response, quantity=quantity, buildup=buildup, transport=method)
        view = replace(view, response=response)
        for error in self._built_field().errors(view.response):
            raise error
        return view, self.pose_of(detector) if detector else np.eye(4)

    def _physics_doubts(self) -> list[str]:
        traced = [source for source in self.sources if isinstance(source, Source)]
        firsts = {replace(s.emission, strength=1.0): s for s in reversed(traced)}
        doubts = [
            f"{source.place}: {source.name}: {doubt}"
            for emission, source in reversed(firsts.items())
            for doubt in emission.doubts(self.surroundings.date)
        ]
        bare = [solid for solid in self.solids if solid.material and solid.material.mu]
        if bare and any(emission.mixture or emission.energy for emission in firsts):
            doubts.append(
                f"{bare[0].place}: the mu of {bare[0].name} is taken to hold at every energy, and "
                "such a solid adds no scatter, so the dose behind it is too low. Name its material."
            )
        return doubts


def load_scene(
    path: Path | str, config: Path | str | None = None, date: str | None = None
) -> Scene:
    """Read a world, or a lone model, from an SDF, URDF or xacro file.

    Args:
        config: A YAML file of sources, materials and detectors. It wins over the tags.
        date: The day to which sources have decayed, as `2030-01-31`. It wins over both.

    Raises:
        InputError: A file is wrong. The message names it, the line and the cause.
    """
    return read_scene(path, read_config(config), date)


def read_scene(path: Path | str, config: Config, date: str | None) -> Scene:
    scene = Scene(config)
    reader = WorldReader(Path(path), scene.config)
    scene.name, scene.surroundings = reader.name, reader.surroundings()
    if date is not None:
        scene.surroundings = scene.surroundings._replace(date=parse_date(date, Place("date")))
    for model in reader.models():
        scene.add(model)
    scene.files, scene.georeference = reader.files, reader.georeference()
    return scene
