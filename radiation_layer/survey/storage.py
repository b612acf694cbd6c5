"""What the services save, load and clear do, and where the survey saves itself."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from radiation_core.errors import InputError, Place
from radiation_layer.survey.autosave import Autosave, Claim, SurveyOwner
from radiation_layer.survey.file_format import read_survey, write_survey


class Storage:
    """The files of one layer. `save`, `load` and `clear` return a sentence on what they did."""

    def __init__(self, layer: SurveyOwner, warn: Callable[[str], None]) -> None:
        self._layer = layer
        self._warn = warn
        self._autosave: Autosave | None = None
        self._loaded: set[Path] = set()

    @property
    def autosave_path(self) -> Path | None:
        return self._autosave.path if self._autosave else None

    def autosave_to(self, name: str) -> None:
        """Autosave to a file, to a new one under ROS's home (`auto`), or not at all (`none`)."""
        if name == "auto":
            folder = Path(os.environ.get("ROS_HOME") or "~/.ros") / "radiation_layer"
            name = str(folder / f"survey-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.csv")
        path = None if name == "none" else _path(name, "autosave_file")
        if path == self.autosave_path:
            return
        autosave = Autosave(path, self._layer, self._warn) if path else None
        if self._autosave:
            self._autosave.close()
        self._autosave = autosave

    def autosave(self) -> None:
        """Store what is new. A failure is warned of, and tried again the next time."""
        try:
            if self._autosave:
                self._autosave.save()
        except InputError as error:
            self._warn(f"autosave failed: {error}")

    def save(self, name: str) -> str:
        layer, path = self._layer, _path(name, "save_file")
        if path in self._loaded or path == self.autosave_path:
            use = "was loaded" if path in self._loaded else "is the autosave"
            raise InputError(Place(str(path)), f"this file {use}. Choose another save_file.")
        claim = Claim(path)
        try:
            with contextlib.suppress(OSError):  # Writing fails too, and says why.
                claim.take()
            write_survey(path, layer.survey)
        finally:
            claim.release()
        return f"saved {len(layer.survey)} readings to {path}"

    def load(self, name: str) -> str:
        layer, path = self._layer, _path(name, "load_file")
        self.autosave()
        survey = read_survey(path, layer.survey.frame, layer.survey.unit, self._warn)
        layer.replace_survey(survey)
        self._loaded.add(path)
        self.autosave()
        return f"loaded {len(survey)} readings from {path}"

    def clear(self) -> str:
        count = len(self._layer.survey)
        self.autosave()
        self._layer.replace_survey()
        self.autosave()
        return f"cleared {count} readings"


def _path(name: str, parameter: str) -> Path:
    if not name:
        raise InputError(Place(f"parameter {parameter}"), "it is empty. Set it to a file's name.")
    return Path(os.path.realpath(os.path.expanduser(name)))
