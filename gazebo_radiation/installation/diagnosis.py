"""One result of looking at the installation."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

_PATIENCE = 120  # s


@dataclass(frozen=True)
class Diagnosis:
    """What was found of one thing.

    Attributes:
        name: The thing.
        ok: Whether it works.
        found: Its version or place, or else what is wrong.
        fix: The shell command that closes the gap, if there is a gap.
        needed_for: What does not work without it. "everything" makes the gap an error.
    """

    name: str
    ok: bool
    found: str
    fix: str | None
    needed_for: str


def finding(name: str, result: tuple[bool, str], fix: str, needed_for: str) -> Diagnosis:
    """Make a finding from whether a thing works and what was seen."""
    ok, found = result
    return Diagnosis(name, ok, found, None if ok else fix, needed_for)


def attempt(command: Sequence[str]) -> tuple[bool, str]:
    """Run a command. Return whether it worked, and the last line of its output or its error."""
    try:
        # Away from the working folder, whose files would hide Python modules of the same name.
        done = subprocess.run(
            command, cwd=os.sep, capture_output=True, text=True, errors="replace", timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    return done.returncode == 0, lines[-1] if lines else f"exit status {done.returncode}"
