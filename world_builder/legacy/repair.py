"""Making Classic's SDF and URDF into what today's Gazebo opens."""

import functools
from pathlib import Path

from gazebo_radiation.description.sdf.duplicate_names import duplicates
from gazebo_radiation.description.sdf.includes import sdf_version
from gazebo_radiation.description.sdf.xml_editing import drop, put
from gazebo_radiation.description.sdf.xml_tree import Element, is_true, read_xml
from radiation_core.errors import InputError
from world_builder.legacy.detectors import DetectorConverter
from world_builder.legacy.material_scripts import named_colours, script_colours
from world_builder.legacy.notes import Notes
from world_builder.legacy.paths import LegacyResolver
from world_builder.legacy.sources import SourceConverter
from world_builder.site.own_models import FILE_TAGS, Importer

# Siblings of these kinds need names of their own now. The earlier kinds keep theirs.
_NAMED = ("link", "model", "frame", "joint", "collision", "rad:source", "sensor", "visual", "light")
_MODERN_PLUGINS = ("gz-sim", "libgz-sim", "ignition-gazebo", "libignition-gazebo", "gz_ros2")
_LIDARS = ("ray", "gpu_ray")


class SdfConverter:
    """Changes trees in place, and copies the files that they name into `files`.

    Attributes:
        for_spawning: Whether the trees will reach Gazebo as text, where no path can be relative.
    """

    def __init__(
        self,
        resolver: LegacyResolver,
        sources: SourceConverter,
        detectors: DetectorConverter,
        notes: Notes,
    ) -> None:
        self.files: dict[str, bytes] = {}
        self.for_spawning = False
        self.importer = Importer(self.files, resolver.by_ending)
        self._resolver, self._notes = resolver, notes
        self._sources, self._detectors = sources, detectors
        self._version = functools.cache(lambda file: sdf_version(read_xml(Path(file))))

    def convert(self, element: Element) -> None:
        """Convert all that is in an SDF element, or in a URDF's <gazebo>."""
        if element.tag == "model" and is_true(element.value("static")):
            # Classic made a static model's nested models static too.
            for model in [element, *element.find_all("model")]:
                put(model, model.make("static", "true"))
        if element.tag in ("axis", "axis2"):
            self._axis(element)
        converted = [self._converted(child, element) for child in element.children]
        element.children = [child for child in converted if child is not None]
        if element.tag in ("world", "model", "link"):
            self._rename_duplicates(element)

    def copy(self, uri: Element, what: str = "mesh") -> str:
        """Return the path, in the output folder, of the file that `uri` names."""
        name = self.importer.mesh(self._resolver.find(uri, what))
        if name.lower().endswith(".obj") and b"vn" not in self.files[name]:
            text = f"{name} has no normals. As a collision it crashes Gazebo: export it with them."
            self._notes.add(uri.place, text)
        if not self.for_spawning:
            return name
        text = "to find a robot's files, Gazebo needs the output folder on GZ_SIM_RESOURCE_PATH"
        self._notes.add(uri.place, text)
        return f"model://{name}"

    def _converted(self, child: Element, parent: Element) -> Element | None:
        if child.tag == "plugin":
            return self._plugin(child)
        if child.tag == "sensor":
            return self._sensor(child)
        if child.tag == "material" and child.text:  # in a URDF, the name of a script
            colours = named_colours(child.text, child, self._notes)
            return child.make("visual", "", [child.make("material", "", colours)])
        if child.tag == "material" and (script := child.find("script")):
            drop(child, script)
            colours = script_colours(script, self._resolver, self._notes)
            child.children += [tag for tag in colours if not child.find(tag.tag)]
        elif child.tag == "pose":
            if frame := child.attributes.pop("frame", ""):
                self._notes.add(child.place, f'frame="{frame}" is dropped, as Classic ignored it')
        elif child.text and self._names_file(child, parent):
            child.text = self.copy(child, "mesh" if parent.tag == "mesh" else "file")
        try:
            self.convert(child)
        except InputError as error:
            if child.tag != "visual":
                raise
            self._notes.add(error.place, f"a visual is left out: {error.cause}")
            return None
        return child

    def _names_file(self, child: Element, parent: Element) -> bool:
        in_texture = parent.tag == "texture" and child.tag in ("diffuse", "normal")
        in_actor = parent.tag in ("skin", "animation") and child.tag == "filename"
        return (child.tag in FILE_TAGS and child.text != "__default__") or in_texture or in_actor

    def _plugin(self, plugin: Element) -> Element | None:
        file = plugin.attributes.get("filename", "")
        if file.startswith(_MODERN_PLUGINS):
            return plugin
        text = f"the Classic plugin {file} cannot run, and is left out with all that it did"
        self._notes.add(plugin.place, text)
        return None

    def _sensor(self, sensor: Element) -> Element | None:
        kind = sensor.attributes.get("type", "")
        if kind == "radiation_source":
            tag = self._sources.convert(sensor)
        elif kind == "radiation_sensor":
            tag = self._detectors.convert(sensor)
        else:
            tag = sensor
            if kind in _LIDARS:
                sensor.attributes["type"] = "gpu_lidar"
            text = f"a sensor of the type {sensor.attributes.get('type')} is kept"
            self._notes.add(sensor.place, f"{text}. To publish, it needs its system and a bridge.")
        if tag is not None:
            self.convert(tag)
        return tag

    def _axis(self, axis: Element) -> None:
        """Up to SDF 1.4 an axis was in the model's frame, and up to 1.6 it could ask to be."""
        flags, xyz = axis.find_all("use_parent_model_frame"), axis.find("xyz")
        drop(axis, *flags)
        is_old = [0] < self._version(axis.place.file) < [1, 5]
        if xyz and (is_true(flags[0].text) if flags else is_old):
            xyz.attributes["expressed_in"] = "__model__"

    def _rename_duplicates(self, parent: Element) -> None:
        for child in parent.find_all(*_NAMED):
            child.attributes.setdefault("name", child.tag)
        for child, name, sentence in duplicates(parent, _NAMED):
            self._notes.add(child.place, sentence)
            child.attributes["name"] = name
