"""What a suite's folder keeps of each run, so that it can be compared with another."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text

VERSION = 1
FILE = "suite.json"


@dataclass(frozen=True)
class SuiteRun:
    """One run. It has no `dose` or `time` if it was broken off.

    Attributes:
        coverage: The share of the floor that an explorer mapped.
        is_count_right, invented, errors: Those of a search. The errors are in m.
    """

    scene: str
    method: str
    seed: int
    success: bool
    dose: float | None
    time: float | None
    coverage: float | None = None
    is_count_right: bool | None = None
    invented: int | None = None
    errors: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "errors", tuple(map(float, self.errors)))
        for name in ("dose", "time", "coverage"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, float(value))

    @classmethod
    def of(cls, scene: str, outcome: Any) -> "SuiteRun":
        """Take what is kept from a trial's outcome, or from a `Failure`."""
        names = {field.name for field in dataclasses.fields(cls)}
        own = {name: getattr(outcome, name) for name in names if hasattr(outcome, name)}
        return cls(scene, **own)


@dataclass(frozen=True)
class SuiteResults:
    """The runs of each scene's baseline come first. The `estimator` is that of the method ours."""

    suite: str
    size: str
    estimator: str
    runs: list[SuiteRun]

    def groups(self) -> dict[tuple[str, str], dict[int, SuiteRun]]:
        """Return the runs by scene and method, and then by seed."""
        groups: dict[tuple[str, str], dict[int, SuiteRun]] = {}
        for run in self.runs:
            groups.setdefault((run.scene, run.method), {})[run.seed] = run
        return groups

    def text(self) -> str:
        return json.dumps({"version": VERSION, **dataclasses.asdict(self)})


def read_results(folder: Path) -> SuiteResults:
    path = folder / FILE if folder.is_dir() else folder
    try:
        stored = json.loads(read_text(path))
        if stored["version"] == VERSION:
            runs = [SuiteRun(**run) for run in stored["runs"]]
            return SuiteResults(stored["suite"], stored["size"], stored["estimator"], runs)
        cause = f"it has version {stored['version']}, and only {VERSION} is known"
    except (ValueError, KeyError, TypeError):
        cause = "these are not the results of gzrad trial suite"
    raise InputError(Place(str(path)), cause)
