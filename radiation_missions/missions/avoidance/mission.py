"""The simplest mission: get to a goal."""

from radiation_core.transforms import Floats
from radiation_missions.navigation.layer_link import LayerLink
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.robot.records import Command, Observation


class Crossing:
    """Go to the navigator's goal. The layer always surveys; only an `aware` robot heeds it."""

    def __init__(self, navigator: Navigator, layer: LayerLink, aware: bool) -> None:
        self._navigator = navigator
        self._layer = layer
        self._aware = aware
        self._has_mask = False

    @property
    def done(self) -> bool:
        return self._navigator.arrived

    @property
    def path(self) -> Floats | None:
        return self._navigator.path

    def step(self, observation: Observation) -> Command:
        self._layer.set_route(observation.pose[:2], self._navigator.goal)
        self._layer.update(observation)
        if self._aware and (observation.readings or not self._has_mask):
            self._navigator.set_mask(self._layer.mask())
            self._has_mask = True
        return self._navigator.steer(observation.pose)
