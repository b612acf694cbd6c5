"""Finding files whose paths were written on another machine."""

import os
from pathlib import Path

from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError
from world_builder.legacy.notes import Notes

_BUILT_IN = {
    f"model://{name}": Path(__file__).parent / f"data/{name}.sdf"
    for name in ("sun", "ground_plane")
}
_USUAL = ("models", "meshes", "materials/textures", "../meshes", "../materials/textures")
_LEVELS = 3  # of folders above the file that names a path


class LegacyResolver(UriResolver):
    """Finds Classic's built-in models too, and a file by the longest ending of its path."""

    def __init__(self, folder: Path, notes: Notes) -> None:
        super().__init__([folder, folder / "models"])
        self._folder, self._notes = folder, notes

    def find(self, uri: Element, what: str) -> Path:
        if built_in := _BUILT_IN.get(uri.text.rstrip("/")):
            self._notes.add(uri.place, f"{uri.text} came with Classic. A plain one replaces it.")
            return built_in
        try:
            return super().find(uri, what)
        except InputError:
            if (found := self.by_ending(uri.text, uri.folder or self._folder)) is None:
                raise
        folder = uri.text.replace("\\", "/").rpartition("/")[0] or "."
        self._notes.add(uri.place, f"a {what} that is not in {folder} is taken from {found.parent}")
        return found

    def by_ending(self, written: str, near: Path) -> Path | None:
        """A bare name is looked for only close by, since scenarios use the same names."""
        path = written.rpartition("://")[2].replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        own = list(dict.fromkeys([near.resolve(), self._folder.resolve()]))
        above = [parent for folder in own for parent in folder.parents[:_LEVELS]]
        usual = [folder / name for folder in own for name in _USUAL]
        for start in range(len(parts)):
            for base in [*own, *(above if parts[start + 1 :] else usual)]:
                if os.path.exists(candidate := base.joinpath(*parts[start:])):
                    return candidate.resolve()
        return None
