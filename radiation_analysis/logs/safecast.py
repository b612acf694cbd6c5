"""The logs of Safecast's bGeigie counters: a sentence like NMEA's every five seconds."""

import functools
import operator
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radiation_analysis.logs.log import Log
from radiation_analysis.logs.rate_units import RateUnit, settle_unit
from radiation_analysis.logs.skipped_rows import SkippedRows
from radiation_analysis.logs.track import ColumnChoices, Track
from radiation_core.errors import Place, unknown
from radiation_core.files import read_text
from radiation_core.tables import MAX_BYTES

START = re.compile(r"\$([A-Z]{2,3}RDD|B[A-Z]{4}|PNTDD|CZR\w\w),")
"""How a sentence starts: `$BGRDD`, `$BMRDD`, `$BNRDD`, `$BNXRDD`, Pointcast's and CzechRad's."""

_SENTENCE = re.compile(
    r"\$(?P<checked>\w+,[^,]*,[^,]*,(?P<cpm>\d{1,9}),(?P<counts_5s>\d{1,9}),\d+,(?P<counted>[AV]),"
    r"(?P<place>[^,]*,[^,]*,[^,]*,[^,]*,[^,]*),(?P<fixed>[AV])(,[^*]*)?)\*(?P<sum>[0-9A-Fa-f]{1,2})"
)
# Early firmware wrote a minus as well as S or W. As in Safecast's importer, only the letter counts.
_PLACE = re.compile(r"-?(\d+\.?\d*),([NS]),-?(\d+\.?\d*),([EW]),(-?\d{1,9}(?:\.\d*)?)")
_STATUS = re.compile(r"#|\$[A-Z]{2,3}STS,")  # a remark, or the counter's status
_SECONDS = {"cpm": 60.0, "counts_5s": 5.0}
_SLIDING = (
    "each value is the count of the whole last minute, so on the move a hot spot is flattened and "
    "shows late. --column counts_5s is sharper, and noisier."
)


def read_safecast(path: Path, choices: ColumnChoices) -> Track:
    """Read the rows whose checksum holds, and whose count and fix are both marked valid."""
    choices.refuse_height_column(path)
    file, column, unit = str(path), (choices.column or "cpm").lower(), choices.unit
    if column not in _SECONDS:
        raise unknown(Place(file), "column", column, _SECONDS)
    size = settle_unit(column, [RateUnit("cps", 1 / _SECONDS[column])], unit, Place(file)).size
    rows, lines, losses = [], [], SkippedRows(file)
    text = read_text(path, MAX_BYTES)
    for number, line in _sentences(text):
        match = _SENTENCE.fullmatch(line)
        if not match or int(match["sum"], 16) not in _checksums(match):
            losses.add("a broken line or a wrong checksum", f"line {number}")
        elif match["counted"] + match["fixed"] != "AA":
            losses.add("the count or the fix is marked void", f"line {number}")
        elif not (place := _place(match["place"])):
            losses.add("no position", f"line {number}")
        else:
            rows.append([*place, int(match[column]) * size])
            lines.append(number)
    losses.refuse_if_none(len(rows))
    numbers = np.array(rows)
    # Sliding sums share their counts, so their variances would not add. They are given no window.
    sliding = column == "cpm"
    columns = {"points": numbers[:, :3], "values": numbers[:, 3]}
    log = Log(
        "cps", "", [_SLIDING] * sliding, durations=0 if sliding else _SECONDS[column], **columns
    )
    is_corrected = sliding and "# deadtime=on" in text
    return Track(log, True, losses, lambda i: f"line {lines[i]}", is_corrected=is_corrected)


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield each with its line. After a loss of power, a new one starts in the middle of a line."""
    for number, line in enumerate(text.split("\n"), 1):
        for sentence in re.split(r"(?=\$[A-Z]\w{4,5},\w*,\d{4}-)", line):
            if (sentence := sentence.strip()) and not _STATUS.match(sentence):
                yield number, sentence
            elif sentence.startswith("#"):
                break


def _checksums(match: re.Match[str]) -> tuple[int, int]:
    """Return the sentence's checksum with and without the minus signs that mean nothing."""
    full = functools.reduce(operator.xor, match["checked"].encode())
    signs = match["place"].rpartition(",")[0].count("-")
    return full, full ^ (ord("-") * (signs % 2))


def _place(text: str) -> tuple[float, float, float] | None:
    """Return degrees east and north, and the altitude, from `4141.88,N,07355.36,W,29.1`."""
    if not (match := _PLACE.fullmatch(text)):
        return None
    parts = [(*divmod(float(match[i]), 100), match[i + 1]) for i in (1, 3)]
    north, east = ((d + minutes / 60) * (1 if side in "NE" else -1) for d, minutes, side in parts)
    is_valid = abs(north) <= 90 and abs(east) <= 180 and all(part[1] <= 60 for part in parts)
    return (east, north, float(match[5])) if is_valid and (north or east) else None
