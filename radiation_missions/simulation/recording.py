"""A run as a bag, with the topics that a live robot has."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.replay.recorded_run import MAP, MASK, SETTINGS, settings_text
from radiation_core.reading import Reading
from radiation_core.transforms import Floats
from radiation_layer import LayerSettings
from radiation_missions.navigation.layer_link import LayerLink
from radiation_missions.robot.records import Command, Mission, Observation
from radiation_missions.simulation.bag_messages import BagWriter, new_bag
from radiation_missions.simulation.scenario import Scenario

_EARLIER = "/radiation/earlier"
_PATH_STRIDE = 4  # cells


@contextlib.contextmanager
def recording(path: Path | None, scenario: Scenario) -> Iterator["Recorder | None"]:
    """Record a run in the folder `path`. With none, record nothing."""
    if path is None:
        yield None
        return
    with new_bag(path) as bag:
        recorder = Recorder(bag, scenario)
        yield recorder
        recorder.finish()


class Recorder:
    """Writes what the robot sensed, thought and did, and the true rate beside its readings."""

    def __init__(self, bag: BagWriter, scenario: Scenario) -> None:
        self._bag, self._scenario = bag, scenario
        self._estimating: tuple[LayerLink, str] | None = None
        bag.grid(MAP, scenario.grid, scenario.given_map)

    def sensed(self, observation: Observation, truth: Sequence[Reading]) -> None:
        bag = self._bag
        bag.time = observation.time
        bag.pose(observation.pose)
        for detector, reading in observation.named_readings():
            bag.reading(detector, reading)
        for reading in truth:
            topic = f"{self._scenario.detectors[0].name}/truth"
            bag.reading(topic, dataclasses.replace(reading, frame="map"))
        if observation.scan:
            bag.scan(observation.scan)

    def decided(self, mission: Mission, command: Command, with_path: bool) -> None:
        self._bag.command(command)
        if with_path and (path := getattr(mission, "path", None)) is not None and len(path):
            points = np.asarray(path, np.float64)[:, :2]
            self._bag.path(np.vstack([points[:-1:_PATH_STRIDE], points[-1]]))

    def watching(
        self, layer: LayerLink, settings: LayerSettings | None, estimator: str | None = None
    ) -> LayerLink:
        """Return a layer whose maps and masks are recorded.

        Args:
            settings: Those by which it makes its estimate from the readings, if it does.
            estimator: The name of the user's that takes the place of the one in the settings.
        """
        if settings:
            topics = [each.name for each in self._scenario.detectors]
            earlier = self._scenario.survey
            self._bag.text(
                SETTINGS, settings_text(settings, [_EARLIER] * bool(earlier) + topics, estimator)
            )
            for each in earlier:
                place = each.x, each.y, each.z
                placed = dataclasses.replace(each.reading, frame="map", position=place)
                self._bag.reading(_EARLIER, placed)
            self._estimating = layer, settings.thresholds().unit
        return _RecordedLayer(layer, self._bag, self._scenario)

    def finish(self) -> None:
        if self._estimating:
            layer, unit = self._estimating
            cells = np.nonzero(~np.isnan(rates := layer.rates()))
            x, y = self._scenario.grid.centre_of(*cells).T
            columns = {"x": x, "y": y, "z": 0 * x, unit: rates[cells]}
            self._bag.columns("/radiation/estimate", columns)


class _RecordedLayer:
    def __init__(self, layer: LayerLink, bag: BagWriter, scenario: Scenario) -> None:
        self._layer, self._bag, self._grid = layer, bag, scenario.grid

    def set_map(self, occupancy: NDArray[np.int8]) -> None:
        self._layer.set_map(occupancy)
        self._bag.grid(MAP, self._grid, occupancy)

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        self._layer.set_route(start, goal)

    def update(self, observation: Observation) -> None:
        self._layer.update(observation)

    def mask(self) -> NDArray[np.int8]:
        self._bag.grid(MASK, self._grid, mask := self._layer.mask())
        return mask

    def rates(self) -> Floats:
        return self._layer.rates()
