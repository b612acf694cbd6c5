"""CSV as spreadsheets and loggers save it: any delimiter, titles, units, decimal commas."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.transforms import Floats
from radiation_core.units import LENGTH, parse_number, parse_quantity

MAX_BYTES = 256 * 2**20
_HEADER_WITHIN = 100  # lines
_HEADER = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\]|(?:[_/ ]|\sin\s)([mck]?m|ft))")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_COMMA_IS_DECIMAL = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?[\d.]*,\d+([eE][-+]?\d+)?")
_GROUPED_BY_COMMA = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+\.\d+|[-+]?[1-9]\d{0,2}(,\d{3}){2,}")
_GROUPED_BY_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+,\d+")


@dataclass(frozen=True)
class Column:
    """A header, split: `X (cm)` has the name `x` and the unit `cm`."""

    name: str
    unit: str
    header: str


@dataclass
class Table:
    file: str
    header_line: int
    columns: list[Column]
    rows: list[list[str]]
    lines: list[int]
    titles: list[str]

    def column(self, name: str) -> Column:
        found = [column for column in self.columns if column.name == name]
        if len(found) != 1:
            place = Place(self.file, self.header_line)
            raise InputError(place, f"{len(found)} columns are named {name!r}, and one is needed")
        return found[0]

    def numbers(self, columns: Sequence[Column]) -> Floats:
        """Return finite numbers (rows, columns). All the columns share one decimal mark."""
        indices = [self.columns.index(column) for column in columns]
        cells = [row[index] for row in self.rows for index in indices]
        try:
            numbers = np.array(cells, dtype=np.float64)
        except ValueError:
            numbers = np.array([np.nan])
        if not np.isfinite(numbers).all():
            numbers = self._parse_with_care(cells, columns)
        return numbers.reshape(len(self.rows), len(columns))

    def points(self) -> Floats:
        """Return the columns x, y and z, in metres."""
        columns = [self.column(name) for name in "xyz"]
        place = Place(self.file, self.header_line)
        if len({bool(column.unit) for column in columns}) > 1 and any(
            c.unit not in ("", "m") for c in columns
        ):
            raise InputError(place, "give a unit for each of x, y and z, or for none")
        if not columns[0].unit and (line := self._line_with_other_length()):
            cause = "x, y and z are in metres unless the header says otherwise, as in `x (cm)`"
            raise InputError(Place(self.file, line), cause)
        metres = [parse_quantity(f"1 {column.unit or 'm'}", LENGTH, place) for column in columns]
        return self.numbers(columns) * metres

    def _line_with_other_length(self) -> int | None:
        """Find a unit of length that a title or a `unit` column gives."""
        for number, title in enumerate(self.titles, 1):
            if re.search(r"(?i)(\bunits?\W+|\bin )(mm|cm|km|ft|feet|\w+met(re|er)s)\b", title):
                return number
        for index, column in enumerate(self.columns):
            if column.name in ("unit", "units"):
                for row, line in zip(self.rows, self.lines, strict=True):
                    if LENGTH.spellings.get(row[index].strip(), 1.0) != 1.0:
                        return line
        return None

    def _parse_with_care(self, cells: list[str], columns: Sequence[Column]) -> Floats:
        cells = [re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell.strip()) for cell in cells]
        decimal_comma = any(map(_COMMA_IS_DECIMAL.fullmatch, cells))
        numbers = np.empty(len(cells))
        for index, cell in enumerate(cells):
            row, column = divmod(index, len(columns))
            try:
                numbers[index] = parse_number(_with_point(cell, decimal_comma), None)
            except InputError as error:
                cause = f"column {columns[column].header!r}: {error.cause if cell else 'no value'}"
                raise InputError(Place(self.file, self.lines[row]), cause) from None
        return numbers


def _with_point(cell: str, decimal_comma: bool) -> str:
    if _GROUPED_BY_COMMA.fullmatch(cell):
        return cell.replace(",", "")
    if _GROUPED_BY_POINT.fullmatch(cell):
        return cell.replace(".", "").replace(",", ".")
    if decimal_comma and _POINT_OR_THOUSANDS.fullmatch(cell):
        raise InputError(None, f"{cell!r} is ambiguous among numbers with decimal commas")
    return cell.replace(",", ".") if decimal_comma and cell.count(",") == 1 else cell


def _column(header: str) -> Column:
    header = " ".join(header.split()).lstrip("# ")
    match = _HEADER.fullmatch(header)
    name, unit = (match[1], match[2] or match[3] or match[4] or "") if match else (header, "")
    return Column(name.lower(), unit.strip(), header)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _find_header(text: str, needed: Sequence[str]) -> tuple[int, str, list[Column]] | None:
    """Take the last line that would do, since a title above the header may name the columns too."""
    found = None
    for number, line in enumerate(itertools.islice(io.StringIO(text), _HEADER_WITHIN), 1):
        if found and re.search(r"(^|[,;\t| ])\"?[-+]?\d", line) and not line.startswith("#"):
            break
        for delimiter in ",;\t| ":
            columns = [_column(cell) for cell in next(_reader(line[:10_000], delimiter), [])]
            if set(needed) <= {column.name for column in columns}:
                found = number, delimiter, columns
                break
    return found


def read_table(path: Path, needed: Sequence[str]) -> Table:
    """Read the rows under the line that names all the `needed` columns, in lower case."""
    text, file = read_text(path, MAX_BYTES), str(path)
    header = _find_header(text, needed)
    if header is None:
        raise InputError(Place(file, 1), f"no header names all of the columns {', '.join(needed)}")
    header_line, delimiter, columns = header
    while not columns[-1].header:
        columns.pop()
    table = Table(
        file, header_line, columns, [], [], text.split("\n", header_line)[: header_line - 1]
    )
    reader = _reader("".join(text.split("\n", header_line)[header_line:]), delimiter)
    width = len(columns)
    try:
        for row in reader:
            if not "".join(row).strip() or (row[0].startswith("#") and len(row) != width):
                continue
            if row[0].strip() == columns[0].header and [*map(_column, row[:width])] == columns:
                continue  # the header again, where two logs were joined
            line = header_line + reader.line_num
            if len(row) > width and "".join(row[width:]).strip():
                cause = f"this row has {len(row)} cells, and the header has {width}"
                raise InputError(Place(file, line), cause)
            table.rows.append(row if len(row) >= width else row + [""] * (width - len(row)))
            table.lines.append(line)
    except csv.Error as error:
        raise InputError(
            Place(file, header_line + reader.line_num), f"broken CSV: {error}"
        ) from None
    if not table.rows:
        raise InputError(Place(file, header_line), "there are no rows under the header")
    return table
