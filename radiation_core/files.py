"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from radiation_core.errors import InputError, Place

MAX_TEXT_BYTES = 64 * 2**20


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Read UTF-8, UTF-16 or Windows-1252 text, with any line ending and no byte-order mark."""
    place = Place(str(path))
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(place, f"cannot read the file: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(place, f"the file is larger than the limit of {limit / 2**20:g} MiB")
    text = _decode(data)
    if text is None or "\0" in text:
        raise InputError(place, "this is not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str | None:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if wide else ["utf-8-sig", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def write_atomic(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old one or the new one."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        cause = "a file has the name of its folder" if path.parent.is_file() else error.strerror
        raise InputError(Place(str(path)), f"cannot write the file: {cause}") from None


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
