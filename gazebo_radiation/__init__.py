"""Sources, shielding and detectors in a world, from a file or a running Gazebo."""

from typing import TYPE_CHECKING, Any

from radiation_core.imports import lazy_attribute

if TYPE_CHECKING:
    from gazebo_radiation.scene.scene import Scene, load_scene

__all__ = ["Scene", "load_scene"]


def __getattr__(name: str) -> Any:
    return lazy_attribute(__name__, dict.fromkeys(__all__, "scene.scene"), name)
