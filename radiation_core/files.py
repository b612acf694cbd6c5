"""Reading text as people save it, and writing files whole or not at all."""

import contextlib
import errno
import fcntl
import glob
import logging
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from radiation_core.errors import InputError, Place

MAX_TEXT_BYTES = 64 * 2**20
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns of what `read_text` refuses.


@contextlib.contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """Open a user's file for its bytes. A failure to open or to read it is an `InputError`."""
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(Place(str(path)), f"cannot read the file: {error.strerror}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file or a pipe of up to `limit` bytes."""
    with open_input(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        cause = f"the file is larger than the limit of {limit / 2**20:g} MiB"
        raise InputError(Place(str(path)), cause)
    return data


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Read UTF-8, UTF-16 or Windows-1252 text, with any line ending and no byte-order mark."""
    from bs4 import UnicodeDammit  # Its 40 ms are spared where no file is read.

    decoded = UnicodeDammit(read_bytes(path, limit), user_encodings=["utf-8", "cp1252"])
    text, is_damaged = decoded.unicode_markup or "", decoded.contains_replacement_characters
    # Any other encoding was guessed, and a wrong guess could change the µ of a unit.
    if text and (decoded.original_encoding not in _ENCODINGS or is_damaged or "\0" in text):
        raise InputError(Place(str(path)), "this is not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomic(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old one or the new one."""
    write_together({path: content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Write each file as `write_atomic` does, and all or none: a failure leaves all as it was."""
    with contextlib.ExitStack() as clean_up, contextlib.ExitStack() as undo:
        staged = {}
        try:
            for path, content in files.items():
                if path.is_dir():
                    raise OSError(errno.EISDIR, "a folder has its name")
                staged[path] = clean_up.enter_context(staging(path))
                with open(staged[path].new, "xb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(file.fileno())
            for path, (new, old) in staged.items():
                if len(files) > 1:
                    if os.path.lexists(path):
                        link_or_copy(path, old)
                    undo.callback(_put_back, old, path)
                os.replace(new, path)
        except OSError as error:
            is_file = os.path.isfile(path.parent)
            cause = "a file has the name of its folder" if is_file else error.strerror
            raise InputError(Place(str(path)), f"cannot write the file: {cause}") from None
        undo.pop_all()


def _put_back(old: Path, path: Path) -> None:
    with contextlib.suppress(OSError):  # The error to report is the one that led here.
        if os.path.lexists(old):
            os.replace(old, path)
        else:
            path.unlink()


def link_or_copy(source: Path, target: Path) -> None:
    """Give a file a second name, or copy it on a file system that has no hard links."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


class Staged(NamedTuple):
    """Free names for what will replace a file or folder, and for the old one in the meantime."""

    new: Path
    old: Path


@contextlib.contextmanager
def staging(path: Path) -> Iterator[Staged]:
    """Yield names in a hidden `.part` folder beside `path`, which is locked while it is in use.

    It is removed afterwards or, after a kill, by the next write to `path`. So are the folders that
    were made for `path`, if they stay empty.
    """
    with contextlib.ExitStack() as clean_up:
        for parent in reversed([p for p in path.parents if not p.exists()]):
            parent.mkdir(exist_ok=True)
            clean_up.callback(_remove_if_empty, parent)
        remove_leftovers(path)
        while True:  # Another writer may take the folder for a leftover before it is locked.
            part = path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.part")
            part.mkdir(parents=True)
            clean_up.callback(_discard, part, path)
            with contextlib.suppress(FileNotFoundError):
                clean_up.callback(os.close, lock := os.open(part, os.O_RDONLY))
                with contextlib.suppress(OSError):  # With no locks, nothing counts as left over.
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if part.exists():
                break
        yield Staged(part / "new", part / "old")


def remove_leftovers(path: Path) -> None:
    """Clear up after writers of `path` that were killed. A live one holds a lock."""
    for part in path.parent.glob(f".{glob.escape(path.name[:100])}.{'[0-9a-f]' * 8}.part"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as clean_up:
            clean_up.callback(os.close, lock := os.open(part, os.O_RDONLY | os.O_NOFOLLOW))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _discard(part, path)


def _discard(part: Path, path: Path) -> None:
    """Remove a `.part`. A folder that was moved aside, and not replaced, is first put back."""
    if (part / "old").is_dir() and (part / "new").exists():
        (part / "old").rename(path)
    if part.is_file():
        part.unlink()
    shutil.rmtree(part, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def check_folder(folder: Path) -> None:
    """Find out now, and not after long work, that a folder cannot be written to."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        raise InputError(Place(str(existing)), "this is not a folder that can be written to")


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to go on if one of the outputs would replace one of the inputs."""
    read = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in read:
            raise InputError(Place(str(path)), "this is an input. Choose another output folder.")
