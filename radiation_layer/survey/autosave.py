"""Keeping a survey file up to date, at a cost that does not grow with the survey."""

import contextlib
import fcntl
import itertools
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, Protocol

from radiation_core.errors import InputError, Place
from radiation_core.readings import Measurement, Readings
from radiation_layer.survey.file_format import VERSION, heading, read_survey, rows, write_survey


class SurveyOwner(Protocol):
    """What keeps a survey, as a `Layer` does."""

    survey: Readings
    corrections: int

    def replace_survey(self, measurements: Iterable[Measurement] = ()) -> None: ...


class Claim:
    """The sole right to write a file, among processes. It is a lock on a hidden file beside it.

    The file itself could not hold the lock: it may not exist yet, and is renamed when cleared.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lock_path = path, path.with_name(f".{path.name}.lock")
        self._lock: BinaryIO | None = None

    def take(self) -> None:
        """Take the right, if it is not held yet. Raise an InputError if another has it."""
        while not self._is_held():
            self.release()
            self._lock_path.parent.mkdir(parents=True, exist_ok=True)
            lock = open(self._lock_path, "ab")  # noqa: SIM115 (it holds the lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                cause = "cannot save: another layer has it. Give each layer a file of its own."
                raise InputError(Place(str(self._path)), cause) from None
            self._lock = lock

    def release(self) -> None:
        if self._is_held():
            self._lock_path.unlink(missing_ok=True)
        if self._lock:
            self._lock.close()
            self._lock = None

    def _is_held(self) -> bool:
        return self._lock is not None and os.fstat(self._lock.fileno()).st_nlink > 0


class Autosave:
    """Appends a layer's new measurements to a file. A crash can cut short only the last line.

    A file that is there already is resumed: its readings become the layer's survey. When the
    survey is cleared or replaced, the file is kept under a numbered name, and a new one begins. So
    is a file of an older version. When its readings have moved, it is written anew, atomically.

    Raises:
        InputError: The file is not a survey that fits the layer, or another layer is saving to it.
    """

    def __init__(self, path: Path, layer: SurveyOwner, warn: Callable[[str], None]) -> None:
        self.path = path
        self._layer = layer
        self._file: BinaryIO | None = None
        self._size = 0  # The bytes that are known to be whole lines
        self._claim = Claim(path)
        with contextlib.suppress(OSError):  # `save` tries again, and reports it.
            self._claim.take()
        try:
            if os.path.lexists(path):
                self._resume(warn)
        except InputError:
            self.close()
            raise
        self._survey, self._heading = layer.survey, self._current_heading()
        self._saved, self._corrections = len(layer.survey) if self._file else 0, layer.corrections

    def save(self) -> None:
        """Bring the file up to date. After an InputError, the next call tries again."""
        layer = self._layer
        try:
            self._claim.take()
            if self._file and os.fstat(self._file.fileno()).st_nlink == 0:
                self._close_file()  # Someone deleted it.
            if layer.survey is not self._survey or self._heading != self._current_heading():
                self._close_file()
            if self._file is None:
                self._begin()
            elif layer.corrections != self._corrections:
                self._write()
            elif len(layer.survey) > self._saved:
                self._append(self._file)
        except OSError as error:
            raise InputError(Place(str(self.path)), f"cannot save: {error.strerror}") from None

    def close(self) -> None:
        """Let go of the file, without saving."""
        self._close_file()
        self._claim.release()

    def _resume(self, warn: Callable[[str], None]) -> None:
        layer = self._layer
        if layer.survey:
            cause = "to resume this file would drop the present survey. Choose a new name."
            raise InputError(Place(str(self.path)), cause)
        survey = read_survey(self.path, layer.survey.frame, layer.survey.unit, warn)
        self._open()
        assert self._file is not None
        self._file.seek(0)
        if f" version {VERSION} ".encode() not in self._file.readline():
            self._close_file()
        layer.replace_survey(survey)

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _current_heading(self) -> str:
        return heading(self._layer.survey.frame, self._layer.survey.unit)

    def _begin(self) -> None:
        path = self.path
        if path.is_file():
            names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        self._write()

    def _write(self) -> None:
        layer = self._layer
        if layer.survey:
            write_survey(self.path, layer.survey)
            self._close_file()
            self._open()
        self._survey, self._heading = layer.survey, self._current_heading()
        self._saved, self._corrections = len(layer.survey), layer.corrections

    def _open(self) -> None:
        try:
            self._file = open(self.path, "r+b")  # noqa: SIM115 (it is kept, to append to)
            self._size = self._file.read().rfind(b"\n") + 1
        except OSError as error:
            self._close_file()
            raise InputError(Place(str(self.path)), f"cannot save: {error.strerror}") from None

    def _append(self, file: BinaryIO) -> None:
        data, descriptor = rows(self._survey, self._saved).encode(), file.fileno()
        os.ftruncate(descriptor, self._size)  # What a crash or a full disk cut short goes.
        written = 0
        while written < len(data):
            written += os.pwrite(descriptor, data[written:], self._size + written)
        os.fsync(descriptor)
        self._size, self._saved = self._size + written, len(self._survey)
