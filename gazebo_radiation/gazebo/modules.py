"""Gazebo's Python modules, whose names differ in each release."""

import functools
import importlib
import importlib.util
import os
import shutil
from typing import Any

from radiation_core.errors import RunError

# Jetty, Ionic, Harmonic
_RELEASES = [
    ("gz.transport", "gz.msgs"),
    ("gz.transport14", "gz.msgs11"),
    ("gz.transport13", "gz.msgs10"),
]


@functools.cache
def _names() -> tuple[str, str] | None:
    if importlib.util.find_spec("gz") is None:
        return None
    found = (pair for pair in _RELEASES if all(map(importlib.util.find_spec, pair)))
    return next(found, None)


def missing() -> str | None:
    """Say what to install if Gazebo's Python modules are not here. Imports none of them."""
    if _names() is not None:
        return None
    if shutil.which("gz") is None:
        return "Gazebo is not installed. In a checkout, `./run` installs it."
    numbers = {"kilted": (14, 11), "lyrical": (15, 12), "rolling": (15, 12)}
    transport, msgs = numbers.get(os.environ.get("ROS_DISTRO", ""), (13, 10))
    return (
        "Gazebo is here, but its Python modules are not. Install them: "
        f"python3-gz-transport{transport} and python3-gz-msgs{msgs}, or your release's numbers."
    )


def _require() -> tuple[str, str]:
    names = _names()
    if names is None:
        raise RunError(missing())
    return names


def transport() -> Any:
    """Return the gz-transport module."""
    return importlib.import_module(_require()[0])


@functools.cache
def message(name: str) -> Any:
    """Return a message class, named by its file and itself, such as `twist.Twist`."""
    file, kind = name.split(".")
    return getattr(importlib.import_module(f"{_require()[1]}.{file}_pb2"), kind)
