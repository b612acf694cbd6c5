"""The logs of Safecast's bGeigie counters: a sentence like NMEA's every five seconds."""

import functools
import operator
import re
from pathlib import Path

import numpy as np

from radiation_core.errors import Place, unknown
from radiation_core.files import read_text
from radiation_core.tables import MAX_BYTES
from radiation_layer.logs.log import Log, count_variances
from radiation_layer.logs.losses import Losses
from radiation_layer.logs.projection import project
from radiation_layer.logs.rate_units import RateUnit, settle_unit

START = re.compile(r"\$(B[A-Z]{4}|CZR\w\w),")
"""How a sentence starts. CzechRad counters write the same ones."""

_SENTENCE = re.compile(
    r"\$(?P<checked>\w+,[^,]*,[^,]*,(?P<cpm>\d{1,9}),(?P<counts_5s>\d{1,9}),\d+,(?P<counted>[AV]),"
    r"(?P<place>[^,]*,[^,]*,[^,]*,[^,]*,[^,]*),(?P<fixed>[AV]),[^*]*)\*(?P<sum>[0-9A-Fa-f]{1,2})"
)
_PLACE = re.compile(
    r"(\d{0,2})([0-5]\d\.\d+),([NS]),(\d{0,3})([0-5]\d\.\d+),([EW]),(-?\d+(?:\.\d*)?)"
)
_SECONDS = {"cpm": 60.0, "counts_5s": 5.0}
_SLIDING = (
    "each value is the count of the whole last minute, so on the move a hot spot is flattened and "
    "shows late. --column counts_5s is sharper, and noisier."
)


def read_safecast(path: Path, column: str | None, unit: str | None) -> Log:
    """Read the rows whose checksum holds, and whose count and fix are both marked valid."""
    file, column = str(path), (column or "cpm").lower()
    if column not in _SECONDS:
        raise unknown(Place(file), "column", column, _SECONDS)
    size = settle_unit(column, [RateUnit("cps", 1 / _SECONDS[column])], unit, Place(file)).size
    rows, lines, losses = [], [], Losses(file)
    for number, line in enumerate(map(str.strip, read_text(path, MAX_BYTES).split("\n")), 1):
        if not line or line.startswith(("#", "$BNXSTS")):  # a remark, or the counter's status
            continue
        match = _SENTENCE.fullmatch(line)
        if not match or _checksum(match["checked"]) != int(match["sum"], 16):
            losses.add("a broken line or a wrong checksum", f"line {number}")
        elif match["counted"] + match["fixed"] != "AA":
            losses.add("the count or the fix is marked void", f"line {number}")
        elif not (place := _place(match["place"])):
            losses.add("no position", f"line {number}")
        else:
            rows.append([*place, int(match[column]) * size])
            lines.append(number)
    warnings = losses.warnings(len(rows))
    numbers = np.array(rows)
    points, values = numbers[:, :3], numbers[:, 3]
    points[:, :2], frame = project(points[:, :2], lambda index: Place(file, lines[index]))
    # Sliding sums share their counts, so their variances would not add.
    sliding = column == "cpm"
    variances = count_variances(values, np.nan if sliding else _SECONDS[column])
    saturated = np.zeros(len(values), dtype=np.bool_)
    return Log(points, values, "cps", variances, saturated, frame, warnings + [_SLIDING] * sliding)


def _checksum(text: str) -> int:
    return functools.reduce(operator.xor, text.encode())


def _place(text: str) -> tuple[float, float, float] | None:
    """Return degrees north and east, and the altitude, from `4141.88,N,07355.36,W,29.1`."""
    if not (match := _PLACE.fullmatch(text)):
        return None
    north, east = (
        (int(match[i] or 0) + float(match[i + 1]) / 60) * (1 if match[i + 2] in "NE" else -1)
        for i in (1, 4)
    )
    return (north, east, float(match[7])) if north or east else None
