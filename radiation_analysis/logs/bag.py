"""A survey in a ROS 1 or ROS 2 bag. It needs no ROS."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radiation_analysis.logs.bag_poses import ODOMETRY, TRANSFORMS, BagPoses
from radiation_analysis.logs.log import Log, Spectra, edges_around
from radiation_analysis.logs.messages import (
    CLOUD,
    choose_field,
    cloud_columns,
    decode,
    fields_of,
    seconds,
)
from radiation_analysis.logs.rate_units import given_unit
from radiation_analysis.logs.skipped_rows import SkippedRows
from radiation_analysis.logs.track import Track
from radiation_core.cli import progress
from radiation_core.errors import InputError, Place, unknown
from radiation_core.imports import needs_extra
from radiation_core.pose_history import MissingPoseError
from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.readings import Measurement
from radiation_layer.survey import dose_rate

_LONGEST_LAG = 0.5  # s


@dataclass(frozen=True)
class BagOptions:
    """What to take from a bag. Each may be left out where the bag leaves no choice."""

    topic: str | None = None
    frame: str | None = None
    detector_frame: str | None = None
    odometry: str | None = None


def read_bag(path: Path, column: str | None, unit: str | None, options: BagOptions) -> Track:
    """Read one topic's readings, each placed where its detector was half-way through it."""
    readings, poses, unstamped = [], BagPoses(str(path)), False
    with _opened(path) as bag:
        topic = _reading_topic(bag, options.topic, Place(str(path)))
        place = Place(f"{path}: {topic}")
        odometry = [c.topic for c in bag.connections if c.msgtype == ODOMETRY]
        if options.odometry:
            odometry = [_find(options.odometry, odometry, Place(str(path)))]
        used = [
            c for c in bag.connections if c.topic in (topic, *odometry) or c.msgtype in TRANSFORMS
        ]
        field, overruled = None, set()
        for name, recorded, message in _messages(bag, used, path):
            if name != topic:
                poses.add(name, recorded, message)
                continue
            field = field or choose_field(message, column, place)
            readings.append(decode(message, recorded, field, unit, place))
            if unit is not None and field == dose_rate.FIELD and dose_rate.is_dose_rate(message):
                overruled.add(dose_rate.overruled(message, *given_unit(unit), f"--unit {unit}"))
            unstamped |= not (hasattr(message, "header") and seconds(message.header.stamp))
    if options.detector_frame:
        readings = [replace(r, frame=options.detector_frame.lstrip("/")) for r in readings]
    track = _placed(readings, poses, options.frame and options.frame.lstrip("/"), place)
    track.log.warnings.extend(sorted(overruled - {""}))
    if unstamped and poses.lag > _LONGEST_LAG:
        cause = (
            f"readings have no stamp, and the bag's clock is {poses.lag:.3g} s from that of the "
            "poses, so they may be placed wrongly"
        )
        track.log.warnings.append(cause)
    return track


def read_bag_spectra(path: Path, options: BagOptions) -> Spectra | None:
    """Return the spectra that a detector published beside its readings, if the bag has them."""
    times, rows, energies = [], list[np.ndarray](), np.empty(0)
    with _opened(path) as bag:
        topic = f"{_reading_topic(bag, options.topic, Place(str(path)))}/spectrum"
        own = [c for c in bag.connections if c.topic == topic and c.msgtype == CLOUD]
        for _, _, message in _messages(bag, own, path) if own else ():
            place = Place(f"{path}: {topic}")
            now, counts = cloud_columns(message, ("energy_kev", "counts"), place)
            if len(now) < 2 or (rows and not np.array_equal(now, energies)):
                raise InputError(place, "its spectra do not all have the same channels")
            energies = now
            times.append(seconds(message.header.stamp))
            rows.append(counts.astype(np.float32))
    return Spectra(np.array(times), edges_around(energies), np.array(rows)) if rows else None


