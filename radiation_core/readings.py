"""Readings with their places on the map: one alone, and many as a table of columns."""

import copy
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.reading import UNITS, Flag, Reading, Vector
from radiation_core.transforms import apply

_FARTHEST = 1e9  # m

Cell = TypeVar("Cell", bound=np.generic)
AnyReadings = TypeVar("AnyReadings", bound="Readings")


@dataclass(frozen=True, slots=True)
class Measurement:
    """A reading, and where in the map's frame the detector was half-way through it, in m.

    Attributes:
        yaw: The heading of the reading's frame on the map, in rad.
        axis: Where the detector looked, in the map's frame.
        detector: A name that tells its readings from those of other detectors.
        robot: The frame whose odometry placed it, if any did.
        odometry: That frame's x and y in the odometry's frame, and the x, y and yaw of the
            odometry's frame on the map. With them the reading can follow a corrected path.
    """

    x: float
    y: float
    z: float
    reading: Reading
    yaw: float = 0.0
    axis: Vector = (1.0, 0.0, 0.0)
    detector: str = ""
    robot: str = ""
    odometry: tuple[float, ...] = (0.0,) * 5

    @classmethod
    def placed(
        cls, reading: Reading, pose: NDArray[np.float64], detector: str = ""
    ) -> "Measurement":
        """Place a reading, given the 4x4 pose of its frame in the map."""
        x, y, z = apply(pose, reading.position).tolist()
        ax, ay, az = (pose[:3, :3] @ reading.axis).tolist()
        return cls(x, y, z, reading, math.atan2(pose[1, 0], pose[0, 0]), (ax, ay, az), detector)

    def distance_to(self, other: "Measurement") -> float:
        """Return the distance between the two places, in m."""
        return math.hypot(self.x - other.x, self.y - other.y, self.z - other.z)

    @property
    def variance(self) -> float:
        """The Poisson variance of the value, or NaN if the reading does not tell its counts.

        An empty window is given the variance of one count: it does not prove a rate of zero.
        """
        reading = self.reading
        if reading.counts > 0:
            return reading.value * reading.value / reading.counts
        if reading.unit == "cps" and reading.duration > 0:
            return max(reading.dose, 1.0) / reading.duration / reading.duration
        return math.nan


class _Quantity(Generic[Cell]):
    """What is in a column of `Readings`, and what its rows hold if it is not given."""

    def __init__(self, dtype: type[Cell], default: Any) -> None:
        self.default = np.array(default, dtype)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, table: "Readings", owner: type) -> NDArray[Cell]:
        return table._columns[self._name][: table._size]


