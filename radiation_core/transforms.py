"""Rigid poses as 4 × 4 matrices. Quaternions are x, y, z, w, as in ROS.

SciPy's Rotation is slow to import, and these run at every start and for every pose message.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def from_xyz_rpy(
    x: float = 0, y: float = 0, z: float = 0, roll: float = 0, pitch: float = 0, yaw: float = 0
) -> Floats:
    """Return the pose that SDF and URDF mean: turns about the fixed x, y and z, in that order."""
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
            [-sp, cp * sr, cp * cr, z],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def _quaternion_table() -> Floats:
    """Return T such that a unit quaternion's rotation is R[i, j] = q[a] q[b] T[a, b, i, j]."""
    table = np.zeros((4, 4, 3, 3))
    table[3, 3] = np.eye(3)
    for i in range(3):
        table[i, i] -= np.eye(3)
        table[3, i] = 2 * np.cross(np.eye(3), np.eye(3)[i])
        for j in range(3):
            table[i, j, i, j] += 2
    return table.reshape(16, 9)


_TABLE = _quaternion_table()


def from_quaternion(position: ArrayLike, quaternion: ArrayLike) -> Floats:
    """Return poses (..., 4, 4) from positions (..., 3) and quaternions (..., 4) of any norm."""
    q = np.asarray(quaternion, dtype=np.float64)
    shape = q.shape[:-1]
    products = (q[..., :, None] * q[..., None, :]).reshape(*shape, 16)
    rotation = products @ _TABLE / (q * q).sum(axis=-1, keepdims=True)
    pose = np.zeros((*shape, 4, 4))
    pose[..., :3, :3] = rotation.reshape(*shape, 3, 3)
    pose[..., :3, 3] = position
    pose[..., 3, 3] = 1.0
    return pose


def to_quaternion(pose: Floats) -> tuple[float, float, float, float]:
    """Return the unit quaternion of one pose's rotation, with w ≥ 0."""
    # The matrix below is 4 q qᵀ; its largest row is the best conditioned multiple of q.
    # It is in plain floats, since a call to numpy costs more than all of this arithmetic.
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = pose[:3, :3].tolist()
    form = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    x, y, z, w = form[max(range(4), key=lambda i: form[i][i])]
    norm = math.hypot(x, y, z, w) * (-1 if w < 0 else 1)
    return x / norm, y / norm, z / norm, w / norm


def invert(pose: Floats) -> Floats:
    """Return the inverse of one pose."""
    inverse = np.eye(4)
    inverse[:3, :3] = pose[:3, :3].T
    inverse[:3, 3] = -pose[:3, :3].T @ pose[:3, 3]
    return inverse


def apply(pose: Floats, points: Floats | Sequence[float]) -> Floats:
    """Return points (..., 3), given in the pose's frame, in the frame of its parent."""
    return np.asarray(points, dtype=np.float64) @ pose[:3, :3].T + pose[:3, 3]
