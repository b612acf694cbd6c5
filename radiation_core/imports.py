"""Importing late, and telling why another project's library did not import."""

import contextlib
import importlib
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

from radiation_core.errors import RunError

_OURS = ("__main__", "gazebo_radiation", "radiation_", "world_builder")


def import_failure(error: BaseException) -> str | None:
    """Say which library `error` kept from importing, and why. Return None for any other error."""
    modules = [
        frame.f_globals.get("__name__")
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ModuleNotFoundError):
        modules.append(error.name)
    for module in modules:
        if module and not module.startswith(_OURS):
            return (
                f"{module.partition('.')[0]} cannot be imported ({type(error).__name__}: {error}). "
                "`gzrad doctor` checks the installation."
            )
    return import_failure(error.__cause__) if error.__cause__ else None


def lazy_attribute(package: str, modules: Mapping[str, str], name: str) -> Any:
    """Return `name` from the module of `package` that `modules` gives for it, for `__getattr__`."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(f"{package}.{modules[name]}")
    except AttributeError as error:
        # Python would take this to mean that the package lacks the name, and drop the cause.
        raise ImportError(import_failure(error) or str(error)) from error
    return getattr(module, name)


@contextlib.contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failure to import one of setup.py's extras into the command that installs it."""
    try:
        yield
    except ImportError:
        cause = f"{purpose} needs the extra `{extra}`: pip install '.[{extra}]' in a checkout"
        raise RunError(cause) from None