def read_topics(path: Path, types: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """Yield the topic and message of each on these topics, where they have these types."""
    with _opened(path) as bag:
        if own := [c for c in bag.connections if types.get(c.topic) == c.msgtype]:
            yield from ((topic, message) for topic, _, message in _messages(bag, own, path))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needs_extra("bags", "reading a bag"):
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    with _bag_errors(path):
        # Bags from before ROS 2 Iron do not define their types, and get the standard ones.
        bag = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        bag.open()
    try:
        yield bag
    finally:
        bag.close()


@contextmanager
def _bag_errors(path: Path) -> Iterator[None]:
    """A damaged bag fails in SQLite, a decompressor or a parser, each with errors of its own."""
    try:
        yield
    except Exception as error:
        raise InputError(Place(str(path)), f"cannot read the bag: {error}") from None


def _messages(bag: Any, connections: list[Any], path: Path) -> Iterator[tuple[str, float, Any]]:
    for connection in connections:
        if connection.msgtype not in bag.typestore.types:
            cause = (
                f"the bag does not define {connection.msgtype}. "
                "Convert it to MCAP with `ros2 bag convert`, where that type is installed."
            )
            raise InputError(Place(f"{path}: {connection.topic}"), cause)
    with _bag_errors(path), progress("bag", sum(c.msgcount for c in connections), "msg") as bar:
        for connection, time, data in bag.messages(connections=connections):
            bar.update()
            yield connection.topic, time * 1e-9, bag.deserialize(data, connection.msgtype)


def _find(wanted: str, topics: list[str], place: Place) -> str:
    for topic in topics:
        if topic.lstrip("/") == wanted.lstrip("/"):
            return topic
    raise unknown(place, "topic", wanted, topics)


def _reading_topic(bag: Any, wanted: str | None, place: Place) -> str:
    types = {c.topic: c.msgtype for c in bag.connections if c.msgcount}
    if wanted is not None:
        return _find(wanted, list(types), place)
    found = set()
    for connection in bag.connections:
        topic = connection.topic
        if types.get(topic) == dose_rate.TYPE:
            found.add(topic)
        elif types.get(topic) == CLOUD and not topic.endswith(("/truth", "/estimate")):
            for _, _, message in _messages(bag, [connection], Path(place.file)):
                if UNITS.keys() & fields_of(message).keys():
                    found.add(topic)
                break
    if len(found) != 1:
        others = (topic for topic, kind in types.items() if kind not in (*TRANSFORMS, ODOMETRY))
        listed = ", ".join(f"{topic} ({types[topic]})" for topic in sorted(found or others))
        raise InputError(place, f"choose the readings with --topic: {listed or 'there are none'}")
    return found.pop()


def _placed(readings: list[Reading], poses: BagPoses, wanted: str | None, place: Place) -> Track:
    frames = sorted({reading.frame for reading in readings})
    if frames in ([], [""]):
        cause = f"its messages name no frame. Give --detector-frame: {', '.join(poses.frames())}"
        raise InputError(place, cause if frames else "it has no messages")
    frame = poses.common_frame(frames, wanted)
    placed, losses = [], SkippedRows(place.file)
    for reading in readings:
        amounts = reading.value, reading.duration, reading.counts
        if not all(0 <= n < math.inf for n in amounts) or not np.isfinite(reading.position).all():
            losses.add("a number is negative or not finite", f"at {reading.time:.3f} s")
            continue
        try:
            pose = poses.history.pose(reading.frame, frame, reading.middle)
        except MissingPoseError as error:
            losses.add("no pose", str(error))
        else:
            placed.append(Measurement.placed(reading, pose, reading.frame))
    losses.refuse_if_none(len(placed))
    if len({m.reading.unit for m in placed}) > 1:
        raise InputError(place, "it holds rates of more than one kind, such as cps and µSv/h")
    log = Log.of(placed, frame)
    for flag in Flag:
        if count := np.count_nonzero(log.flags & flag):
            log.warnings.append(
                f"{count:,} readings are flagged {str(flag.name).lower()}, and were used"
            )
    if len(log) > 1 and np.ptp(log.points[:, :2], axis=0).max() < 1e-6:
        log.warnings.append(
            f"the detector never moves in {frame!r}: is a transform missing from the bag?"
        )
    return Track(log, False, losses, lambda i: f"at {log.times[i]:.3f} s")
