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
def names() -> tuple[str, str] | None:
    """Return the names of the transport and message modules that are here. Imports neither."""
    package = importlib.util.find_spec("gz")
    if package is None or package.submodule_search_locations is None:
        return None
    found = (pair for pair in _RELEASES if all(map(importlib.util.find_spec, pair)))
    return next(found, None)


def install_command() -> str:
    """Return the command that installs Gazebo and its Python modules for the sourced ROS 2."""
    distro = os.environ.get("ROS_DISTRO")
    if distro in (None, "humble"):
        return "./run doctor"
    packages = (f"ros-{distro}-gz-{name}-vendor" for name in ("sim", "tools", "transport", "msgs"))
    return f"sudo apt update && sudo apt install {' '.join(packages)}"


def gap() -> str:
    """Say why there are no Python modules."""
    if os.environ.get("ROS_DISTRO") == "humble":
        return (
            "Humble's Gazebo is Fortress, which has no Python modules. "
            "The layer runs on Humble, but the simulator does not."
        )
    if shutil.which("gz") is None:
        return "Gazebo is not installed."
    return "Gazebo is here, but its Python modules are not."


def missing() -> str | None:
    """Say what to install if Gazebo's Python modules are not here."""
    if names() is not None:
        return None
    command = install_command()
    where = "In a checkout, this installs" if command.startswith("./run") else "This installs"
    return f"{gap()} {where} Gazebo with its modules: {command}"


def _require() -> tuple[str, str]:
    if (found := names()) is None:
        raise RunError(missing())
    return found


def transport() -> Any:
    """Return the gz-transport module."""
    return importlib.import_module(_require()[0])


@functools.cache
def message(name: str) -> Any:
    """Return a message class, named by its file and itself, such as `twist.Twist`."""
    file, kind = name.split(".")
    return getattr(importlib.import_module(f"{_require()[1]}.{file}_pb2"), kind)
