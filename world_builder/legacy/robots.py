"""A robot, or any model to spawn, that carries the old detector."""

from pathlib import Path

from gazebo_radiation.description.sdf.includes import Documents
from gazebo_radiation.description.sdf.robots import expand_xacro, is_xacro
from gazebo_radiation.description.sdf.xml_editing import copied, put
from gazebo_radiation.description.sdf.xml_tree import Element, parse_xml
from radiation_core.errors import InputError
from radiation_core.files import read_text
from world_builder.legacy.attenuation import AttenuationTable
from world_builder.legacy.notes import Notes
from world_builder.legacy.repair import SdfConverter

_SUBFOLDERS = ("", "urdf", "sdf", "robots")


def robots_beside(world: Path, included: list[Path]) -> list[Path]:
    """Find the files near a world that have the old detector, and are no world or part of it."""
    files = [file for name in _SUBFOLDERS for file in sorted((world.parent / name).glob("[!.]*"))]
    texts = {
        file: read_text(file)
        for file in files
        if file.suffix in (".urdf", ".xacro", ".sdf") and file.resolve() not in included
    }
    return [f for f, text in texts.items() if "radiation_sensor" in text and "<world" not in text]


def read_robot(path: Path, documents: Documents, notes: Notes) -> Element:
    """Return a <robot>, or an <sdf> with one model, as a tree that may be changed."""
    if path.is_dir():
        return _lone_model(documents.read(path))
    text = read_text(path)
    if has_macros := is_xacro(path, text):
        try:
            text = expand_xacro(path, keep_places=True)
        except InputError as error:
            advice = "If that cannot be had, give as --robot only the file that adds the detector."
            raise InputError(error.place, f"{error.cause.rstrip('.')}. {advice}") from None
    root = parse_xml(text, str(path), path.parent)
    if has_macros:
        notes.add(root.place, "the xacro macros are expanded, with their default arguments")
    return root if root.tag == "robot" else _lone_model(documents.read(path))


def is_whole(robot: Element) -> bool:
    """Tell a robot from a part that another file is to include."""
    links = {link.attributes.get("name") for link in robot.find_all("link")}
    ends = [end for joint in robot.find_all("joint") for end in joint.find_all("parent", "child")]
    joined = all(end.attributes.get("link") in links for end in ends)
    return robot.tag != "robot" or bool(links and joined and robot.attributes.get("name"))


def convert_urdf(
    robot: Element, converter: SdfConverter, attenuation: AttenuationTable, notes: Notes
) -> None:
    for block in robot.find_all("gazebo"):
        converter.convert(block)
        for source in block.find_all("rad:source"):  # Gazebo may merge its link into another.
            pose = source.find("pose") or source.make("pose", "0 0 0 0 0 0")
            frame = block.attributes.get("reference", "__model__")
            put(source, pose.with_attributes(relative_to=frame))
    for link in robot.find_all("link"):
        _fill_link(robot, link, attenuation, notes)
    for tag in robot.walk():
        if tag.tag in ("mesh", "texture") and (written := tag.attributes.get("filename")):
            try:
                tag.attributes["filename"] = converter.copy(tag.make("uri", written), tag.tag)
            except InputError as error:
                notes.add(error.place, f"this path is kept as it is: {error.cause}")


def _fill_link(robot: Element, link: Element, attenuation: AttenuationTable, notes: Notes) -> None:
    """A URDF gives one material to all the collisions of a link."""
    scope = f"{robot.attributes.get('name', '')}::{link.name}"
    collisions = link.find_all("collision")
    names = [f"{scope}::{c.attributes.get('name', link.name)}_collision" for c in collisions]
    materials = [attenuation.tag(name, link) for name in names]
    if (material := next(filter(None, materials), None)) is None:
        return
    if any(other is None or other.attributes != material.attributes for other in materials):
        notes.add(link.place, f"all collisions of {link.name} take the key {material.name!r}")
    for collision in collisions:
        # Where Gazebo merges a link, it loses the material of a collision that has its own name.
        if collision.attributes.pop("name", None):
            notes.add(collision.place, "this collision's name is dropped, so that it can shield")
    wrapped = link.make("collision", "", [material])
    robot.children.append(link.make("gazebo", "", [wrapped], reference=link.name))


def _lone_model(root: Element) -> Element:
    if root.find("world"):
        raise InputError(root.place, "this is a world, and --robot takes a model or a robot")
    return root.make("sdf", "", [copied(root.require("model"))], version="1.9")