class Readings(Sequence[Measurement]):
    """A table of placed readings in one unit and one frame. Its rows are `Measurement`s.

    The columns are given by name, and hold what `Measurement` and `Reading` describe. One that is
    left out takes no memory. A log with no heights has NaN for z.
    """

    times = _Quantity(np.float64, 0)
    durations = _Quantity(np.float64, 0)
    points = _Quantity(np.float64, (0, 0, 0))
    yaws = _Quantity(np.float64, 0)
    axes = _Quantity(np.float64, (1, 0, 0))
    values = _Quantity(np.float64, 0)
    counts = _Quantity(np.float64, 0)
    flags = _Quantity(np.int64, 0)
    detectors = _Quantity(np.object_, "")
    robots = _Quantity(np.object_, "")
    odometries = _Quantity(np.float64, (0,) * 5)

    def __init__(self, unit: str = "cps", frame: str = "", **columns: ArrayLike) -> None:
        self.unit, self.frame = unit, frame
        self._size = np.size(columns.get("values", ()))
        self._columns = self._whole(
            {name: each.default for name, each in _COLUMNS.items()} | columns
        )

    @classmethod
    def of(cls: type[AnyReadings], rows: Iterable[Measurement], frame: str = "") -> AnyReadings:
        table = cls(frame=frame)
        for row in rows:
            table.append(row)
        return table

    @property
    def saturated(self) -> NDArray[np.bool_]:
        return (self.flags & int(Flag.SATURATED)) > 0

    @property
    def variances(self) -> NDArray[np.float64]:
        """The `variance` of each row."""
        values, counts = self.values, self.counts
        seconds = np.where((self.durations > 0) & (self.unit == "cps"), self.durations, np.nan)
        timed = np.maximum(values * seconds, 1.0) / seconds**2
        return np.divide(values * values, counts, out=timed, where=counts > 0)

    def append(self, row: Measurement) -> None:
        """Add a row, whose unit becomes the table's. On average it takes a constant time."""
        size, r = self._size, row.reading
        if size == len(self._columns["values"]):
            self._columns = {
                name: np.resize(column, (2 * size + 16, *column.shape[1:]))
                for name, column in self._columns.items()
            }
        cells = r.time, r.duration, (row.x, row.y, row.z), row.yaw, row.axis, r.value, r.counts
        more = r.flags, row.detector, row.robot, row.odometry
        for column, cell in zip(self._columns.values(), (*cells, *more), strict=True):
            column[size] = cell
        self.unit, self._size = r.unit, size + 1

    def replace(self: AnyReadings, **columns: ArrayLike) -> AnyReadings:
        """Return a table like this, with other values in some columns."""
        table = copy.copy(self)
        table._columns = self._whole({name: getattr(self, name) for name in _COLUMNS} | columns)
        return table

    def update(self, **columns: ArrayLike) -> None:
        """Put other values in some columns of this table."""
        self._columns = self.replace(**columns)._columns

    def select(self: AnyReadings, rows: slice | NDArray[Any]) -> AnyReadings:
        """Return a table like this, with only some of the rows."""
        table, columns = copy.copy(self), {name: getattr(self, name) for name in _COLUMNS}
        table._size = len(self.values[rows])
        table._columns = {
            name: column[rows] if column.strides[0] else column[: table._size]
            for name, column in columns.items()
        }
        return table

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, rows: Any) -> Any:
        return (
            self.select(rows) if isinstance(rows, slice) else next(iter(self.select(np.r_[rows])))
        )

    def __iter__(self) -> Iterator[Measurement]:
        columns = (getattr(self, name).tolist() for name in _COLUMNS)
        unit, frame, flag = self.unit, self.frame, functools.cache(Flag)
        for time, seconds, (x, y, z), yaw, (ax, ay, az), value, counts, bits, *rest in zip(
            *columns, strict=True
        ):
            place, axis = (x, y, z), (ax, ay, az)
            reading = Reading(time, seconds, value, unit, counts, frame, place, axis, flag(bits))
            yield Measurement(x, y, z, reading, yaw, axis, rest[0], rest[1], tuple(rest[2]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def _whole(self, columns: dict[str, Any]) -> dict[str, NDArray[Any]]:
        defaults = {name: _COLUMNS[name].default for name in columns}
        return {
            name: np.broadcast_to(np.asarray(columns[name], one.dtype), (self._size, *one.shape))
            for name, one in defaults.items()
        }


_COLUMNS = {name: each for name, each in vars(Readings).items() if isinstance(each, _Quantity)}


def fault_of(reading: Reading, unit: str) -> str | None:
    """Return why a reading cannot join a survey in `unit`, or None if it can."""
    if reading.unit not in UNITS:
        return f"its unit is {reading.unit!r}, and not one of {', '.join(UNITS)}"
    if reading.unit != unit:
        given, wanted = UNITS[reading.unit][0], UNITS[unit][0]
        return f"it is in {given}, and the thresholds are in {wanted}. Give them in {given}."
    for name in ("value", "duration", "counts"):
        if not 0 <= (number := getattr(reading, name)) < math.inf:
            return f"its {name} is {number}"
    if not all(map(math.isfinite, (reading.time, *reading.position, *reading.axis))):
        return "its time, axis or position is not finite"
    if max(map(abs, reading.position)) > _FARTHEST:
        return f"its position is over {_FARTHEST:g} m away"
    return None
