"""Pictures of one plate on a wall, drawn from a pinhole's formula."""

import cv2
import numpy as np

from radiation_missions.robot.camera import CameraFrame
from world_builder.recipe.plates import plate_image

FOCAL, CENTRE = 420.0, (319.5, 239.5)
PIXELS_PER_M, FRAME_CENTRE = 1350, 11 + 108  # in the plate's image


def view(text, place=(0.8, 0.0, 0.0), yaw=np.pi, seed=0):
    """The camera is at the origin. The frame's centre is at `place`, and it faces `yaw`."""
    rng, normal = np.random.default_rng(seed), np.array([np.cos(yaw), np.sin(yaw), 0.0])
    rows, columns = np.indices((960, 1280)) / 2 - 0.25
    rays = np.dstack([0 * rows + FOCAL, CENTRE[0] - columns, CENTRE[1] - rows]) / FOCAL
    depth = normal @ place / (rays @ normal)
    on_wall = rays * depth[..., None] - place
    right, down = on_wall @ [-normal[1], normal[0], 0.0], -on_wall[..., 2]
    maps = [(part * PIXELS_PER_M + FRAME_CENTRE - 0.5).astype("f4") for part in (right, down)]
    grey = cv2.remap(plate_image(text), *maps, cv2.INTER_LINEAR, borderValue=170)
    grey, depth = (cv2.resize(a, (640, 480), interpolation=cv2.INTER_AREA) for a in (grey, depth))
    grey = (0.8 * grey + rng.normal(10, 2, grey.shape)).clip(0, 255).astype(np.uint8)
    depth = np.where(depth > 0, depth + rng.normal(0, 0.002, depth.shape), np.inf).astype("f4")
    return CameraFrame(0.0, np.dstack([grey] * 3), depth, (FOCAL, FOCAL), CENTRE, np.eye(4))
