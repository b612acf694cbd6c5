"""Files are written whole and together, and a writer that is killed leaves nothing for good."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from radiation_core import files
from radiation_core.errors import InputError

KILLED = """
import os, pathlib, sys
from radiation_core.files import write_atomic
os.fsync = lambda _: os.kill(os.getpid(), 9)
write_atomic(pathlib.Path(sys.argv[1]), "half")
"""


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_next_write_removes_what_a_killed_writer_left(write, tmp_path):
    path = write("old", "map[1].csv")
    write("of an earlier release", ".map[1].csv.0123abcd.part")
    write("the user's", "notes.part")
    killed = subprocess.run([sys.executable, "-c", KILLED, path], timeout=60)
    assert (killed.returncode, path.read_text()) == (-signal.SIGKILL, "old")

    files.write_atomic(path, "new")

    assert contents(tmp_path) == {"map[1].csv": "new", "notes.part": "the user's"}


def test_a_writer_that_is_still_at_work_keeps_its_part(tmp_path):
    with files.staging(tmp_path / "a") as (new, _):
        new.write_text("slow")
        files.write_atomic(tmp_path / "a", "quick")

        assert new.read_text() == "slow"


def test_a_failure_on_the_last_file_puts_the_others_back(write, tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        if target.name == "last":
            raise OSError(errno.ENOSPC, "No space left on device")
        real(source, target)

    paths = [write("old", "first"), tmp_path / "made/second", tmp_path / "last"]
    monkeypatch.setattr(os, "replace", replace)

    with pytest.raises(InputError, match="last: cannot write the file: No space"):
        files.write_together(dict.fromkeys(paths, "new"))

    assert contents(tmp_path) == {"first": "old"}
