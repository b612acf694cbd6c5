"""The errors that users are meant to read. Any other exception is our bug."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """Where something was written: a file, or the name of an option, and the line if known."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class InputError(Exception):
    """Something that the user gave is wrong. The message has the place, cause and way out."""

    def __init__(self, place: Place | None, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return self.cause if self.place is None else f"{self.place}: {self.cause}"


class RunError(Exception):
    """The input was sound, but something that the work needs failed or is missing."""


class OutOfDataWarning(UserWarning):
    """A value was asked for where the data behind it do not reach."""


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known word that is most like `word`, in any letter case."""
    by_lower = {name.lower(): name for name in known}
    found = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[found[0]] if found else None


def unknown(place: Place | None, what: str, word: str, known: Iterable[str]) -> InputError:
    """Make the error for a misspelt name, with the nearest known one or a short list."""
    names = list(known)
    if match := nearest(word, names):
        advice = f" Did you mean {match!r}?"
    else:
        advice = f" Use one of: {', '.join(names)}." if 0 < len(names) <= 20 else ""
    return InputError(place, f"unknown {what} {word!r}.{advice}")
