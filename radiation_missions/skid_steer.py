"""The skid-steer of worlds/robots/, fitted out for a scenario."""

from pathlib import Path

from radiation_missions.rover import write_robot

RADIUS, HEIGHT = 0.52, 0.5  # m


def write_skid_steer(folder: Path, **arguments: bool) -> Path:
    """Write a xacro file that includes the skid-steer with other values for its arguments."""
    return write_robot("skid_steer", folder, arguments)
