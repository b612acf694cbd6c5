"""Calling a user's code in a process of its own, so that it may raise, crash or hang."""

import contextlib
import faulthandler
import os
import pickle
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from radiation_core.errors import InputError, RunError
from radiation_core.files import write_atomic
from radiation_core.processes import Child, python_command
from radiation_core.user_code import blame

T = TypeVar("T")

_TIMEOUT = re.compile(r"^Timeout \(.*\)!$", re.M)  # as faulthandler writes it
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.M)


class IsolatedError(Exception):
    """The call gave no result. The message is one line, which says why."""


def call_alone(call: Callable[[], T], folder: Path, log: Path | None = None) -> T:
    """Return what a picklable `call` does in a new Python, whose working folder is `folder`.

    A new process also sees each edit of the user's modules, which a Dask worker would not.

    Args:
        log: Where to keep what it prints, if anything.
    """
    with tempfile.TemporaryDirectory(prefix="gzrad-method-") as scratch:
        Path(scratch, "call").write_bytes(pickle.dumps(call))
        command = [*python_command(f"from {__name__} import serve; serve()"), scratch, str(folder)]
        env = os.environ | {"TMPDIR": scratch, "PYTHONUNBUFFERED": "1"}
        with Child("the method", command, env) as child:
            child.wait()
            if (printed := child.output()) and log:
                write_atomic(log, printed)
            if not (answer := Path(scratch, "answer")).exists():
                raise IsolatedError(_why_silent(child, printed, folder))
        cause, result = pickle.loads(answer.read_bytes())
    if cause:
        raise IsolatedError(cause)
    return result


@contextlib.contextmanager
def watchdog(patience: float | None) -> Iterator[None]:
    """End this process, and print where it was, unless the block ends within so many s."""
    if patience is None:
        yield
        return
    faulthandler.dump_traceback_later(patience, exit=True, file=2)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    scratch, folder = map(Path, sys.argv[1:])
    sys.dont_write_bytecode = True  # Python would miss an edit that is made within a second.
    cause, result = "", None
    try:
        os.chdir(folder)
        result = pickle.loads((scratch / "call").read_bytes())()
    except (InputError, RunError) as error:
        cause = str(error)
    except Exception as error:
        traceback.print_exc()
        cause = blame(error)
    write_atomic(scratch / "answer", pickle.dumps((cause, result)))
    os._exit(0)  # A thread of the user's may never end.


def _why_silent(child: Child, printed: str, folder: Path) -> str:
    if timeout := _TIMEOUT.search(printed):
        frames = _FRAME.findall(printed, timeout.end())
        own = [frame for frame in frames if Path(frame[0]).is_relative_to(folder)] or frames
        where = "".join(f", in {name} at {file}:{line}" for file, line, name in own[:1])
        return f"it took longer than --patience allows{where}"
    try:
        child.check()
    except RunError as error:
        return str(error).partition("\n")[0]
    raise AssertionError("it has ended")
