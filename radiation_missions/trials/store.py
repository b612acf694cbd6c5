"""A folder of finished runs, from which an interrupted batch goes on."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any, Generic, TypeVar

from gazebo_radiation import load_scene
from gazebo_radiation.description.sdf.robots import robot_xml
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text, write_atomic
from radiation_core.resources import share_path
from radiation_core.user_code import PACKAGES
from radiation_missions.trials.runs import Job

VERSION = 1

Result = TypeVar("Result")


class RunStore(Generic[Result]):
    """Keeps each run as runs/KEY/METHOD_SEED.json.

    KEY is a digest of the trial's settings, its world's files, and our own code, data, worlds and
    settings. So runs that are not comparable never mix, and none is replaced by another trial's.
    A user's method has the digest of its own files after its name.

    Args:
        trial: A dataclass of settings. Its `world`, `config`, `robot` and `other_files` are read.
        kind: The dataclass of an outcome, which has a `seed`, a `method` and plain values.
    """

    def __init__(self, output: Path, trial: Any, kind: type[Result]) -> None:
        self._kind = kind
        self._settings = json.loads(json.dumps(dataclasses.asdict(trial), default=str))
        digest = hashlib.sha256(json.dumps(self._settings).encode())
        files = _shipped_files()
        world, config = getattr(trial, "world", None), getattr(trial, "config", None)
        if isinstance(world, Path):
            files += load_scene(world, config).files
        if robot := getattr(trial, "robot", None):
            files += load_scene(robot).files
            digest.update(robot_xml(robot).encode())  # with all that a xacro file includes
        for path in [*files, *filter(None, [config]), *getattr(trial, "other_files", [])]:
            digest.update(path.read_bytes())
        self.folder = output / "runs" / digest.hexdigest()[:12]

    def load(self, job: Job) -> Result | None:
        is_there = self.path(job).exists() and (job.bag is None or job.bag.exists())
        return read_outcome(self.path(job), self._kind) if is_there else None

    def save(self, job: Job, outcome: Any) -> None:
        record = {"version": VERSION, "trial": self._settings, "run": dataclasses.asdict(outcome)}
        write_atomic(self.path(job), json.dumps(record))

    def path(self, job: Job, suffix: str = ".json") -> Path:
        method = job.method.replace(":", ".") + (f"_{job.entrant.digest}" if job.entrant else "")
        return self.folder / f"{method}_{job.seed}{suffix}"


def _shipped_files() -> list[Path]:
    """List all that the product comes with and that a run may read."""
    root = Path(__file__).parents[2]
    folders = [*(root / name for name in PACKAGES), share_path("worlds"), share_path("config")]
    files = (path for folder in folders for path in sorted(folder.rglob("[!.]*")))
    return [path for path in files if path.is_file() and "__pycache__" not in path.parts]


def read_outcome(path: Path, kind: type[Result]) -> Result:
    try:
        record = json.loads(read_text(path))
        if record["version"] == VERSION:
            return kind(**record["run"])
        cause = f"it has version {record['version']}, and only {VERSION} is known"
    except (ValueError, KeyError, TypeError):
        cause = "this is not a run that gzrad trial saved"
    raise InputError(Place(str(path)), f"{cause}. Remove it to repeat that run.")
