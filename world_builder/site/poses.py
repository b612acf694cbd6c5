"""Poses as SDF's six numbers."""

import math

from radiation_core.transforms import Floats, from_xyz_rpy
from world_builder.site.records import Pose


def at(x: float = 0.0, y: float = 0.0, z: float = 0.0, yaw: float = 0.0) -> Pose:
    """Return an upright pose."""
    return (float(x), float(y), float(z), 0.0, 0.0, float(yaw))


def is_upright(pose: Pose) -> bool:
    return pose[3] == 0 and pose[4] == 0


def compose(parent: Pose, child: Pose) -> Pose:
    """Return a pose that is given in the frame of `parent`, in the frame that `parent` is in."""
    if not is_upright(parent):
        return from_matrix(from_xyz_rpy(*parent) @ from_xyz_rpy(*child))
    (px, py, pz, _, _, turn), (x, y, z, roll, pitch, yaw) = parent, child
    c, s = math.cos(turn), math.sin(turn)
    return (px + c * x - s * y, py + s * x + c * y, pz + z, roll, pitch, turn + yaw)


def from_matrix(matrix: Floats) -> Pose:
    (xx, xy, xz, x), (yx, yy, yz, y), (zx, _, _, z) = matrix[:3].tolist()
    yaw = math.atan2(yx, xx)
    c, s = math.cos(yaw), math.sin(yaw)
    # The roll is taken after undoing the yaw, so it is right even where the yaw is arbitrary.
    roll = math.atan2(s * xz - c * yz, c * yy - s * xy)
    return (x, y, z, roll, math.atan2(-zx, math.hypot(xx, yx)), yaw)
