"""Keeping a survey file up to date, at a cost that does not grow with the survey."""

import fcntl
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from radiation_core.errors import InputError, Place
from radiation_layer.layer import Layer
from radiation_layer.survey_file import heading, read_survey, rows, write_survey


class Autosave:
    """Appends a layer's new measurements to a file. A crash can cut short only the last line.

    A file that is there already is resumed: its readings become the layer's survey. When the
    survey is cleared or replaced, the file is kept under a numbered name, and a new one begins.

    Raises:
        InputError: The file is not a survey that fits the layer, or another layer is saving to it.
    """

    def __init__(self, path: Path, layer: Layer, warn: Callable[[str], None]) -> None:
        self.path = path
        self._layer = layer
        self._file: BinaryIO | None = None
        self._size = 0  # The bytes that are known to be whole lines
        if os.path.lexists(path):
            if layer.survey:
                cause = "to resume this file would drop the present survey. Choose a new name."
                raise InputError(Place(str(path)), cause)
            survey = read_survey(path, layer.settings.frame, layer.thresholds.unit, warn)
            self._open()
            layer.replace_survey(survey)
        self._survey, self._heading = layer.survey, self._current_heading()
        self._saved = len(layer.survey) if self._file else 0

    def save(self) -> None:
        """Bring the file up to date. After an InputError, the next call tries again."""
        layer = self._layer
        try:
            if self._file and os.fstat(self._file.fileno()).st_nlink == 0:
                self.close()  # Someone deleted it.
            if layer.survey is not self._survey or self._heading != self._current_heading():
                self.close()
            if self._file is None:
                self._begin()
            elif len(layer.survey) > self._saved:
                self._append(self._file)
        except OSError as error:
            raise InputError(Place(str(self.path)), f"cannot save: {error.strerror}") from None

    def close(self) -> None:
        """Let go of the file, without saving."""
        if self._file:
            self._file.close()
            self._file = None

    def _current_heading(self) -> str:
        return heading(self._layer.settings.frame, self._layer.thresholds.unit)

    def _begin(self) -> None:
        layer, path = self._layer, self.path
        if path.is_file():
            names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        if layer.survey:
            write_survey(path, layer.survey, layer.settings.frame, layer.thresholds.unit)
            self._open()
        self._survey, self._heading = layer.survey, self._current_heading()
        self._saved = len(layer.survey)

    def _open(self) -> None:
        try:
            self._file = open(self.path, "r+b")  # noqa: SIM115 (it holds the lock)
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._size = self._file.read().rfind(b"\n") + 1
        except OSError as error:
            self.close()
            cause = "another layer has it" if isinstance(error, BlockingIOError) else error.strerror
            raise InputError(Place(str(self.path)), f"cannot save: {cause}") from None

    def _append(self, file: BinaryIO) -> None:
        data, descriptor = rows(self._survey[self._saved :]).encode(), file.fileno()
        os.ftruncate(descriptor, self._size)  # What a crash or a full disk cut short goes.
        written = 0
        while written < len(data):
            written += os.pwrite(descriptor, data[written:], self._size + written)
        os.fsync(descriptor)
        self._size, self._saved = self._size + written, len(self._survey)
