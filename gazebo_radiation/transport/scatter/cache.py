"""Banks of collisions on disk, each under the digest of all that it depends on."""

import contextlib
import logging
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gazebo_radiation.transport.scatter.bank_tally import SITE
from gazebo_radiation.transport.scatter.banking import Problem, fill_bank
from gazebo_radiation.transport.scatter.gather import Bank
from radiation_core.errors import InputError, Place
from radiation_core.files import staging
from radiation_core.units import parse_number

FOLDER, LIMIT = "GZRAD_CACHE", "GZRAD_CACHE_LIMIT"  #: Environment variables.
_USUAL_LIMIT = "2000"  # MB
_KEPT = 0.45  # about the most sites for each stop


def check_size(problem: Problem) -> None:
    """Refuse a world whose bank would not fit in the cache."""
    if (size := problem.stops * _KEPT * SITE.itemsize / 1e6) > _limit():
        cause = (
            f"this world's scatter needs about {size:.0f} MB, and the cache's limit is "
            f"{_limit():g} MB. Raise it, widen the tolerance, or turn transport off."
        )
        raise InputError(Place(LIMIT), cause)


def cached_bank(problem: Problem, on_progress: Callable[[float], object]) -> Bank:
    """Return the bank from the cache, or fill it and store it."""
    if bank := stored_bank(problem):
        return bank
    bank = fill_bank(problem, on_progress)
    try:
        write_bank(_path(problem), problem, bank)
        _prune()
    except OSError as error:
        logging.getLogger(__name__).warning(
            f"The scatter cannot be kept in {_folder()}: {error.strerror}. "
            f"Set {FOLDER} to a folder that can be written to."
        )
    return bank


def stored_bank(problem: Problem, path: Path | None = None) -> Bank | None:
    """Return None unless the file is whole, by its checksums, and was made for this problem."""
    path = path or _path(problem)
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if str(stored["digest"]) != problem.digest:
                return None
            bank = Bank(*(stored[name] for name in Bank._fields))
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return bank


def write_bank(path: Path, problem: Problem, bank: Bank) -> None:
    with staging(path) as staged:
        with open(staged.new, "xb") as file:
            np.savez(file, digest=problem.digest, **bank._asdict())
        os.replace(staged.new, path)


def _prune() -> None:
    """Remove the banks that were used longest ago, until the rest are within the limit."""
    with contextlib.suppress(FileNotFoundError):  # Another process is at it too.
        files = [(path.stat(), path) for path in _folder().glob(f"scatter-{'[0-9a-f]' * 32}.npz")]
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            if (total := total + status.st_size) > _limit() * 1e6:
                path.unlink()


def _path(problem: Problem) -> Path:
    return _folder() / f"scatter-{problem.digest}.npz"


def _folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get(FOLDER) or Path(home) / "gazebo_radiation" / "scatter")


def _limit() -> float:
    return parse_number(os.environ.get(LIMIT) or _USUAL_LIMIT, Place(LIMIT))
