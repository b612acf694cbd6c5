"""A survey as JSON: Radiacode's markers, GeoJSON's points, or any list of records."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from radiation_analysis.logs.table import ALIASES, track_of
from radiation_analysis.logs.track import ColumnChoices, Track
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.tables import MAX_BYTES, Table, named_columns

START = re.compile(r'\A[^ -~]*\s*(\{\s*["}]|\[\s*[{\]])')
"""How such a file starts, after any byte-order mark."""


def read_json_track(path: Path, choices: ColumnChoices) -> Track:
    """Read the records as the rows of a table, whose columns are their keys."""
    file = str(path)
    try:
        document = json.loads(read_text(path, MAX_BYTES), parse_float=str, parse_int=str)
        records = [_cells(record) for record in _records(document, Place(file))]
    except json.JSONDecodeError as error:
        raise InputError(Place(file, error.lineno), f"broken JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(Place(file), "its JSON is nested too deeply") from None
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = ([str(n), *(record.get(key, "") for key in keys)] for n, record in enumerate(records, 1))
    csv.writer(body := io.StringIO(), lineterminator="\n").writerows(rows)
    is_radiacode = isinstance(document, dict) and "markers" in document
    table = Table(file, 0, named_columns(["", *keys], ALIASES), [], ",", body.getvalue())
    try:
        return track_of(table, choices, "record", is_radiacode)
    except InputError as error:
        if error.place is None or error.place.line is None:
            raise
        place = Place(f"{file}: record {error.place.line}" if error.place.line else file)
        raise InputError(place, error.cause) from None


def _records(document: Any, place: Place) -> list[Any]:
    members = document if isinstance(document, dict) else {"": document}
    lists = {
        key: member
        for key, member in members.items()
        if isinstance(member, list) and any(isinstance(record, dict) for record in member)
    }
    names = [name for name in ("markers", "features") if name in members] or list(lists)
    if len(names) != 1 or names[0] not in lists:
        raise InputError(place, "a track needs one list of readings, such as `markers`")
    if "features" in names and not re.search(r"CRS84|4326|^None$", str(members.get("crs"))):
        raise InputError(place, "its `crs` is not WGS 84. Export the GeoJSON in EPSG:4326.")
    return lists[names[0]]


def _cells(record: Any) -> dict[str, str]:
    """Return a record's numbers and texts by name, and those of the objects in it."""
    if not isinstance(record, dict):
        return {}
    cells: dict[str, str] = {}
    if record.get("type") == "Point" and isinstance(place := record.get("coordinates"), list):
        cells |= dict(zip(("longitude", "latitude", "altitude"), map(str, place), strict=False))
    for key, value in record.items():
        if isinstance(value, (str, float)):
            cells[key] = " ".join(str(value).split())
    for key, value in record.items():
        for name, cell in _cells(value).items():
            cells[f"{key}.{name}" if name in cells else name] = cell
    return cells
