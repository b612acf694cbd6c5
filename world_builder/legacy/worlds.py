"""A Classic world as one tree, with what Classic did on loading it done."""

from pathlib import Path

from gazebo_radiation.description.records import Model, Part
from gazebo_radiation.description.sdf.classic import SavedState, with_classic_models
from gazebo_radiation.description.sdf.frames import Scope
from gazebo_radiation.description.sdf.includes import Documents
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_editing import copied, drop, put, scoped
from gazebo_radiation.description.sdf.xml_tree import Element, read_xml
from radiation_core.errors import InputError, Place
from world_builder.legacy.notes import Notes
from world_builder.site.poses import from_matrix


def read_world(path: Path, documents: Documents, resolver: UriResolver, notes: Notes) -> Element:
    """Return the <world>, with its populations and its saved state made part of it."""
    if path.is_dir() or path.suffix in (".yaml", ".yml"):
        raise InputError(Place(str(path)), "this is no world. Give the scenario's .world file.")
    root = documents.read(path)
    if (first := root.find("world")) is None:
        cause = "this file holds no <world>. Give the scenario's world, and a robot as --robot."
        raise InputError(root.place, cause)
    for other in [*root.find_all("world")[1:], *root.find_all("model")]:
        notes.add(other.place, f"this <{other.tag}> is outside the first world, and left out")
    world = with_classic_models(first, [])
    for tag in world.find_all("population"):
        notes.add(tag.place, "a <population> is written out. Any random places are our own draw.")
    world = copied(world)
    world.children += _included_lights(path, documents, resolver)
    _drop_duplicates(world, notes)
    _apply_state(world, notes)
    for gui in world.find_all("gui"):
        notes.add(gui.place, "Classic's <gui> is left out")
    for physics in world.find_all("physics"):  # where these stood up to SDF 1.5
        moved = physics.find_all("gravity", "magnetic_field")
        drop(physics, *moved)
        world.children += [tag for tag in moved if not world.find(tag.tag)]
    drop(world, *world.find_all("population", "state", "gui"))
    return world


def _included_lights(path: Path, documents: Documents, resolver: UriResolver) -> list[Element]:
    """Return the lights and actors that the world includes, which `Documents` passes over."""
    found = []
    for include in read_xml(path).require("world").find_all("include"):
        root = documents.read(resolver.find(include.require("uri"), "model"))
        for member in map(copied, [] if root.find("model") else root.find_all("light", "actor")):
            member.attributes["name"] = include.value("name", member.name)
            for pose in include.find_all("pose"):
                put(member, pose)
            found.append(member)
    return found


def _drop_duplicates(world: Element, notes: Notes) -> None:
    """Keep the first model or light of each name, unless it is empty and a later one is not."""
    kept: dict[tuple[str, str], Element] = {}
    members = world.find_all("model", "light")
    for member in sorted(members, key=lambda m: not any(e.tag == "geometry" for e in m.walk())):
        if kept.setdefault((member.tag, member.name), member) is not member:
            notes.add(member.place, f"a second <{member.tag}> named {member.name!r} is LEFT OUT")
            drop(world, member)


def _apply_state(world: Element, notes: Notes) -> None:
    if (tag := world.find("state")) is None:
        return
    if tag.find_all("insertions", "deletions"):
        notes.add(tag.place, "the <state>'s insertions and deletions are made in the world itself")
    state, saved = SavedState(world), {model.name for model in tag.find_all("model")}
    for element in [model for model in world.find_all("model") if model.name in saved]:
        for pose in element.walk():
            if pose.tag == "pose":
                pose.attributes.pop("frame", None)
        members = dict(scoped(world.make("world", "", [element])))
        model = Model(element.name, _bodies(element, element.name, Scope(world), ""))
        before = list(model.bodies)
        state.apply(model)
        for old, new in zip(before, model.bodies, strict=True):
            if abs(old.pose - new.pose).max() > 1e-6:
                text = " ".join(f"{number:.12g}" for number in from_matrix(new.pose))
                put(members[new.name], element.make("pose", text))
                notes.add(new.place, "this is moved to the pose that the <state> has saved for it")
        notes.extend(text for text in model.warnings if "<scale>" in text)


def _bodies(element: Element, name: str, scope: Scope, parent: str) -> list[Part]:
    """Return the poses of a model or link and of those in it, each in its parent."""
    parts = [Part(name, parent, scope.pose(element.name, element.place), element.place)]
    for child in element.find_all("model", "link"):
        parts += _bodies(child, f"{name}::{child.name}", scope.nested(element.name), name)
    return parts
