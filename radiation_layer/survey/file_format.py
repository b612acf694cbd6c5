"""The stored survey: a line that names the format, then a CSV table with a row for a reading."""

import csv
import io
import math
import re
from collections.abc import Callable
from pathlib import Path

from radiation_core.errors import InputError, Place
from radiation_core.files import write_atomic
from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.readings import Measurement, Readings, fault_of

VERSION = 2
_ODOMETRY = ",robot,odom_x,odom_y,shift_x,shift_y,shift_yaw"  # the columns that version 1 lacks
_MARK = "# radiation_layer survey"
_TITLE = re.compile(rf"{_MARK} version (\d+) in frame (.+?)[,;\t]*")  # Spreadsheets pad it.


def _columns(unit: str, version: int = VERSION) -> str:
    return f"t,duration,x,y,z,yaw,ax,ay,az,{unit},counts,flags,detector" + _ODOMETRY * (version > 1)


def heading(frame: str, unit: str) -> str:
    """Return the two lines with which a survey file begins."""
    return f"{_MARK} version {VERSION} in frame {frame}\n{_columns(unit)}\n"


def rows(survey: Readings, first: int = 0) -> str:
    """Return a line for each reading from that one on. Numbers read back exactly."""
    s, text = survey, io.StringIO()
    columns = s.times, s.durations, *s.points.T, s.yaws, *s.axes.T, s.values, s.counts, s.flags
    names = (
        [" ".join(name.splitlines()) for name in each[first:]] for each in (s.detectors, s.robots)
    )
    numbers = [column[first:].tolist() for column in columns]
    lines = zip(*numbers, *names, *s.odometries[first:].T.tolist(), strict=True)
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def write_survey(path: Path, survey: Readings) -> None:
    """Write a survey, whole or not at all. It may replace another survey, but no other file."""
    try:
        with open(path, "rb") as file:
            start = file.read(len(_MARK))
    except OSError:
        start = b""  # If it cannot be written either, that is reported below.
    if start not in (b"", _MARK.encode()):
        raise InputError(Place(str(path)), "this file is not a survey. Choose another name.")
    write_atomic(path, heading(survey.frame, survey.unit) + rows(survey))


def read_survey(
    path: Path, frame: str, unit: str, warn: Callable[[str], None]
) -> list[Measurement]:
    """Read a survey that must be in `frame` and `unit`. A last line cut short is warned of."""
    try:
        *lines, rest = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(Place(str(path)), f"cannot read the file: {error.strerror}") from None
    version = _version(lines[:2], frame, unit, str(path))
    survey = [
        _measurement(line, frame, unit, version, Place(str(path), number))
        for number, line in enumerate(lines[2:], start=3)
        if line.strip(", \t")
    ]
    if rest:
        warn(f"{path}:{len(lines) + 1}: the last line is cut short, and was left out")
    return survey


def _version(lines: list[str], frame: str, unit: str, file: str) -> int:
    """Return the version that the first two lines give, if they fit the frame and the unit."""
    title = _TITLE.fullmatch(lines[0]) if len(lines) == 2 else None
    if title is None:
        raise InputError(Place(file, 1), "this is not a survey that radiation_layer saved")
    if not 1 <= (version := int(title[1])) <= VERSION:
        raise InputError(Place(file, 1), f"it has version {version}, and the newest is {VERSION}")
    if title[2] != frame:
        raise InputError(Place(file, 1), f"it is in {title[2]!r}, and the layer is in {frame!r}")
    if lines[1] != (wanted := _columns(unit, version)):
        if lines[1] in (_columns(other, version) for other in UNITS):
            cause = f"for thresholds in {UNITS[unit][0]}, the columns must be {wanted}"
        else:
            cause = f"the header was changed. With commas and no quotes, it is {wanted}"
        raise InputError(Place(file, 2), cause)
    return version


def _measurement(line: str, frame: str, unit: str, version: int, place: Place) -> Measurement:
    try:
        cells = next(csv.reader([line])) + ["", *"00000"] * (version == 1)
        *numbers, bits, detector, robot = cells[:-5]
        time, duration, x, y, z, yaw, ax, ay, az, value, counts = map(float, numbers)
        flags, odometry = Flag(int(bits)), tuple(map(float, cells[-5:]))
    except (ValueError, csv.Error):
        more = ", the robot's frame and 5 more numbers" * (version > 1)
        raise InputError(place, f"a row needs 12 numbers and the detector's name{more}") from None
    reading = Reading(time, duration, value, unit, counts, frame, (x, y, z), (ax, ay, az), flags)
    if not all(map(math.isfinite, (yaw, *odometry))):
        raise InputError(place, "its yaw or its odometry is not finite")
    if fault := fault_of(reading, unit):
        raise InputError(place, fault)
    return Measurement(x, y, z, reading, yaw, reading.axis, detector, robot, odometry)
