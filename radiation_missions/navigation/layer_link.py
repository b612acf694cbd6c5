"""The radiation layer as a mission sees it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import RunError
from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer import Layer, LayerSettings, Measurement
from radiation_layer.prediction.estimate_cache import MakeEstimator, named_estimator
from radiation_missions.robot.records import BASE_FRAME, Observation

_LOST = {"refused", "unplaced", "late", "off the map"}


class LayerLink(Protocol):
    """A radiation layer as a mission sees it, whether it is in this process or is a node."""

    def set_map(self, occupancy: NDArray[np.int8]) -> None:
        """Give the layer a newer map, on the same grid."""

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        """Tell the layer where the robot is and where it is going, for its lane."""

    def update(self, observation: Observation) -> None:
        """Return once the layer has taken in the observation."""

    def mask(self) -> NDArray[np.int8]:
        """Return the keepout mask, on the map's grid."""

    def rates(self) -> Floats:
        """Return the estimate, on the map's grid. NaN where there is none."""


class LocalLayer:
    """A layer in this process. It takes the readings to be in the frame of the robot's pose."""

    def __init__(
        self,
        settings: LayerSettings,
        grid: Grid,
        occupancy: NDArray[np.int8],
        survey: Sequence[Measurement] = (),
        estimator: MakeEstimator = named_estimator,
    ) -> None:
        self._grid = grid
        self._layer = Layer(settings, self._check, estimator)
        self.set_map(occupancy)
        self._layer.replace_survey(survey)

    def set_map(self, occupancy: NDArray[np.int8]) -> None:
        self._layer.set_map(self._grid, occupancy)

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        self._layer.set_route(start, goal)

    def update(self, observation: Observation) -> None:
        frame, pose = self._layer.settings.frame, observation.pose.matrix()
        self._layer.add_pose(frame, BASE_FRAME, observation.time, pose)
        for detector, reading in observation.named_readings():
            self._layer.add_reading(reading, detector)

    def mask(self) -> NDArray[np.int8]:
        return self._layer.mask()

    def rates(self) -> Floats:
        assert self._layer.estimate is not None  # It has had a map from the start.
        return self._layer.estimate.rates()

    def _check(self, problem: str) -> None:
        if self._layer.problems.keys() & _LOST:
            raise RunError(f"the radiation layer cannot be trusted: {problem}")
