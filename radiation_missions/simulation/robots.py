"""The robots of worlds/robots/, fitted out for a scenario."""

from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import quoteattr

from radiation_core.resources import share_path

ROVER_RADIUS, ROVER_HEIGHT = 0.25, 0.3  # m
SKID_STEER_RADIUS, SKID_STEER_HEIGHT = 0.52, 0.5  # m


def write_rover(folder: Path, **arguments: str | float | bool) -> Path:
    """Write a xacro file that includes the rover with other values for its arguments."""
    return _write_robot("rover", folder, arguments)


def _write_robot(robot: str, folder: Path, arguments: Mapping[str, str | float | bool]) -> Path:
    file = quoteattr(str(share_path(f"worlds/robots/{robot}.urdf.xacro")).replace("$", "$$"))
    lines = [
        f'<robot name="{robot}" xmlns:xacro="http://www.ros.org/wiki/xacro">',
        *(f'<xacro:arg name="{name}" default="{value}"/>' for name, value in arguments.items()),
        f"<xacro:include filename={file}/>",
        "</robot>",
    ]
    path = folder / "robot.urdf.xacro"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def skids(is_uneven: bool) -> dict[str, float]:
    """Return the arguments that raise the skids, where they would lift the wheels off a slope."""
    return {"skid_clearance": 0.008} if is_uneven else {}


def write_skid_steer(folder: Path, **arguments: bool) -> Path:
    """Write a xacro file that includes the skid-steer with other values for its arguments."""
    return _write_robot("skid_steer", folder, arguments)
