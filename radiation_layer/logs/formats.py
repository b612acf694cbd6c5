"""Telling what kind of file holds a survey."""

from pathlib import Path

from radiation_core.errors import InputError, Place
from radiation_layer.logs import safecast
from radiation_layer.logs.bag import BagOptions, read_bag
from radiation_layer.logs.log import Log
from radiation_layer.logs.table import read_survey_table

_HEAD = 8192  # bytes


def read_log(
    path: Path, column: str | None = None, unit: str | None = None, bag: BagOptions | None = None
) -> Log:
    """Read a bag, a Safecast log, a Radiacode track or a CSV file.

    Args:
        path: The file, or the folder of a ROS 2 bag.
        column: The column or the message's field that holds the rates, if several could.
        unit: Their unit, if the file does not state it.
        bag: What to take from a bag.
    """
    bag = bag or BagOptions()
    if path.name == "metadata.yaml":
        path = path.parent
    if path.is_dir() or path.suffix in (".bag", ".mcap", ".db3"):
        return read_bag(path, column, unit, bag)
    for name, value in vars(bag).items():
        if value is not None:
            raise InputError(Place(f"--{name.replace('_', '-')}"), f"{path} is not a bag")
    reader = safecast.read_safecast if safecast.START.search(_head(path)) else read_survey_table
    return reader(path, column, unit)


def _head(path: Path) -> str:
    """Return the ASCII with which a file starts, in any encoding. Its reader reports any fault."""
    if not path.is_file():
        return ""  # A pipe can be read only once.
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD).replace(b"\0", b"").decode("latin-1")
    except OSError:
        return ""
