"""The rover of worlds/robots/, fitted out for a scenario."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

from radiation_core.resources import share_path

RADIUS, HEIGHT = 0.25, 0.3  # m


def write_rover(folder: Path, **arguments: str | float | bool) -> Path:
    """Write a xacro file that includes the rover with other values for its arguments."""
    rover = quoteattr(str(share_path("worlds/robots/rover.urdf.xacro")).replace("$", "$$"))
    lines = [
        '<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro">',
        *(f'<xacro:arg name="{name}" default="{value}"/>' for name, value in arguments.items()),
        f"<xacro:include filename={rover}/>",
        "</robot>",
    ]
    path = folder / "robot.urdf.xacro"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
