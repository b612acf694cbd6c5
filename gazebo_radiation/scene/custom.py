"""Giving a detector a sensitivity that is written in Python."""

from dataclasses import replace

from gazebo_radiation.scene.scene import Scene
from radiation_core.detector.sensitivity import Function, Sensitivity


def set_sensitivity(scene: Scene, detector: str, function: Sensitivity) -> None:
    """Put a function in place of a detector's sensitivity and collimator.

    Args:
        function: From unit vectors (n, 3) towards the sources, in the detector's frame, to n
            factors.

    Raises:
        InputError: The function fails, or returns anything else.
    """
    old = scene.detector(detector)
    checked = Function(function, getattr(function, "__name__", repr(function)))
    new = replace(old, view=replace(old.view, sensitivity=checked))
    for model in scene.models.values():
        model.detectors = [new if each is old else each for each in model.detectors]
    scene.version += 1
