"""The model of a site: a world with its sources taken out, or only a cloud of points."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazebo_radiation.description.tags.yaml_config import read_config
from gazebo_radiation.description.worlds import WorldReader
from gazebo_radiation.scene.floor_plan import solid_bounds
from gazebo_radiation.scene.scene import Scene, load_scene
from gazebo_radiation.transport.scatter.robots import is_robot
from radiation_analysis.logs.log import Log
from radiation_analysis.logs.projection import degrees_to_world
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, apply
from world_builder.terrain.formats import CLOUDS, format_of
from world_builder.terrain.point_files import open_cloud

_CELL = 0.02  # m, to which a cloud is thinned
_NEAR = 5.0  # m beyond a world's solids, within which a survey must reach
_WORLDS = ".sdf", ".world", ".urdf", ".xacro", ".xml"


@dataclass(frozen=True)
class SiteModel:
    """A site, as the forward model has it.

    Attributes:
        scene: With no source. For a cloud, it holds only air.
        reader: That of the world's file, with the tree from which the twin is written.
    """

    path: Path
    scene: Scene
    reader: WorldReader | None = None
    cloud: Floats | None = None

    @property
    def bounds(self) -> Floats | None:
        if self.cloud is None:
            return solid_bounds(self.scene)
        return np.array([self.cloud.min(axis=0), self.cloud.max(axis=0)])


def read_site(path: Path, config: Path | None, date: str | None, warnings: list[str]) -> SiteModel:
    """Read a world, a folder that `gzrad world` wrote, or a cloud."""
    if os.path.isfile(path / "world.sdf"):
        path = path / "world.sdf"
    if path.is_file() and path.suffix not in _WORLDS and format_of(path) in CLOUDS:
        if config:
            raise InputError(Place("--config"), "a point cloud has no parts to give settings to")
        warnings.append(
            "a cloud has no materials, so nothing shields or scatters. Indoors, scatter may make "
            "the activities a fifth too high"
        )
        scene = Scene()
        scene.files.append(path)
        return SiteModel(path, scene, cloud=_cloud(path))
    scene = load_scene(path, config, date)
    if count := len(scene.sources):
        warnings.append(f"the world's own sources ({count}) are not used, and are not in the twin")
    for model in scene.models.values():
        model.sources.clear()
    warnings += scene.warnings
    return SiteModel(path, scene, WorldReader(path, read_config(config)))


def remove_robots(scene: Scene) -> None:
    """A robot did not stand where the world has it while it surveyed."""
    for name in [name for name, model in scene.models.items() if is_robot(model, scene.pose_of)]:
        scene.remove(name)


def _cloud(path: Path) -> Floats:
    def thinned() -> Iterator[Floats]:
        for part in open_cloud(path).parts():
            places = part.places[np.isfinite(part.places).all(axis=1)]
            rows = np.unique(np.floor(places / _CELL), axis=0, return_index=True)[1]
            yield places[np.sort(rows)]

    points = np.vstack([np.empty((0, 3)), *thinned()])
    if len(points) < 3:
        raise InputError(Place(str(path)), "the cloud has fewer than three points")
    return points


def placed(log: Log, site: SiteModel, height: float | None, offset: Floats, place: Place) -> Log:
    """Return a survey in the site's frame.

    Args:
        height: That of readings which have none.
        offset: The pose of the survey's frame in the site's.
    """
    points = log.points.copy()
    if (lacking := np.isnan(points[:, 2])).any():
        if height is None:
            cause = f"{lacking.sum()} readings have no height. Add a column z, or --reading-height."
            raise InputError(place, cause)
        points[lacking, 2] = height
    if log.origin:
        if site.scene.georeference is None:
            cause = f"it is in degrees, and {site.path.name} has no <spherical_coordinates>"
            raise InputError(place, cause)
        degrees = log.origin.degrees(points[:, 0], points[:, 1])
        points[:, :2] = degrees_to_world(site.scene.georeference, *degrees)
    return log.replace(points=apply(offset, points), axes=log.axes @ offset[:3, :3].T)


def way_in(points: Floats, site: SiteModel) -> Floats | None:
    """Return the shift that would bring a survey to the site's middle, if it lies outside it."""
    if (bounds := site.bounds) is None:
        return None
    gaps = np.linalg.norm(points - points.clip(*bounds), axis=1)
    # A world may be only a few objects on endless ground, with the survey round about them.
    is_around = (points.min(axis=0) < bounds[1])[:2].all() and (points.max(axis=0) > bounds[0])[
        :2
    ].all()
    if gaps.min() < _NEAR or (is_around and gaps.min() < 10 * _NEAR):
        return None
    return np.r_[(bounds.mean(axis=0) - (points.min(axis=0) + points.max(axis=0)) / 2)[:2], 0]
