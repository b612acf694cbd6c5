"""From a world or model file to its models."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gazebo_radiation.description.models import ModelReader
from gazebo_radiation.description.records import Material, Model
from gazebo_radiation.description.sdf.classic import SavedState, with_classic_models
from gazebo_radiation.description.sdf.frames import Scope
from gazebo_radiation.description.sdf.includes import Documents
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, is_true
from gazebo_radiation.description.tags.materials import read_material
from gazebo_radiation.description.tags.yaml_config import Config
from radiation_core.errors import InputError
from radiation_core.transforms import Floats
from radiation_core.units import parse_date


class Surroundings(NamedTuple):
    """What fills the space between the solids (None is air), and the date to decay sources to."""

    air: Material | None = None
    date: datetime.datetime | None = None


class Georeference(NamedTuple):
    """Where a world's origin is on WGS 84, and the turn from east to its x, in degrees."""

    latitude: float
    longitude: float
    heading: float


def read_surroundings(world: Element, config: Config) -> Surroundings:
    tag, date = config.air or world.find("rad:air"), config.date or world.find("rad:date")
    air = (read_material(tag)[0] or Material("none", 0.0)) if tag else None
    if tag and air and air.thickness:
        raise InputError(tag.place, "air has no surface, so it takes no thickness")
    return Surroundings(air, parse_date(date.text, date.place) if date else None)


class WorldReader:
    """One file, with all that it includes. A lone model counts as a world that holds it.

    Attributes:
        world: Its <world>, with each <include> replaced by what it names.
    """

    def __init__(self, path: Path, config: Config) -> None:
        self._config = config
        self._warnings: list[str] = []
        self.resolver = UriResolver([path.parent, path.parent / "models"])
        self._documents = Documents(self.resolver, self._warnings)
        self._reader = ModelReader(config, self.resolver)
        self._root = self._documents.read(path)
        worlds = self._root.find_all("world")
        if not worlds and not self._root.find("model"):
            raise InputError(self._root.place, "this file holds no <world> and no <model>")
        for other in worlds[1:]:
            self._warnings.append(f"{other.place}: only the file's first <world> is read")
        for stray in self._root.find_all("model") if worlds else ():
            self._warnings.append(f"{stray.place}: this <model> is outside the world, and ignored")
        lone = self._root.make("world", "", self._root.find_all("model"), name=path.stem)
        self.world = with_classic_models(worlds[0], self._warnings) if worlds else lone
        self.name = self.world.attributes.get("name", path.stem)
        self.version = self._root.attributes.get("version", "1.9")

    @property
    def files(self) -> list[Path]:
        """The files that have been read or found so far."""
        config = [self._config.path] if self._config.path else []
        return [*self._documents.files, *self.resolver.files, *config]

    def surroundings(self) -> Surroundings:
        return read_surroundings(self.world, self._config)

    def georeference(self) -> Georeference | None:
        """Return None also for 0° and 0°, which many worlds state and do not mean."""
        tag = self.world.find("spherical_coordinates")
        names = "latitude_deg", "longitude_deg", "heading_deg"
        found = [tag.numbers(name, 0)[0] for name in names] if tag else []
        return Georeference(*found) if any(found[:2]) else None

    def models(self) -> Iterator[Model]:
        """Yield what stands in the world itself, then each top-level model."""
        own = self._reader.read_world(self.world)
        own.warnings += self._warnings
        yield own
        scope, state = Scope(self.world), SavedState(self.world)
        for element in self.world.find_all("model"):
            model = self._reader.read(element, scope.pose(element.name, element.place))
            state.apply(model)
            model.static = is_true(element.value("static"))
            yield model

    def model(self, name: str | None, pose: Floats | None) -> Model:
        """Return the file's one model, under another name or at another pose if given."""
        element = self._root.require("model")
        if pose is None:
            pose = Scope(self.world).pose(element.name, element.place)
        model = self._reader.read(element.with_attributes(name=name or element.name), pose)
        model.warnings += self._warnings
        return model
