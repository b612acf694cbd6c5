"""Reading models from the SDF that a running Gazebo gives."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gazebo_radiation.description.models import ModelReader
from gazebo_radiation.description.records import Model
from gazebo_radiation.description.sdf.frames import read_pose, relative_to
from gazebo_radiation.description.sdf.tag_checks import check_tags
from gazebo_radiation.description.sdf.urdf import LUMP
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, parse_xml
from gazebo_radiation.description.tags.yaml_config import Config
from gazebo_radiation.description.worlds import Surroundings, read_surroundings
from gazebo_radiation.gazebo.entities import Entity
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.requester import Requester
from gazebo_radiation.geometry.shapes import MeshCopy
from radiation_core.errors import InputError, Place, RunError

# Gazebo indents what it prints but does not escape it, so the world's children are cut apart by
# their indentation. One model's odd text then cannot spoil the others.
_WORLD_CHILD = re.compile(r"^    <([\w:]+)(?:[^\n]*/>$|[^\n]*</\1>$|.*?^    </\1>$)", re.M | re.S)


class LiveReader:
    """Reads from one running world."""

    def __init__(self, requester: Requester, world: str, config: Config) -> None:
        self._requester = requester
        self._world = world
        self._config = config
        self._generated = ""
        self._folders: list[Path] = []

    def world_tags(self) -> str:
        """Fetch the text of our tags that stand in the world itself."""
        self._generate()
        return "\n".join(text for tag, text in self._children() if tag.startswith("rad:"))

    def read_world(self, tags: str, files: Iterable[str]) -> tuple[Model, Surroundings]:
        """Return what stands in the world itself, and its air and date.

        Gazebo does not name the world's file, so a relative path is tried beside the models'.
        """
        folders = [*dict.fromkeys(Path(file).parent for file in files if file.startswith("/"))]
        world = parse_xml(f"<world>{tags}</world>", f"world {self._world} in Gazebo")
        check_tags(world, [])
        model = ModelReader(self._config, UriResolver([*folders, *self._folders])).read_world(world)
        return model, read_surroundings(world, self._config)

    def read_model(self, entity: Entity) -> Model:
        """Read a top-level model. A wildcard that fails on it is left out, and not the model."""
        try:
            return self._read_model(entity, self._config)
        except InputError as error:
            if (exact := self._config.without_wildcards()) == self._config:
                raise
            model = self._read_model(entity, exact)
            model.fault = f"The model {entity.name} is read without the YAML's wildcards: {error}"
            return model

    def _read_model(self, entity: Entity, config: Config) -> Model:
        """Read a model, and make its meshes ready to trace."""
        text = entity.sdf or f"<sdf>{self._withheld(entity.name)}</sdf>"
        folder = Path(entity.file).parent if entity.file.startswith("/") else None
        root = parse_xml(text, f"model {entity.name} in Gazebo", folder)
        warnings: list[str] = []
        check_tags(root, warnings)
        element = root.require("model").with_attributes(name=entity.name)
        if "<uri>" in text:
            _use_resolved_paths(element, entity)
        # The state has the last word on the pose. This one has all its digits, if they agree.
        pose = read_pose(element.find("pose"))
        model = ModelReader(config, UriResolver(self._folders)).read(element, pose)
        model.warnings += [*warnings, *_merged_link_warnings(element)]
        for solid in model.solids:
            if solid.material is not None and isinstance(shape := solid.shape(), MeshCopy):
                _ = shape.mesh.tree
        return model

    def may_change_the_field(self, entity: Entity) -> bool:
        """Tell whether a model that could not be read might hold a source or a shield."""
        by_file = self._config.sources or self._config.materials
        ours = re.search(
            r"<(?!rad:detector|rad:dosimeter)\w+:|\bmu=|rate_at_1m|<activity", entity.sdf
        )
        return bool(by_file or ours or not entity.sdf)

    def _withheld(self, name: str) -> str:
        """The state has no SDF for a model whose pose is `relative_to` something."""
        for attempt in range(2):
            if attempt:
                self._generate()
            for _, text in self._children():
                if text.lstrip().startswith(f"<model name='{name}'"):
                    return text
        raise InputError(Place(f"model {name} in Gazebo"), "Gazebo does not give its SDF")

    def forget(self, name: str) -> None:
        """A model of this name that comes later is another model."""
        if f"<model name='{name}'" in self._generated:
            self._generated = ""

    def _children(self) -> Iterator[tuple[str, str]]:
        return ((match[1], match[0]) for match in _WORLD_CHILD.finditer(self._generated))

    def _generate(self) -> None:
        # Gazebo serves this without locking its entities, so it is asked as seldom as can be.
        options = {"expand_include_tags": {"data": True}}
        request = message("sdf_generator_config.SdfGeneratorConfig")(
            global_entity_gen_config=options
        )
        service = f"/world/{self._world}/generate_world_sdf"
        reply = self._requester.request(service, request, "stringmsg.StringMsg", timeout=30.0)
        if reply is None:
            raise RunError(f"Gazebo did not answer the request {service}")
        self._generated = reply.data
        empty, paths = message("empty.Empty")(), "/gazebo/resource_paths/get"
        reply = self._requester.request(paths, empty, "stringmsg_v.StringMsg_V")
        self._folders = [Path(folder) for folder in reply.data] if reply is not None else []


def _use_resolved_paths(element: Element, entity: Entity) -> None:
    """Take each mesh's path from its entity. A relative one starts at a file that is not named."""
    entities = {(child.kind, child.name): child for child in entity.children}
    for child in element.find_all("model", "link", "collision", "visual"):
        if (found := entities.get((child.tag, child.attributes.get("name", "")))) is None:
            continue
        _use_resolved_paths(child, found)
        geometry = message("geometry.Geometry").FromString(found.geometry)
        path = geometry.mesh.filename or geometry.heightmap.filename
        for shape in (shape for tag in child.find_all("geometry") for shape in tag.children):
            if path and (uri := shape.find("uri")) is not None:
                uri.text = path


def _merged_link_warnings(model: Element) -> Iterator[str]:
    """Gazebo moves our tags on a URDF's fixed link to its parent, and leaves no trace of that."""
    for link in model.find_all("link"):
        merged = any(LUMP in child.attributes.get("name", "") for child in link.children)
        joints = [
            f for f in model.find_all("frame") if f.attributes.get("attached_to") == link.name
        ]
        for tag in link.find_all("rad:source", "rad:dosimeter") if merged or joints else ():
            if not relative_to(tag):
                yield (
                    f"{tag.place}: this <{tag.tag}> is on {link.name!r}. If a URDF put it on a "
                    'fixed link that was merged into that one, give it <pose relative_to="LINK">.'
                )
