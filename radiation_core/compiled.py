"""The two decorators for numba code: `compiled` for entry points, `inlined` for their parts.

Neither uses fastmath, because the triangle test depends on IEEE rounding. Division by zero gives
inf or NaN, as in numpy, and indices are not checked.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile `function` on first use, keep the code on disk, and run it without the GIL.

    numba notices a change only in the function's own file. Here the cache is also keyed on every
    source in that folder, so the function may call compiled code from any of them.
    """
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    _notice().functions.add(function)
    try:
        # For a read-only install, numba falls back on the user's cache folder.
        return cast(Function, numba.jit(nopython=True, cache=True, **options)(function))
    except RuntimeError:
        _warn_of_no_cache()
        return cast(Function, numba.jit(nopython=True, **options)(function))


def inlined(function: Function) -> Function:
    """Compile `function` into its compiled callers. It counts no references, so cannot allocate."""
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


class _CompileNotice(event.Listener):
    """Says once that we are compiling. numba reports only what it did not find in its cache."""

    def __init__(self) -> None:
        self.functions: set[Callable[..., Any]] = set()
        self._is_given = False

    def on_start(self, started: event.Event) -> None:
        if not self._is_given and started.data["dispatcher"].py_func in self.functions:
            self._is_given = True
            logging.getLogger(__name__).warning(
                "Compiling for this machine, which can take a minute. Later runs reuse the result."
            )

    def on_end(self, ended: event.Event) -> None:
        """There is nothing to add."""


@cache
def _notice() -> _CompileNotice:
    event.register("numba:compile", notice := _CompileNotice())
    return notice


@cache
def _digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("[!.]*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "No folder can hold compiled code, so every start compiles it again. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )
