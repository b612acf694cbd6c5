"""ROS 2, Gazebo, Nav2, and the driver with which Gazebo renders."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from gazebo_radiation.gazebo import modules
from gazebo_radiation.installation.diagnosis import Diagnosis, attempt, finding
from gazebo_radiation.installation.libraries import try_import

_EGL_VENDORS = "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"
# For each series of Nav2, the first patch whose keepout filter redraws a mask that has changed.
_LIVE_MASKS = {(1, 1): 20, (1, 3): 10, (1, 4): 3}


def robotics() -> Iterator[Diagnosis]:
    """Look for each of them."""
    yield _ros()
    install = modules.install_command()
    yield finding("Gazebo", _gazebo(), install, "simulation")
    yield finding("Gazebo's modules", _gazebo_modules(), install, "simulation")
    yield _nav2(os.environ.get("ROS_DISTRO", "jazzy"))
    mesa = "sudo apt install libegl-mesa0 libgl1-mesa-dri"
    yield finding("EGL", _egl(), mesa, "simulated cameras and lidars")


def takes_live_masks(version: str) -> bool:
    """Tell whether the keepout filter of this version of Nav2 follows a mask that changes."""
    major, minor, patch = map(int, version.split("."))
    if (major, minor) in _LIVE_MASKS:
        return patch >= _LIVE_MASKS[major, minor]
    return (major, minor) > max(_LIVE_MASKS)


def _ros() -> Diagnosis:
    ok, found = try_import("rclpy", "tf2_msgs.msg")
    setups = sorted(Path("/opt/ros").glob(f"{os.environ.get('ROS_DISTRO', '*')}/setup.bash"))
    fix = f"source {setups[-1]}" if setups else "./run doctor"
    return finding("ROS 2", (ok, os.getenv("ROS_DISTRO", found) if ok else found), fix, "the nodes")


def _gazebo() -> tuple[bool, str]:
    if shutil.which("gz") is None:
        return False, "the program gz is not on the PATH"
    ok, found = attempt(["gz", "sim", "--versions"])
    if ok and re.match(r"\d+\.", found):
        return True, f"gz sim {found}"
    return False, f"`gz sim --versions` gives: {found}"


def _gazebo_modules() -> tuple[bool, str]:
    if (names := modules.names()) is None:
        return False, modules.gap()
    transport, messages = names
    ok, found = try_import(transport, f"{messages}.clock_pb2")
    return ok, " and ".join(names) if ok else found


def _nav2(distro: str) -> Diagnosis:
    name, job = "Nav2", "steering by the mask"
    install = f"sudo apt update && sudo apt install ros-{distro}-navigation2"
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    manifests = (Path(prefix, "share/nav2_costmap_2d/package.xml") for prefix in prefixes)
    if (manifest := next(filter(Path.is_file, manifests), None)) is None:
        return finding(name, (False, "not in any sourced workspace"), install, job)
    version = ElementTree.parse(manifest).findtext("version", "").strip()
    if takes_live_masks(version):
        return finding(name, (True, version), install, job)
    found = (
        f"{version}, whose keepout filter may keep the costs of an old mask. "
        "It takes 1.1.20 on Humble, 1.3.10 on Jazzy, or a release after 1.4.2."
    )
    return finding(name, (False, found), install, job)


def _egl() -> tuple[bool, str]:
    folders = os.environ.get("__EGL_VENDOR_LIBRARY_DIRS") or _EGL_VENDORS
    drivers = [
        str(file) for each in folders.split(os.pathsep) for file in Path(each).glob("*.json")
    ]
    return bool(drivers), ", ".join(sorted(drivers)) or f"no driver is named in {folders}"
