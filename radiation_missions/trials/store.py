"""A folder of finished runs, from which an interrupted batch goes on."""

import dataclasses
import hashlib
import json
from pathlib import Path

from gazebo_radiation import load_scene
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text, write_atomic
from radiation_missions.trials.trial import Job, Outcome, Trial

VERSION = 1
_PACKAGES = ("radiation_core", "gazebo_radiation", "radiation_layer", "radiation_missions")


class Store:
    """Keeps each run as runs/KEY/METHOD_SEED.json.

    KEY is a digest of the trial's settings, its world's files and our own code. So runs that are
    not comparable never mix, and none is ever replaced by another trial's.
    """

    def __init__(self, output: Path, trial: Trial) -> None:
        self._settings = json.loads(json.dumps(dataclasses.asdict(trial), default=str))
        digest = hashlib.sha256(json.dumps(self._settings).encode())
        root = Path(__file__).parents[2]
        files = [path for name in _PACKAGES for path in sorted((root / name).rglob("*.py"))]
        if trial.world is not None:
            files += load_scene(trial.world, trial.config).files
        for path in [*files, *filter(None, [trial.config])]:
            digest.update(path.read_bytes())
        self.folder = output / "runs" / digest.hexdigest()[:12]

    def load(self, job: Job) -> Outcome | None:
        path = self._path(job)
        return read_outcome(path) if path.exists() else None

    def save(self, outcome: Outcome) -> None:
        record = {"version": VERSION, "trial": self._settings, "run": dataclasses.asdict(outcome)}
        write_atomic(self._path(Job(outcome.seed, outcome.method)), json.dumps(record))

    def _path(self, job: Job) -> Path:
        return self.folder / f"{job.method}_{job.seed}.json"


def read_outcome(path: Path) -> Outcome:
    try:
        record = json.loads(read_text(path))
        if record["version"] == VERSION:
            return Outcome(**record["run"])
        cause = f"it has version {record['version']}, and only {VERSION} is known"
    except (ValueError, KeyError, TypeError):
        cause = "this is not a run that gzrad trial saved"
    raise InputError(Place(str(path)), f"{cause}. Remove it to repeat that run.")
