"""The two decorators for numba code: `compiled` for entry points, `inlined` for their parts.

Neither uses fastmath, because the triangle test depends on IEEE rounding. Division by zero gives
inf or NaN, as in numpy, and indices are not checked.
"""

import ast
import hashlib
import logging
import sys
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
    module of ours that this file imports, directly or not.
    """
    function.__qualname__ += "_" + source_digest(function.__module__)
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
def source_digest(module: str) -> str:
    """Hash a module's source, and that of each module of its project that it imports, in turn."""
    files = {name: _file(name) for name in (__name__, module)}
    roots = {_root(name) for name in files}
    waiting = list(files)
    while waiting:
        for name in _imports(files[waiting.pop()]) - files.keys():
            if _root(name) in roots:
                files[name] = _file(name)
                waiting.append(name)
    return hashlib.sha256(b"".join(files[name].read_bytes() for name in sorted(files))).hexdigest()[
        :12
    ]


def _file(module: str) -> Path:
    return Path(getattr(sys.modules.get(module), "__file__", None) or "")


def _root(module: str) -> Path | None:
    """Return the project's folder: a top package's own, or the one that a lone module lies in."""
    file = _file(module.partition(".")[0])
    return file.parent if file.suffix == ".py" and _file(module).suffix == ".py" else None


@cache
def _imports(file: Path) -> set[str]:
    """Name what a file may import at its top level, where compiled code finds its callees."""
    names = set()
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "No folder can hold compiled code, so every start compiles it again. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )
