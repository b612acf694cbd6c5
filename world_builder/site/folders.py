"""Replacing an output folder whole, and keeping what a user has put in it."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from radiation_core.errors import InputError, Place
from radiation_core.files import (
    check_folder,
    link_or_copy,
    protect_inputs,
    remove_leftovers,
    staging,
)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for parent in {os.path.dirname(name) for name in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(content)


def check_replaceable(folder: Path) -> None:
    """Find out, before long work, that a folder cannot be swapped for another."""
    check_folder(folder)
    remove_leftovers(folder.resolve())
    check_folder(folder.resolve().parent)
    if Path.cwd().is_relative_to(folder.resolve()):
        cause = "the output folder is replaced whole, so run the command from outside it"
        raise InputError(Place(str(folder)), cause)


@contextlib.contextmanager
def replacing(folder: Path, ours: Collection[str], inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` if the block succeeds.

    Args:
        ours: The files in `folder` that may be dropped. All others are carried over.
        inputs: Files that must not be dropped.
    """
    place, folder = Place(str(folder)), folder.resolve()
    if inputs := [path for path in inputs if path.resolve().is_relative_to(folder)]:
        protect_inputs([folder / name for name in ours], inputs)
    try:
        with staging(folder) as (new, old):
            new.mkdir()
            yield new
            if folder.exists():
                owned = {*ours, *(str(up) for name in ours for up in Path(name).parents)}
                _carry_over(folder, new, "", owned, set(ours))
                shutil.copymode(folder, new)
                folder.rename(old)
            new.rename(folder)
    except OSError as error:
        raise InputError(place, f"cannot write the folder: {error.strerror or error}") from None


def _carry_over(old: Path, new: Path, inside: str, owned: set[str], files: set[str]) -> None:
    for entry in list(os.scandir(old / inside)):
        name, is_folder = os.path.join(inside, entry.name), entry.is_dir(follow_symlinks=False)
        if name in files and not is_folder:
            continue
        target = new / name
        if os.path.lexists(target) and not (is_folder and target.is_dir()):
            cause = "this is yours, and the new world needs its name. Move it away."
            raise InputError(Place(entry.path), cause)
        if is_folder:
            if name not in owned:
                target.mkdir(parents=True, exist_ok=True)
            _carry_over(old, new, name, owned, files)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(Path(entry.path), target)
