"""Sources, shielding and detectors in a world, from a file or a running Gazebo."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazebo_radiation.scene.scene import Scene, load_scene

__all__ = ["Scene", "load_scene"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gazebo_radiation.scene import scene

    return getattr(scene, name)
