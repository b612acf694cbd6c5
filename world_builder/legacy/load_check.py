"""Loading an imported world as the sensors will, and settling what only that shows."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from gazebo_radiation import Scene, load_scene
from gazebo_radiation.description.sdf.geometries import read_geometry
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_editing import drop, scoped, to_xml
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.scene.checks import buried_detectors, detector_errors, stray_sources
from radiation_core.errors import InputError
from world_builder.legacy.containers import Contained, contained_sources, is_marker
from world_builder.legacy.notes import Notes
from world_builder.site.folders import write_files


class LoadCheck(tempfile.TemporaryDirectory):
    """A scratch folder with the copied files, as a context manager."""

    def __init__(self, files: Mapping[str, bytes], notes: Notes) -> None:
        super().__init__(prefix="gzrad-")
        self._notes = notes
        write_files(Path(self.name), files)

    def __enter__(self) -> "LoadCheck":
        return self

    def check_robot(self, root: Element) -> None:
        scene = self._usable(root, root)
        self._notes.extend(map(self._plain, [*scene.warnings, *buried_detectors(scene)]))

    def check_world(self, root: Element, air: float) -> tuple[int, list[Contained]]:
        """Return the number of sources, and those that their containers shield."""
        world = root.require("world")
        scene, collisions = self._usable(root, world), dict(scoped(world))
        contained = contained_sources(scene, air)
        for each in contained:
            self._notes.add(each.source.place, str(each))
            if not each.source.self_shielding:
                self._clear_markers(each, collisions)
        doubts = [*scene.warnings, *stray_sources(scene), *buried_detectors(scene)]
        self._notes.extend(map(self._plain, doubts))
        for error in detector_errors(scene):
            raise error
        return len(scene.sources), [each for each in contained if each.source.self_shielding]

    def _clear_markers(self, each: Contained, collisions: Mapping[str, Element]) -> None:
        """A marker that shields would be left out in the place of the source's container."""
        for solid in each.solids:
            if is_marker(solid, each.source):
                collision = collisions[solid.name]
                drop(collision, *collision.find_all("rad:material"))
                self._notes.add(collision.place, f"{solid.name} now shields no source")

    def _usable(self, root: Element, parent: Element) -> Scene:
        """Load a file, after taking the material from each mesh that encloses no volume."""
        for name, collision in scoped(parent):
            material, geometry = collision.find("rad:material"), collision.find("geometry")
            if not (material and geometry and geometry.find("mesh")):
                continue
            for uri in geometry.require("mesh").find_all("uri"):
                uri.folder = Path(self.name)
            shape = read_geometry(geometry, UriResolver(), [], shields=True, collides=True).shape
            try:
                shape()
            except InputError as error:
                drop(collision, material)
                cause = self._plain(error.cause)
                self._notes.add(collision.place, f"{name} DOES NOT SHIELD: {cause}")
        return self._load(root)

    def _load(self, root: Element) -> Scene:
        path = Path(self.name) / "trial.xml"
        path.write_bytes(to_xml(root, keep_places=True))
        try:
            return load_scene(path)
        except InputError as error:
            raise InputError(error.place, self._plain(error.cause)) from None

    def _plain(self, text: str) -> str:
        return text.replace(f"{self.name}/", "")
