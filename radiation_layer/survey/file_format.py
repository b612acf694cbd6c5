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

VERSION = 1
_MARK = "# radiation_layer survey"
_TITLE = re.compile(rf"{_MARK} version (\d+) in frame (.+?)[,;\t]*")  # Spreadsheets pad it.


def _columns(unit: str) -> str:
    return f"t,duration,x,y,z,yaw,ax,ay,az,{unit},counts,flags,detector"


def heading(frame: str, unit: str) -> str:
    """Return the two lines with which a survey file begins."""
    return f"{_MARK} version {VERSION} in frame {frame}\n{_columns(unit)}\n"


def rows(survey: Readings, first: int = 0) -> str:
    """Return a line for each reading from that one on. Numbers read back exactly."""
    s, text = survey, io.StringIO()
    columns = s.times, s.durations, *s.points.T, s.yaws, *s.axes.T, s.values, s.counts, s.flags
    names = (" ".join(name.splitlines()) for name in s.detectors[first:])
    lines = zip(*(column[first:].tolist() for column in columns), names, strict=True)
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
    _check_heading(lines[:2], frame, unit, str(path))
    survey = [
        _measurement(line, frame, unit, Place(str(path), number))
        for number, line in enumerate(lines[2:], start=3)
        if line.strip(", \t")
    ]
    if rest:
        warn(f"{path}:{len(lines) + 1}: the last line is cut short, and was left out")
    return survey


def _check_heading(lines: list[str], frame: str, unit: str, file: str) -> None:
    title = _TITLE.fullmatch(lines[0]) if len(lines) == 2 else None
    if title is None:
        raise InputError(Place(file, 1), "this is not a survey that radiation_layer saved")
    if int(title[1]) != VERSION:
        raise InputError(Place(file, 1), f"it has version {title[1]}, and only {VERSION} is known")
    if title[2] != frame:
        raise InputError(Place(file, 1), f"it is in {title[2]!r}, and the layer is in {frame!r}")
    if lines[1] != _columns(unit):
        if lines[1] in map(_columns, UNITS):
            cause = f"for thresholds in {UNITS[unit][0]}, the columns must be {_columns(unit)}"
        else:
            cause = f"the header was changed. With commas and no quotes, it is {_columns(unit)}"
        raise InputError(Place(file, 2), cause)


def _measurement(line: str, frame: str, unit: str, place: Place) -> Measurement:
    try:
        *numbers, bits, detector = next(csv.reader([line]))
        time, duration, x, y, z, yaw, ax, ay, az, value, counts = map(float, numbers)
        flags = Flag(int(bits))
    except (ValueError, csv.Error):
        raise InputError(place, "a row needs 12 numbers and the detector's name") from None
    reading = Reading(time, duration, value, unit, counts, frame, (x, y, z), (ax, ay, az), flags)
    if fault := fault_of(reading, unit) if math.isfinite(yaw) else "its yaw is not finite":
        raise InputError(place, fault)
    return Measurement(x, y, z, reading, yaw, reading.axis, detector)
