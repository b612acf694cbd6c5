"""Trying an item as the sensors will read it, so that a builder can say where a mistake is."""

import tempfile
from pathlib import Path

from gazebo_radiation import Scene, load_scene
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from world_builder.recipe.entries import Section
from world_builder.site.folders import write_files
from world_builder.site.records import (
    BoxGeometry,
    Item,
    MapLayout,
    MeshGeometry,
    Site,
    SiteSolid,
    TagText,
)
from world_builder.site.sdf import world_sdf

_NO_MAP = MapLayout(Grid((0.0, 0.0), 1.0, (1, 1)))


class Checker(tempfile.TemporaryDirectory):
    """Loads items one at a time, as a context manager.

    Attributes:
        warnings: The doubts and repairs so far.
    """

    def __init__(self, files: dict[str, bytes], date: str | None = None) -> None:
        super().__init__(prefix="gzrad-")
        self.warnings: list[str] = []
        self._files, self._date = files, date
        self._written: set[str] = set()

    def __enter__(self) -> "Checker":
        return self

    def check(self, item: Item, place: Place) -> Scene:
        """Return a scene of the item alone. Its errors and warnings are reported at `place`."""
        folder = Path(self.name)
        names = {solid.shape.file for solid in item.solids if isinstance(solid.shape, MeshGeometry)}
        if item.model or any(name not in self._written for name in names):
            wanted = (self._files.keys() if item.model else self._near(names)) - self._written
            write_files(folder, {name: self._files[name] for name in wanted})
            self._written |= wanted
        path = folder / "world.sdf"
        site = Site("check", _NO_MAP, (item,), files=self._files, date=self._date)
        path.write_text(world_sdf(site), encoding="utf-8", errors="replace")
        try:
            scene = load_scene(path)
            for solid in scene.solids:
                if solid.material:
                    solid.shape()
        except InputError as error:
            raise InputError(place, self._plain(str(error))) from None
        found = (f"{place}: {self._plain(text)}" for text in scene.warnings)
        self.warnings += [text for text in found if text not in self.warnings]
        return scene

    def material(self, given: Section, key: str = "material") -> TagText:
        """Read a material, and report what is wrong with it at its own line."""
        material = given.material(key)
        sample = SiteSolid("body", BoxGeometry((1e3, 1e3, 1e3)), material=material)
        self.check(Item("sample", "sample", solids=(sample,)), given[key].place)
        return material

    def _near(self, meshes: set[str]) -> set[str]:
        """Name the files in the meshes' folders, since a mesh may keep its data beside it."""
        folders = tuple(name.rpartition("/")[0] for name in meshes)
        return {name for name in self._files if name.startswith(folders)}

    def _plain(self, text: str) -> str:
        if text.startswith(f"{self.name}/world.sdf"):
            text = text.partition(": ")[2]
        return text.replace(f"{self.name}/", "")
