"""Reading a world or model file, with each <include> replaced by what it names."""

from dataclasses import replace
from pathlib import Path

from gazebo_radiation.description.sdf.duplicate_names import with_unique_names
from gazebo_radiation.description.sdf.frames import Scope, read_pose, relative_to
from gazebo_radiation.description.sdf.include_params import apply_changes
from gazebo_radiation.description.sdf.robots import expand_xacro, is_xacro
from gazebo_radiation.description.sdf.tag_checks import check_tags
from gazebo_radiation.description.sdf.urdf import urdf_to_sdf
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, is_true, parse_xml, read_xml
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.transforms import invert, to_quaternion

_CLASSIC_BUILT_IN = ("model://sun", "model://ground_plane")  # neither holds a source or a material
MAX_NESTING = 32
MAX_PARTS = 300_000  # models, links and what the links hold, counting every included copy


class Documents:
    """Reads each file once. The trees that it returns share elements: never change one."""

    def __init__(self, resolver: UriResolver, warnings: list[str]) -> None:
        self._resolver = resolver
        self._warnings = warnings
        self._read: dict[Path, Element] = {}
        self._open: list[Path] = []
        self._sizes: dict[Element, tuple[int, int]] = {}

    @property
    def files(self) -> list[Path]:
        return list(self._read)

    def read(self, path: Path, place: Place | None = None) -> Element:
        """Return the <sdf> element of an SDF, URDF or xacro file, or of a model's folder."""
        if path.is_dir():
            path = _model_file(path)
        key = path.resolve()
        if key in self._open:
            cycle = " -> ".join(file.name for file in [*self._open[self._open.index(key) :], key])
            raise InputError(place, f"include cycle: {cycle}")
        if len(self._open) > MAX_NESTING:
            raise InputError(place, f"includes are nested deeper than the limit of {MAX_NESTING}")
        if key not in self._read:
            self._open.append(key)
            try:
                self._read[key] = self._expand(self._parse(path))
            finally:
                self._open.pop()
        return self._read[key]

    def _parse(self, path: Path) -> Element:
        text = read_text(path)
        if path.suffix in (".yaml", ".yml"):
            raise InputError(Place(str(path)), "a YAML file is no world. Give it with --config.")
        if is_xacro(path, text):
            text = expand_xacro(path, keep_places=True)
        root = parse_xml(text, str(path), path.parent)
        if root.tag == "robot":
            root = urdf_to_sdf(root, self._warnings)
        if root.tag not in ("sdf", "gazebo"):
            raise InputError(root.place, f"expected <sdf> or <robot>, and found <{root.tag}>")
        check_tags(root, self._warnings)
        return root

    def _expand(self, element: Element) -> Element:
        children: list[Element] = []
        size, depth = 1, 0
        for child in element.children:
            if child.tag == "include":
                added = self._include(child)
            elif child.tag in ("world", "model", "population", "state", "insertions"):
                added = [self._expand(child)]
            else:
                added = [child]
            children += added
            for parts, levels in map(self._size, added):
                size, depth = size + parts, max(depth, levels)
            if size > MAX_PARTS:
                raise InputError(child.place, f"more parts than the limit of {MAX_PARTS:,}")
            if depth > MAX_NESTING:
                raise InputError(child.place, f"models nest deeper than the limit of {MAX_NESTING}")
        element = replace(element, children=children)
        return with_unique_names(element, self._warnings) if element.tag == "model" else element

    def _size(self, element: Element) -> tuple[int, int]:
        """Count the parts in an element and the levels of models, without visiting copies."""
        if element.tag not in ("model", "link"):
            return int(element.tag in ("collision", "visual", "frame", "joint", "rad:source")), 0
        if element not in self._sizes:
            sizes = [(1, 0), *map(self._size, element.children)]
            levels = max(levels for _, levels in sizes) + (element.tag == "model")
            self._sizes[element] = sum(parts for parts, _ in sizes), levels
        return self._sizes[element]

    def _include(self, include: Element) -> list[Element]:
        uri = include.require("uri")
        try:
            path = self._resolver.find(uri, "model")
        except InputError as error:
            if uri.text not in _CLASSIC_BUILT_IN:
                raise
            self._warnings.append(f"{error} It came with Gazebo Classic, and is left out.")
            return []
        root = self.read(path, uri.place)
        model = root.find("model")
        if model is None:
            if root.find_all("light", "actor"):
                return []
            raise InputError(uri.place, f"{uri.text!r} holds no <model>")
        model = replace(model, place=include.place)
        model = model.with_attributes(name=include.value("name", model.name))
        for override in include.find_all("pose", "static"):
            model = model.with_child(override)
        if placement := include.value("placement_frame"):
            model = model.with_attributes(placement_frame=placement)
        for changes in include.find_all("experimental:params"):
            model = apply_changes(model, changes)
        return (
            _merge(model, self._warnings)
            if is_true(include.attributes.get("merge", ""))
            else [model]
        )


def _model_file(folder: Path) -> Path:
    """Return the newest SDF that a model's manifest lists."""
    for manifest in (folder / "model.config", folder / "manifest.xml"):
        if manifest.exists() and (files := read_xml(manifest).find_all("sdf")):
            return folder / max(files, key=sdf_version).text
    if (folder / "model.sdf").exists():
        return folder / "model.sdf"
    raise InputError(Place(str(folder)), "this folder has no model.config and no model.sdf")


def sdf_version(element: Element) -> list[int]:
    parts = element.attributes.get("version", "").split(".")
    return [int(part) for part in parts if part.isdecimal() and len(part) < 9]


def _merge(model: Element, warnings: list[str]) -> list[Element]:
    """Return a model's members for its parent, posed by a frame that stands in for the model."""
    proxy = f"_merged__{model.name}__model__"
    pose = read_pose(model.find("pose"))
    if placement := model.attributes.get("placement_frame"):
        pose = pose @ invert(Scope(model).pose(placement, model.place))
    text = " ".join(map(repr, [*pose[:3, 3].tolist(), *to_quaternion(pose)]))
    written = model.make("pose", text, rotation_format="quat_xyzw", relative_to=relative_to(model))
    members = [model.make("frame", children=[written], name=proxy)]
    for tag in model.find_all("rad:source", "rad:material"):
        members.append(tag)
        warnings.append(
            f"{tag.place}: merging hands this <{tag.tag}> to the whole including model, as "
            "Gazebo does. Put it in a link."
        )
    for member in model.find_all("link", "model", "joint", "frame"):
        member = _rename_model_frame(member, proxy)
        attached = member.tag == "joint" or member.attributes.get("attached_to")
        if not relative_to(member) and not attached:
            own = member.find("pose") or member.make("pose")
            member = member.with_child(own.with_attributes(relative_to=proxy))
        members.append(member)
    return members


def _rename_model_frame(element: Element, proxy: str) -> Element:
    """As in libsdformat, `__model__` in a collision or sensor comes to mean the new parent."""
    return replace(
        element,
        attributes={k: proxy if v == "__model__" else v for k, v in element.attributes.items()},
        text=proxy if element.text == "__model__" else element.text,
        children=[
            _rename_model_frame(child, proxy) if child.tag in ("pose", "child") else child
            for child in element.children
        ],
    )
