"""The sensor node's parameter `strengths`, which sets the sources' strengths while it runs."""

import math
from collections.abc import Sequence

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from gazebo_radiation.physics.schedules import LARGEST_FACTOR
from gazebo_radiation.scene.scene import Scene
from radiation_core.errors import InputError
from radiation_core.settings import Setting, parameter
from radiation_core.units import parse_number

_NAME = "strengths"


class StrengthParameter:
    """The executor takes new values, and the worker thread gives them to the scene.

    Attributes:
        errors: A message for each name that no source has. Its source may yet be spawned.
    """

    def __init__(self, node: Node, setting: Setting, entries: Sequence[str]) -> None:
        self.errors: list[str] = []
        self._logger, self._setting = node.get_logger(), setting
        self._wanted = _parse(entries)
        self._applied: tuple[object, int] | None = None
        node.add_on_set_parameters_callback(self._on_parameters)

    def apply(self, scene: Scene) -> None:
        wanted, errors = self._wanted, []
        if (wanted, scene.version) == self._applied:
            return
        self._applied = wanted, scene.version
        scene.release_strengths()
        for name, factor in wanted:
            try:
                scene.set_strength(name, factor)
            except InputError as error:
                errors.append(f"{parameter(_NAME)}: {error}")
                if errors[-1] not in self.errors and scene.models:
                    self._logger.error(errors[-1])
        self.errors = errors if scene.models else []  # Before there is a world, no name is wrong.

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for each in parameters:
                if each.name == _NAME:  # ROS gives an empty list as no value.
                    self._wanted = _parse(self._setting.parse(each.value or (), parameter(_NAME)))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _parse(entries: Sequence[str]) -> list[tuple[str, float]]:
    pairs = []
    for entry in filter(None, entries):
        name, _, text = map(str.strip, entry.rpartition("="))
        factor = parse_number(text, parameter(_NAME)) if name else math.nan
        if not 0 <= factor <= LARGEST_FACTOR:
            cause = f"{entry!r} is not NAME=FACTOR, with a factor from 0 to {LARGEST_FACTOR:g}"
            raise InputError(parameter(_NAME), cause)
        pairs.append((name, factor))
    return pairs
