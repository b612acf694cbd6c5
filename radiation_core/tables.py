"""CSV as spreadsheets and loggers save it: any delimiter, titles, units, decimal commas.

`csv` and NumPy do the parsing. pandas is slow to import, and `csv.Sniffer` guesses without a word.
"""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.transforms import Floats
from radiation_core.units import LENGTH, parse_number, parse_quantity

MAX_BYTES = 256 * 2**20
_HEADER_WITHIN = 100  # lines
_GAPS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_HEADER = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\]|(?:[_/ ]|\sin\s)([mck]?m|ft))")
_NUMERIC = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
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
    """The text under a header. It is split into cells only if they are asked for, which is slow."""

    file: str
    header_line: int
    columns: list[Column]
    titles: list[str]
    delimiter: str
    body: str
    skipped: frozenset[int] = frozenset()  # the lines of rows to pass over

    @functools.cached_property
    def lines(self) -> list[int]:
        """The line of the file on which each row ends."""
        return [line for line, _ in self.rows()]

    def column(self, name: str) -> Column:
        found = [column for column in self.columns if column.name == name]
        if len(found) != 1:
            place = Place(self.file, self.header_line)
            raise InputError(place, f"{len(found)} columns are named {name!r}, and one is needed")
        return found[0]

    def numbers(self, columns: Sequence[Column], gaps: bool = False) -> Floats:
        """Return finite numbers (rows, columns). All the columns share one decimal mark.

        With `gaps`, a cell that is empty or says NaN gives NaN, where it would be an error.
        """
        indices = [self.columns.index(column) for column in columns]
        numbers = self._plain_numbers(indices)
        if numbers is None or np.isinf(numbers).any() or (not gaps and np.isnan(numbers).any()):
            cells = [row[index] for _, row in self.rows() for index in indices]
            if gaps:
                cells = ["nan" if cell.strip().lower() in _GAPS else cell for cell in cells]
            try:
                numbers = np.array(cells, dtype=np.float64)
            except ValueError:
                numbers = np.array([np.inf])
            if (np.isinf(numbers) if gaps else ~np.isfinite(numbers)).any():
                numbers = self._parse_with_care(cells, columns, gaps)
        return numbers.reshape(-1, len(columns))

    def points(self) -> Floats:
        """Return the columns x, y and z, in metres."""
        columns = [self.column(name) for name in "xyz"]
        metres = self.metres(columns)
        return self.numbers(columns) * metres

    def metres(self, columns: Sequence[Column]) -> list[float]:
        """Return the size, in m, of the unit of each of some columns of lengths."""
        place = Place(self.file, self.header_line)
        names = " and ".join(", ".join(column.name for column in columns).rsplit(", ", 1))
        if len({bool(column.unit) for column in columns}) > 1 and any(
            c.unit not in ("", "m") for c in columns
        ):
            raise InputError(place, f"give a unit for each of {names}, or for none")
        if not columns[0].unit and (line := self._line_with_other_length()):
            cause = f"{names} are in metres unless the header says otherwise, as in `x (cm)`"
            raise InputError(Place(self.file, line), cause)
        return [parse_quantity(f"1 {column.unit or 'm'}", LENGTH, place) for column in columns]

    def refuse_doubtful_points(self, columns: Sequence[Column]) -> None:
        """Refuse `1.234` between semicolons, unless another number shows that points are decimal.

        Spreadsheets that part cells with semicolons mostly group thousands with points.
        """
        if self.delimiter != ";" or "." not in self.body:
            return
        indices, doubt = [self.columns.index(column) for column in columns], None
        for line, row in self.rows():
            for cell in (row[index].strip() for index in indices):
                if _POINT_OR_THOUSANDS.fullmatch(cell):
                    doubt = doubt or (cell, line)
                elif "." in cell:
                    return
        if doubt:
            cell, line = doubt
            cause = f"{cell!r} is ambiguous. Write {cell.replace('.', '')} or {cell}0."
            raise InputError(Place(self.file, line), cause)

    def _plain_numbers(self, indices: list[int]) -> Floats | None:
        """Read with NumPy's parser, if there are no quotes and every line is a whole row."""
        if self.delimiter == " " or '"' in self.body or not (body := self.body.strip("\n")):
            return None
        if self.skipped:
            return None
        if self.delimiter != "," and "." not in body and "," in body:
            first = (row[i] for _, row in itertools.islice(self.rows(), 100) for i in indices)
            if any(map(_COMMA_IS_DECIMAL.fullmatch, first)):
                body = body.replace(",", ".")
        data = f"{body}\n".encode()
        codes = np.frombuffer(data, dtype=np.uint8)
        marks, ends = (np.flatnonzero(codes == ord(mark)) for mark in (self.delimiter, "\n"))
        widths = np.diff(np.searchsorted(marks, ends), prepend=0) + 1
        if (widths != len(self.columns)).any():
            return None
        try:
            return np.loadtxt(
                io.BytesIO(data), delimiter=self.delimiter, usecols=indices, comments=None, ndmin=2
            )
        except ValueError:
            return None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line and cells. They are not kept: a million would fill the memory."""
        line, last = None, self.header_line
        reader = _reader(self.body, self.delimiter)
        width, headers = len(self.columns), [column.header for column in self.columns]
        try:
            for row in reader:
                first, last = last + 1, self.header_line + reader.line_num
                if last > first:
                    self._refuse_swallowed_rows(row, first)
                if not "".join(row).strip() or (len(row) != width and _is_remark(row)):
                    continue
                if (
                    row[0].strip() == headers[0]
                    and [_column(c).header for c in row[:width]] == headers
                ):
                    continue  # the header again, where two logs were joined
                if (line := last) in self.skipped:
                    continue
                if len(row) > width and "".join(row[width:]).strip():
                    cause = f"this row has {len(row)} cells, and the header has {width}"
                    raise InputError(Place(self.file, line), cause)
                yield line, row if len(row) >= width else row + [""] * (width - len(row))
        except csv.Error as error:
            place = Place(self.file, self.header_line + reader.line_num)
            raise InputError(place, f"broken CSV: {error}") from None
        if line is None:
            place = Place(self.file, self.header_line)
            raise InputError(place, "there are no rows under the header")

    def _refuse_swallowed_rows(self, row: list[str], line: int) -> None:
        """A cell may hold several lines of text. One that holds rows has a stray quote."""
        for text in (text for cell in row for text in cell.split("\n")[1:]):
            if sum(map(bool, map(_NUMERIC.fullmatch, text.split(self.delimiter)))) > 1 or (
                text.count(self.delimiter) >= len(self.columns) - 1
                and _NUMERIC.fullmatch(text.rpartition(self.delimiter)[2])
            ):
                cause = 'a " opens here and takes in the rows below. Close it, or remove it.'
                raise InputError(Place(self.file, line), cause)

    def _line_with_other_length(self) -> int | None:
        """Find a unit of length that a title or a `unit` column gives."""
        for number, title in enumerate(self.titles, 1):
            if re.search(r"(?i)(\bunits?\W+|\bin )(mm|cm|km|ft|feet|\w+met(re|er)s)\b", title):
                return number
        for index, column in enumerate(self.columns):
            if column.name in ("unit", "units"):
                for line, row in self.rows():
                    if LENGTH.spellings.get(row[index].strip(), 1.0) != 1.0:
                        return line
        return None

    def _parse_with_care(self, cells: list[str], columns: Sequence[Column], gaps: bool) -> Floats:
        cells = [re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell.strip()) for cell in cells]
        decimal_comma = any(map(_COMMA_IS_DECIMAL.fullmatch, cells))
        numbers = np.full(len(cells), np.nan)
        for index, cell in enumerate(cells):
            if gaps and cell == "nan":
                continue
            row, column = divmod(index, len(columns))
            try:
                numbers[index] = parse_number(_with_point(cell, decimal_comma), None)
            except InputError as error:
                cause = f"column {columns[column].header!r}: {error.cause if cell else 'no value'}"
                raise InputError(Place(self.file, self.lines[row]), cause) from None
        return numbers


def _is_remark(row: list[str]) -> bool:
    """Tell `# a remark` from a row whose first cell is a label such as `#7`."""
    is_label = re.fullmatch(r"#\w+", row[0]) and any(map(_NUMERIC.fullmatch, row[1:]))
    return row[0].startswith("#") and not is_label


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


def named_columns(headers: Sequence[str], aliases: Mapping[str, str]) -> list[Column]:
    """Split headers, and name each as `read_table` does."""
    return [
        replace(column, name=aliases.get(re.sub(r"[\W_]", "", column.name), column.name))
        for column in map(_column, headers)
    ]


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _find_header(
    text: str, choices: Sequence[Sequence[str]], aliases: Mapping[str, str]
) -> tuple[int, str, list[Column]] | None:
    """Take the last line that would do, since a title above the header may name the columns too."""
    found = None
    for number, line in enumerate(itertools.islice(_lines(text), _HEADER_WITHIN), 1):
        if found and re.search(r"(^|[,;\t| ])\"?[-+]?\d", line) and not line.startswith("#"):
            break
        for delimiter in ",;\t| ":
            columns = named_columns(next(_reader(line[:10_000], delimiter), []), aliases)
            if any(set(needed) <= {column.name for column in columns} for needed in choices):
                found = number, delimiter, columns
                break
    return found


def text_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, and before another apostrophe."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "'")) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell == text_cell(cell[1:]) else cell


def read_table(
    path: Path, *choices: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Table:
    """Read the rows under the line that names all the columns of one of the `choices`.

    Names are in lower case. `aliases` gives the name for other spellings, in letters and digits.
    """
    text, file = read_text(path, MAX_BYTES), str(path)
    header = _find_header(text, choices, aliases or {})
    if header is None:
        names = " or ".join(", ".join(needed) for needed in choices)
        raise InputError(Place(file, 1), f"no header names all of the columns {names}")
    header_line, delimiter, columns = header
    while not columns[-1].header:
        columns.pop()
    parts = text.split("\n", header_line)
    titles, body = parts[: header_line - 1], "".join(parts[header_line:])
    return Table(file, header_line, columns, titles, delimiter, body)
