"""Telling what kind of file holds a survey."""

from pathlib import Path

from radiation_analysis.logs import json_tracks, safecast
from radiation_analysis.logs.bag import BagOptions, read_bag, read_bag_spectra
from radiation_analysis.logs.log import Log
from radiation_analysis.logs.table import read_survey_table
from radiation_analysis.logs.track import ColumnChoices, Track
from radiation_core.errors import InputError, Place

_HEAD = 8192  # bytes
# To add a format, give what its first bytes hold, and its reader. Any other file is a table.
_FORMATS = [
    (json_tracks.START, json_tracks.read_json_track),
    (safecast.START, safecast.read_safecast),
]


def read_log(
    path: Path,
    column: str | None = None,
    unit: str | None = None,
    bag: BagOptions | None = None,
    height_column: str | None = None,
    with_spectra: bool = False,
) -> Log:
    """Read a bag, a Safecast log, a track or a CSV file, in metres and with no false fixes.

    Args:
        path: The file, or the folder of a ROS 2 bag.
        column: The column or the message's field that holds the rates, if several could.
        unit: Their unit, if the file does not state it.
        bag: What to take from a bag.
        height_column: The column of a table that holds the heights.
        with_spectra: Whether to read those that a bag has beside its readings.
    """
    bag = bag or BagOptions()
    log = read_track(path, ColumnChoices(column, unit, height_column), bag).placed()
    if with_spectra and (folder := bag_at(path)):
        log.spectra = read_bag_spectra(folder, bag)
    return log


def bag_at(path: Path) -> Path | None:
    """Return the bag that a path names, if it names one."""
    path = path.parent if path.name == "metadata.yaml" else path
    return path if path.is_dir() or path.suffix in (".bag", ".mcap", ".db3") else None


def read_track(path: Path, choices: ColumnChoices, bag: BagOptions) -> Track:
    """Read as `read_log` does, and leave the readings in the file's own coordinates."""
    found = bag_at(path)
    for name, value in vars(bag).items():
        if value is not None and not found:
            raise InputError(Place(f"--{name.replace('_', '-')}"), f"{path} is not a bag")
    if found:
        choices.refuse_height_column(found)
        return read_bag(found, choices.column, choices.unit, bag)
    head = _head(path)
    read = next((read for start, read in _FORMATS if start.search(head)), read_survey_table)
    return read(path, choices)


def _head(path: Path) -> str:
    """Return the ASCII with which a file starts, in any encoding. Its reader reports any fault."""
    if not path.is_file():
        return ""  # A pipe can be read only once.
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD).replace(b"\0", b"").decode("latin-1")
    except OSError:
        return ""
