"""Gazebo's entities, decoded from its `state` topic and service.

The state is the mirror's main source. It is made between two steps, it shows a static model that
was moved, and a new model arrives in it with its own SDF.
"""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from radiation_core.transforms import Floats, from_xyz_rpy

STATE_TYPE = "serialized_map.SerializedStepMap"


def _component(name: str) -> int:
    """Return a component's type id: the 64-bit FNV-1a hash of its registered name."""
    value = 0xCBF29CE484222325
    for byte in f"gz_sim_components.{name}".encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


_KINDS = {
    _component(name): name.lower() for name in ("World", "Model", "Link", "Collision", "Visual")
}
_NAME, _PARENT, _POSE = map(_component, ("Name", "ParentEntity", "Pose"))
_WORLD = _component("World")
_SDF, _FILE, _GEOMETRY = map(_component, ("ModelSdf", "SourceFilePath", "Geometry"))


@dataclass(eq=False)
class Entity:
    """A world, model, link, collision or visual. `sdf` is empty if Gazebo withholds it."""

    id: int
    kind: str
    name: str
    parent: int
    sdf: str
    file: str
    geometry: bytes
    children: list["Entity"] = field(default_factory=list)


@functools.cache
def _key(descriptor: Any, component: int) -> int:
    """Return a type id as a key of an entity's components, which is signed before Jetty."""
    key = descriptor.fields_by_name["components"].message_type.fields_by_name["key"]
    return component - 2**64 if key.type == key.TYPE_INT64 and component >= 2**63 else component


def _has(entity: Any, component: int) -> bool:
    return _key(entity.DESCRIPTOR, component) in entity.components


def _bytes(entity: Any, component: int) -> bytes:
    key = _key(entity.DESCRIPTOR, component)
    return entity.components[key].component if key in entity.components else b""


def _text(entity: Any, component: int) -> str:
    return _bytes(entity, component).decode(errors="replace")


def decode_entity(entity: Any) -> Entity | None:
    """Return the entity that a message creates, or None if it only changes one or is of no use."""
    for component, kind in _KINDS.items():
        if _has(entity, component):
            parent = int(_bytes(entity, _PARENT) or 0)
            texts = _text(entity, _SDF), _text(entity, _FILE)
            return Entity(
                entity.id, kind, _text(entity, _NAME), parent, *texts, _bytes(entity, _GEOMETRY)
            )
    return None


def is_whole(entities: Any) -> bool:
    """Tell a full state from one of changes, which a busy Gazebo may give in its place."""
    return any(_has(entities[key], _WORLD) for key in entities)


def rounded_pose(entity: Any) -> Floats | None:
    """Return an entity's pose in its parent. The state writes it with six significant digits."""
    numbers = [float(word) for word in _bytes(entity, _POSE).split()]
    return from_xyz_rpy(*numbers) if len(numbers) == 6 and np.isfinite(numbers).all() else None


def agrees(rounded: Floats, exact: Floats) -> bool:
    """Tell whether the first pose may be the second, rounded as the state does it."""
    allowed = np.full((4, 4), 2e-5)
    allowed[:3, 3] = 6e-6 * np.abs(rounded[:3, 3]) + 1e-9
    return bool((np.abs(rounded - exact) <= allowed).all())
