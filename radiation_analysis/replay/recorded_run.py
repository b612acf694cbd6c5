"""What a bag tells of the layer that ran beside its readings."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.bag import read_topics
from radiation_analysis.logs.messages import seconds
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid, grid_from_message
from radiation_layer import LayerSettings

VERSION = 1
MAP, MASK, SETTINGS = "/map", "/radiation/mask", "/radiation/settings"
_TYPES = {SETTINGS: "std_msgs/msg/String"} | dict.fromkeys(
    [MAP, MASK], "nav_msgs/msg/OccupancyGrid"
)


class TimedMap(NamedTuple):
    time: float
    frame: str
    grid: Grid
    occupancy: NDArray[np.int8]


@dataclasses.dataclass
class RecordedRun:
    """A bag of a trial has all of this. One of a real robot has at most its last map.

    Attributes:
        topics: Those of the readings that the layer took.
        estimator: The `module:Class` of the user's that it ran, if any.
        fits: The times at which it was asked for a mask.
    """

    settings: LayerSettings | None = None
    topics: Sequence[str] = ()
    estimator: str | None = None
    maps: list[TimedMap] = dataclasses.field(default_factory=list)
    fits: list[float] = dataclasses.field(default_factory=list)


def settings_text(settings: LayerSettings, topics: Sequence[str], estimator: str | None) -> str:
    """Return the message of the topic `SETTINGS`."""
    told = {"topics": topics, "estimator": estimator, "layer": dataclasses.asdict(settings)}
    return json.dumps({"version": VERSION, **told})


def read_run(bag: Path) -> RecordedRun:
    run = RecordedRun()
    for topic, message in read_topics(bag, _TYPES):
        try:
            _take(run, topic, message)
        except InputError as error:
            raise InputError(Place(f"{bag}: {topic}"), str(error)) from None
    return run


def _take(run: RecordedRun, topic: str, message: Any) -> None:
    if topic == SETTINGS:
        try:
            told = json.loads(message.data)
            if told["version"] != VERSION:
                cause = f"it has version {told['version']}, and only {VERSION} is known"
                raise InputError(None, cause)
            run.topics, run.estimator = list(map(str, told["topics"])), told["estimator"]
            run.settings = LayerSettings.parse(told["layer"])
        except (ValueError, KeyError, TypeError):
            raise InputError(None, "these are not the settings that gzrad recorded") from None
    elif topic == MAP:
        time, frame = seconds(message.header.stamp), message.header.frame_id.lstrip("/")
        if run.settings is None:  # SLAM's maps have many grids, and the last is the best.
            run.maps, time = [], -np.inf
        run.maps.append(TimedMap(time, frame, *grid_from_message(message)))
    elif run.settings:
        run.fits.append(seconds(message.header.stamp))
