"""A site as overlapping squares, each with a model of its own, so that no fit grows with it."""

import abc
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.inference.pooling import Counts
from radiation_layer.inference.running_pool import RunningPool, Views
from radiation_layer.prediction.lattice import Lattice

PITCH = 20.0  # m between the middles of districts
_KEPT = PITCH / 2 + 1  # m from the middle. A detector stays with its district as far as this.
_DRAWN = PITCH / 2 + 9
HEARD = PITCH / 2 + 11
"""A district's model has the readings and the walls this far from its middle, in m."""

_AT_HAND = 3.0  # m from a detector, within which the robot will learn little more in time

Key = tuple[int, int]


@dataclass(frozen=True)
class Prediction:
    """A model's rates at the points of a lattice. NaN where it has none.

    Attributes:
        steering: The rates from which the mask is made.
        find_deviations: Returns the standard deviations, which only some users need.
        doubts: A sentence for each reason not to trust it.
    """

    lattice: Lattice
    rates: Floats
    steering: Floats
    find_deviations: Callable[[], Floats]
    doubts: list[str] = field(default_factory=list)

    @cached_property
    def deviations(self) -> Floats:
        return self.find_deviations()

    def wary_near(self, detectors: Floats) -> "Prediction":
        """Steer by the mean near some places (n, 2), and by the hopeful `steering` further off.

        Far ahead, later readings will tell which rival is right while there is time to turn. Close
        by they will not, and a robot that hoped would drive between two rivals, over the source.
        """
        if self.steering is self.rates or not len(detectors):
            return self
        squares = ((self.lattice.points()[:, None, :2] - detectors) ** 2).sum(axis=2).min(axis=1)
        shares = np.exp(-squares / _AT_HAND**2)
        return replace(self, steering=self.steering + shares * (self.rates - self.steering))


@dataclass(frozen=True)
class Ground:
    """The part of the map that a district hears. There may be no map, and then no `walls`."""

    grid: Grid
    walls: NDArray[np.bool_] | None


class Model(abc.ABC):
    """What predicts the field in one district."""

    @abc.abstractmethod
    def predict(self, data: Counts, views: Views, ground: Ground, lattice: Lattice) -> Prediction:
        """Fit all that the district has heard so far."""


class District:
    """A model, its readings and its latest prediction."""

    def __init__(self, middle: Floats, model: Model) -> None:
        self.middle, self.model = middle, model
        self.pool = RunningPool()
        self.prediction: Prediction | None = None

    def fit(self, grid: Grid, walls: NDArray[np.bool_] | None, detectors: Floats) -> None:
        """Predict on as much of a grid as the district draws, if there is any."""
        left, right, bottom, top = grid.extent
        low = np.maximum(self.middle - _DRAWN, (left, bottom))
        high = np.minimum(self.middle + _DRAWN, (right, top))
        if (high - low < grid.resolution / 2).any():
            return
        rows, columns = window = grid.window(self.middle[0], self.middle[1], HEARD)
        x, y = (grid.centre_of(rows.start, columns.start) - grid.resolution / 2).tolist()
        part = Grid((x, y), grid.resolution, (rows.stop - rows.start, columns.stop - columns.start))
        data, views = self.pool.counts()
        z = float(
            np.average(
                data.places[:, 2], weights=np.minimum(data.exposures, np.median(data.exposures))
            )
        )
        ground = Ground(part, None if walls is None else walls[window])
        found = self.model.predict(data, views, ground, Lattice.over(low, high, z))
        self.prediction = found.wary_near(detectors)


class Districts:
    """Hands each reading to the districts that hear it, and knows in which each detector is.

    Args:
        middle: That of the first district, in m.
    """

    def __init__(self, middle: Floats, make_model: Callable[[], Model]) -> None:
        self._middle, self._make_model = middle, make_model
        self._districts: dict[Key, District] = {}
        self._homes: dict[str, Key] = {}
        self._places: dict[str, Floats] = {}

    @property
    def detectors(self) -> Floats:
        """The places (n, 2) at which they were last."""
        return np.reshape(list(self._places.values()), (-1, 2))

    @property
    def occupied(self) -> list[District]:
        """The districts in which the detectors were last."""
        return list(filter(None, map(self._districts.get, dict.fromkeys(self._homes.values()))))

    def add(self, rows: Floats, detectors: list[str], grid: Grid) -> list[District]:
        """Pool some `rows_of` counts. Return the districts that they were in, the latest last."""
        places = (rows[:, :2] - self._middle) / PITCH
        visited: dict[Key, bool] = {}
        self._places |= dict(zip(detectors, rows[:, :2], strict=True))
        # No district is needed further out than one that draws up to the grid's edge.
        low, high = (np.reshape(grid.extent, (2, 2)).T - self._middle) / PITCH
        first, last = np.floor(low + _DRAWN / PITCH), np.ceil(high - _DRAWN / PITCH)
        inner = places.clip(np.minimum(first, last), np.maximum(first, last))
        inner = np.where(np.abs(inner - places) < _DRAWN / PITCH, inner, places)
        for (x, y), detector in zip(inner.tolist(), detectors, strict=True):
            home = self._homes.get(detector)
            if home is None or max(abs(x - home[0]), abs(y - home[1])) > _KEPT / PITCH:
                home = self._homes[detector] = round(x), round(y)
            visited.pop(home, None)
            visited[home] = True
        nearest = {(round(x), round(y)) for x, y in places.tolist()}
        steps = itertools.product(nearest, (-1, 0, 1), (-1, 0, 1))
        for key in {(x + dx, y + dy) for (x, y), dx, dy in steps}:
            if (is_heard := (np.abs(places - key) <= HEARD / PITCH).all(axis=1)).any():
                if key not in self._districts:
                    middle = self._middle + np.multiply(key, PITCH)
                    self._districts[key] = District(middle, self._make_model())
                self._districts[key].pool.add(rows[is_heard])
        return [self._districts[key] for key in visited if key in self._districts]
