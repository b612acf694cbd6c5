"""A user's own models and meshes: copied into a site with all that they name, and placed."""

import functools
import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote
from xml.sax.saxutils import escape, quoteattr, unescape

from gazebo_radiation.description.sdf.includes import Documents
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, parse_xml
from gazebo_radiation.geometry.meshes.gltf import gltf_header
from gazebo_radiation.geometry.meshes.pieces import MAX_BYTES
from radiation_core.errors import InputError, Place
from radiation_core.files import read_bytes

MESH_SUFFIXES = (".dae", ".obj", ".stl", ".gltf", ".glb")
_MAPS = "albedo normal roughness metalness emissive light environment ambient_occlusion specular"
FILE_TAGS = {"uri", "glossiness_map", *(f"{kind}_map" for kind in _MAPS.split())}
_LEFT_OUT = ("script", "use_parent_model_frame")  # Gazebo Classic's


class Importer:
    """Copies files into `models/` of a site's files.

    Args:
        look_for: Given a path that a mesh names and the mesh's folder, finds a file that has moved.

    Attributes:
        inputs: The files that were read.
        warnings: What was left out.
    """

    def __init__(
        self, files: dict[str, bytes], look_for: Callable[[str, Path], Path | None] | None = None
    ) -> None:
        self._look_for = look_for
        self.inputs: list[Path] = []
        self.warnings: list[str] = []
        self._files = files
        self._names: dict[Path, str] = {}

    def mesh(self, path: Path) -> str:
        """Copy a mesh with its materials and textures, and return its name for a `Mesh`."""
        path = path.resolve()
        if path not in self._names:
            # They keep their places round the mesh, which names them by relative paths.
            found = self._with_companions(path)
            root = posixpath.commonpath([file.parent for file in found])
            folder = self._new_folder(path.stem)
            for file, content in found.items():
                self._files[f"{folder}/{file.relative_to(root)}"] = content
            self._names[path] = f"{folder}/{path.relative_to(root)}"
        return self._names[path]

    def model(self, path: Path, place: Place) -> str:
        """Copy an SDF model, or a model's folder, and return its name for an `Item`."""
        path = path.resolve()
        if path in self._names:
            return self._names[path]
        if path.suffix in (".urdf", ".xacro"):
            raise InputError(place, f"convert {path.name} to SDF first: gz sdf -p {path.name}")
        resolver = UriResolver([path.parent])
        documents = Documents(resolver, self.warnings)
        model = documents.read(path, place).find("model")
        if model is None:
            raise InputError(place, f"{path.name} holds no <model>")
        self.inputs += documents.files
        name = f"{self._new_folder(path.stem)}/model.sdf"
        self._files[name] = b""

        def copied(element: Element) -> str:
            file = resolver.find(element, "file")
            return posixpath.relpath(self.mesh(file), posixpath.dirname(name))

        for script in [e for e in model.walk() if e.tag == "script"][:1]:
            self.warnings.append(f"{script.place}: Gazebo Classic's material scripts are left out")
        text = f'<sdf version="1.9" {NAMESPACES}>{_xml(model, copied)}</sdf>\n'
        self._files[name], self._names[path] = text.encode(), name
        return name

    def _new_folder(self, stem: str) -> str:
        taken = {name.split("/")[1] for name in self._files if name.startswith("models/")}
        plain = re.sub(r"\W+", "_", stem, flags=re.ASCII)[:60]
        names = (plain if n == 1 else f"{plain}_{n}" for n in range(1, len(taken) + 2))
        return f"models/{next(name for name in names if name not in taken)}"

    def _with_companions(self, path: Path) -> dict[Path, bytes]:
        found, waiting = {}, [path]
        while waiting:
            if (file := waiting.pop()) in found:
                continue
            found[file] = read_bytes(file, MAX_BYTES)
            self.inputs.append(file)
            for name in _companions(file.suffix.lower(), found[file]):
                places = [file.parent / name, file.parent / unquote(name)]
                places.append(file.parent / "../materials/textures" / name)  # as Gazebo looks
                near = [Path(posixpath.normpath(p)) for p in places if posixpath.isfile(p)]
                if near and not posixpath.isabs(name):
                    waiting.append(near[0])
                elif moved := self._moved(name, file, found[file]):
                    path_now = posixpath.relpath(moved, file.parent).encode()
                    written = rb"(?:file://)?" + re.escape(name.encode())
                    found[file] = path_now.join(re.split(written, found[file]))
                    self.warnings.append(f"{file}: {name!r} is taken from {moved.parent}")
                    waiting.append(moved)
                else:
                    why = "by an absolute path" if near else "which is missing"
                    self.warnings.append(f"{file}: it names {name!r}, {why}. That is not copied.")
        return found

    def _moved(self, name: str, file: Path, content: bytes) -> Path | None:
        """Find a companion elsewhere, if its name can be rewritten in the file."""
        if self._look_for is None or file.suffix.lower() == ".glb" or name.encode() not in content:
            return None
        moved = self._look_for(name, file.parent)
        return moved if moved and moved.is_file() else None


NAMESPACES = 'xmlns:rad="urn:gazebo-radiation:1" xmlns:gz="http://gazebosim.org/schema"'


@functools.lru_cache(maxsize=64)
def nested_model(content: bytes, name: str, folder: str) -> str:
    """Return a site's model file as a static <model> named `model`, with paths from `folder`.

    It is written out in each place, since libsdformat does not find a relative <include>.
    """
    model = parse_xml(content.decode(errors="replace"), name).require("model")

    def moved(element: Element) -> str:
        return folder + posixpath.normpath(posixpath.join(posixpath.dirname(name), element.text))

    return _xml(model.with_attributes(name="model"), moved)


def _xml(element: Element, path_of: Callable[[Element], str]) -> str:
    if element.tag == "model":  # A nested model does not take this from its parent.
        element = element.with_child(element.make("static", "true"))
    attributes = dict(element.attributes)
    if element.tag == "pose" and (frame := attributes.pop("frame", "")):  # before SDF 1.7
        attributes["relative_to"] = frame
    is_file = element.tag in FILE_TAGS and element.text
    inside = escape(path_of(element) if is_file else element.text) + "".join(
        _xml(child, (lambda kept: kept.text) if child.tag == "plugin" else path_of)
        for child in element.children
        if child.tag not in _LEFT_OUT
    )
    head = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
    return f"<{element.tag}{head}>{inside}</{element.tag}>"


def _companions(suffix: str, content: bytes) -> list[str]:
    """Name the files that a mesh or a material library refers to."""
    if suffix in (".gltf", ".glb"):
        try:
            document = gltf_header(content)
            entries = [*document.get("buffers", ()), *document.get("images", ())]
            return [e["uri"] for e in entries if not e.get("uri", "data:").startswith("data:")]
        except (AttributeError, TypeError, ValueError):
            return []  # The mesh reader says what is wrong with it.
    patterns = {
        ".obj": rb"(?m)^mtllib[ \t]+(.+)",
        ".mtl": rb"(?mi)^[ \t]*(?:map_\w+|bump|norm)(?:[ \t]+-\w+(?:[ \t]+[-\d.]+)+)*[ \t]+(.+)",
        ".dae": rb"<image\b[^>]*>\s*<init_from>(?:\s*<ref>)?([^<]+)",
    }
    names = re.findall(patterns[suffix], content) if suffix in patterns else []
    texts = (unescape(name.decode(errors="replace").strip()) for name in names)
    return [text.removeprefix("file://").replace("\\", "/") for text in texts if text]
