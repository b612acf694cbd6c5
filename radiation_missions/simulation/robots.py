"""The robots of worlds/robots/, fitted out for a scenario."""

import functools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import quoteattr

from gazebo_radiation.description.sdf.robots import robot_xml
from radiation_core.resources import share_path

ROVER_RADIUS, ROVER_HEIGHT = 0.25, 0.3  # m
SKID_STEER_RADIUS, SKID_STEER_HEIGHT = 0.52, 0.5  # m


def write_rover(folder: Path, **arguments: str | float | bool) -> Path:
    """Write the rover's URDF, with other values for the arguments of its xacro file."""
    return _write_robot("rover", folder, arguments)


def _write_robot(robot: str, folder: Path, arguments: Mapping[str, str | float | bool]) -> Path:
    file = quoteattr(str(share_path(f"worlds/robots/{robot}.urdf.xacro")).replace("$", "$$"))
    lines = [
        f'<robot name="{robot}" xmlns:xacro="http://www.ros.org/wiki/xacro">',
        *(f'<xacro:arg name="{name}" default="{value}"/>' for name, value in arguments.items()),
        f"<xacro:include filename={file}/>",
        "</robot>",
    ]
    path = folder / "robot.urdf"
    path.write_text(_expanded("\n".join(lines)), encoding="utf-8")
    return path


@functools.cache
def _expanded(xacro: str) -> str:
    """Expand it once, since each of a trial's many runs spawns the same robot."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "robot.urdf.xacro")).write_text(xacro, encoding="utf-8")
        return robot_xml(path)


def skids(is_uneven: bool) -> dict[str, float]:
    """Return the arguments that raise the skids, where they would lift the wheels off a slope."""
    return {"skid_clearance": 0.008} if is_uneven else {}


def write_skid_steer(folder: Path, **arguments: bool) -> Path:
    """Write the skid-steer's URDF, with other values for the arguments of its xacro file."""
    return _write_robot("skid_steer", folder, arguments)
