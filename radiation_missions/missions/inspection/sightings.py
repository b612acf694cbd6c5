"""From a picture with depth to plates on the map."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from radiation_core.plates import SIDE
from radiation_core.transforms import Floats, apply
from radiation_missions.missions.inspection.plate_finder import PlateFinder, read_code
from radiation_missions.robot.camera import CameraFrame

_FURTHEST = 2.0  # m
_LEAST_DEPTH = 0.5  # the share of a plate's pixels that must have a depth, and lie in one plane
_TRIES, _SAMPLES = 24, 600
_IN_PLANE = 0.008  # m
_UPRIGHT = math.sin(math.radians(20))
_SIZES = (0.7, 1.6)  # times a frame's. A network's box may hold the whole plate.


class Sighting(NamedTuple):
    """A plate, seen once. Its ID is None if it could not be read, or not be placed.

    Attributes:
        yaw: The direction that it faces.
        weight: How well it is placed, from 0 up.
    """

    id: str | None
    position: Floats
    yaw: float
    weight: float


def sight(frame: CameraFrame, camera: Floats, finder: PlateFinder) -> list[Sighting]:
    """Return the plates in a frame, whose camera has the pose `camera` on the map."""
    found = (_sighting(frame, camera, corners) for corners in finder(frame.colour))
    return [sighting for sighting in found if sighting]


def fit_plane(points: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, float]:
    """Return a point and the normal of the plane of most points, and their share, by RANSAC."""
    a, b, c = points[rng.integers(len(points), size=(3, _TRIES))]
    normals = np.cross(b - a, c - a)
    with np.errstate(invalid="ignore"):
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    fits = np.abs(points @ normals.T - (a * normals).sum(axis=1)) < _IN_PLANE
    inliers = points[fits[:, fits.sum(axis=0).argmax()]]
    for _ in range(2):
        if len(inliers) < 3:
            return a[0], np.array([1.0, 0.0, 0.0]), 0.0
        middle = inliers.mean(axis=0)
        normal = np.linalg.eigh((inliers - middle).T @ (inliers - middle))[1][:, 0]
        inliers = points[np.abs((points - middle) @ normal) < 1.5 * _IN_PLANE]
    return middle, normal, len(inliers) / len(points)


def _sighting(frame: CameraFrame, camera: Floats, corners: Floats) -> Sighting | None:
    inside = np.zeros(frame.depth.shape, np.uint8)
    middle = corners.mean(axis=0)
    cv2.fillConvexPoly(inside, np.rint(middle + 0.9 * (corners - middle)).astype(np.int32), 1)
    rng, pixels = np.random.default_rng(0), np.argwhere(inside)[:, ::-1]
    if not len(pixels):
        return None
    pixels = pixels[rng.integers(len(pixels), size=_SAMPLES)]
    depths, rays = frame.depth[pixels[:, 1], pixels[:, 0]], frame.rays(corners)
    valid = np.isfinite(depths) & (depths > 0)
    if valid.mean() >= _LEAST_DEPTH:
        point, normal, share = fit_plane(frame.rays(pixels[valid]) * depths[valid, None], rng)
        if share * valid.mean() >= _LEAST_DEPTH:
            normal *= -np.sign(normal @ point)
            placed = rays * (point @ normal / (rays @ normal))[:, None]
            sides = np.linalg.norm(placed - np.roll(placed, 1, axis=0), axis=1) / SIDE
            centre, facing = placed.mean(axis=0), camera[:3, :3] @ normal
            distance = float(np.linalg.norm(centre))
            is_plate = _SIZES[0] < sides.min() <= sides.max() < _SIZES[1]
            if not is_plate or distance > _FURTHEST or abs(facing[2]) > _UPRIGHT:
                return None
            weight = float(normal @ centre) ** 2 / distance**6
            yaw = math.atan2(facing[1], facing[0])
            return Sighting(read_code(frame.colour, corners), apply(camera, centre), yaw, weight)
    # With no depth, its height in the picture tells roughly where it is.
    ray = rays.mean(axis=0)
    centre = ray * SIDE / np.ptp(rays[:, 2])
    if np.linalg.norm(centre) > _FURTHEST:
        return None
    back = camera[:3, :3] @ -ray
    return Sighting(None, apply(camera, centre), math.atan2(back[1], back[0]), 0.0)
