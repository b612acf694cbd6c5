"""Readings and poses in, an estimate and a cost mask out. The node is a shell over this."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import UNKNOWN, Grid
from radiation_core.pose_history import PoseHistory
from radiation_core.reading import UNITS, Flag, Reading
from radiation_layer.cost import HIGHEST
from radiation_layer.interpolation import Interpolation
from radiation_layer.placement import Placement
from radiation_layer.settings import LayerSettings
from radiation_layer.survey import Measurement

_MARGIN = 5.0  # m. With no map, the grid reaches this far beyond the readings, to grow seldom.
_MOST_CELLS = 4000**2  # With no map, the grid grows no larger.


class Layer:
    """The radiation layer of West et al. (2022), Front. Robot. AI 9:862067.

    Args:
        settings: How readings become costs.
        warn: Called with a sentence for each reading that is lost or in doubt.

    Attributes:
        survey: Every reading that was placed. The grids are redrawn from it when the map changes.
        estimate: The rates on the map's grid. With no map, the grid grows around the readings,
            and until the first of either this is None.
        problems: How many readings were `refused`, `unplaced`, `off the map` or `flagged`.
    """

    def __init__(self, settings: LayerSettings, warn: Callable[[str], None]) -> None:
        self.settings = settings
        self.thresholds = settings.thresholds()
        self.survey: list[Measurement] = []
        self.estimate: Interpolation | None = None
        self.problems: Counter[str] = Counter()
        self._warn = warn
        self._unknown: NDArray[np.bool_] | None = None
        self._poses = PoseHistory()
        self._placement = Placement(
            self._poses, settings.frame, lambda cause: self.count_problem("unplaced", cause)
        )

    @property
    def waiting(self) -> int:
        """The number of readings whose pose has not arrived."""
        return self._placement.waiting

    def set_map(self, grid: Grid, occupancy: NDArray[np.int8]) -> None:
        """Take the map's grid for our own, and note which of its cells are unknown."""
        self._unknown = occupancy < 0
        if self.estimate is None or self.estimate.grid != grid:
            self._redraw(grid)

    def add_pose(
        self, parent: str, child: str, time: float | None, pose: NDArray[np.float64]
    ) -> None:
        """Record a pose, as `PoseHistory.add` does, and place the readings that waited for it."""
        self._poses.add(parent, child, time, pose)
        self._take_placed()

    def add_reading(self, reading: Reading) -> None:
        """Take in a reading, now or as soon as the pose at the middle of its window is known."""
        if fault := _fault(reading, self.thresholds.unit):
            self.count_problem("refused", fault)
            return
        self._placement.add(reading)
        self._take_placed()

    def count_problem(self, kind: str, cause: str) -> None:
        """Count a reading under `problems`, and warn of it."""
        self.problems[kind] += 1
        self._warn(f"reading {kind}: {cause}")

    def mask(self) -> NDArray[np.int8]:
        """Return the costs on the estimate's grid: 1 to 99, or -1 for none."""
        if self.estimate is None:
            return np.empty((0, 0), dtype=np.int8)
        mask = self.thresholds.mask(self.estimate.rates())
        mask[self.estimate.saturated] = HIGHEST
        if self.settings.keep_unknown and self._unknown is not None:
            mask[self._unknown] = UNKNOWN
        return mask

    def _take_placed(self) -> None:
        for measurement in self._placement.ready():
            if self._unknown is None:
                self._grow_around(measurement)
            self.survey.append(measurement)
            if self.estimate is None or not self.estimate.add(measurement):
                place = f"({measurement.x:.2f}, {measurement.y:.2f})"
                self.count_problem("off the map", f"no cell is within the radius of {place}")
            if flags := measurement.reading.flags:
                names = [str(flag.name).lower() for flag in Flag if flag & flags]
                self.count_problem("flagged", ", ".join(names) or f"flags {int(flags)}")

    def _grow_around(self, measurement: Measurement) -> None:
        point = np.array([measurement.x, measurement.y])
        radius, resolution = self.settings.radius, self.settings.resolution
        low = np.floor((point - radius - _MARGIN) / resolution) * resolution
        high = point + radius + _MARGIN
        if self.estimate is not None:
            if self.estimate.grid.contains([point - radius, point + radius]).all():
                return
            left, right, bottom, top = self.estimate.grid.extent
            low, high = np.minimum(low, [left, bottom]), np.maximum(high, [right, top])
        grid = Grid.covering(low, high, resolution)
        if math.prod(grid.shape) <= _MOST_CELLS:
            self._redraw(grid)

    def _redraw(self, grid: Grid) -> None:
        self.estimate = Interpolation(grid, self.settings.radius, self.settings.scale)
        for measurement in self.survey:
            self.estimate.add(measurement)


def _fault(reading: Reading, unit: str) -> str | None:
    if reading.unit != unit:
        given, wanted = UNITS[reading.unit][0], UNITS[unit][0]
        return f"it is in {given}, and the thresholds are in {wanted}. Give them in {given}."
    for name in ("value", "duration", "counts"):
        if not 0 <= (number := getattr(reading, name)) < math.inf:
            return f"its {name} is {number}"
    if not all(map(math.isfinite, (reading.time, *reading.position))):
        return "its time or position is not finite"
    return None
