"""A container's face as two small maps, of relief and of rust, and what changed between two."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.plates import FOOT, MARGIN, SIDE
from radiation_core.transforms import Floats
from radiation_missions.missions.inspection.containers import Container

Surface = NDArray[np.float32]
"""(2, rows, columns): how far each cell stands out, in m, and its share of rust. NaN if unseen."""

_CELL = 0.03  # m
_SKIN = 0.06  # m. A point that is further from the ideal shape belongs to something else.
_RIM = 0.8  # of the radius. Beyond it the side is seen too obliquely.
_RUST_HUES = (2, 17)  # in OpenCV's half degrees: red-brown to orange
_RUST_SATURATION = 90  # of 255
_FEWEST = 12  # cells


def surface(points: Floats, colours: NDArray[np.uint8], container: Container) -> Surface:
    """Map points (n, 3) and their RGB colours, as seen along the plate's normal."""
    cos, sin = math.cos(container.yaw), math.sin(container.yaw)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    out, across, up = ((points - container.centre) @ turn).T
    kind, radius = container.kind, container.kind.radius
    if kind.plate == "side":
        half = kind.length / 2 - _CELL
        relief = np.hypot(out, across) - radius
        on_it = (out > 0) & (np.abs(across) < _RIM * radius) & (np.abs(up) < half)
    else:
        half, relief = radius, out - kind.depth
        on_it = np.hypot(across, up) < radius - _CELL / 2
    rim = SIDE / 2 + MARGIN + _CELL / 2
    on_it &= (np.abs(relief) < _SKIN) & ((np.abs(across) > rim) | (up > rim) | (up < -rim - FOOT))
    shape = math.ceil(2 * half / _CELL), math.ceil(2 * radius / _CELL)
    if not on_it.any():
        return np.full((2, *shape), np.nan, np.float32)
    rows, columns = ((up + half) / _CELL)[on_it], ((across + radius) / _CELL)[on_it]
    cells = np.ravel_multi_index((rows.astype(int), columns.astype(int)), shape)
    hue, saturation, _ = cv2.cvtColor(colours[on_it][None], cv2.COLOR_RGB2HSV)[0].T
    rust = (hue >= _RUST_HUES[0]) & (hue <= _RUST_HUES[1]) & (saturation > _RUST_SATURATION)
    sums = [np.bincount(cells, values, math.prod(shape)) for values in (None, relief[on_it], rust)]
    means = np.array(sums[1:]) / np.where(sums[0] >= 4, sums[0], np.nan)
    return means.reshape(2, *shape).astype(np.float32)


def compare(before: Surface, after: Surface) -> tuple[float, float] | None:
    """Return the swelling, in m, and the share of the face that has rusted, if both were seen.

    A shift of the whole container, or of the robot's pose, is taken out first. Swelling is how much
    more the outermost row stands out than the innermost. A row's dents are passed over.
    """
    if before.shape != after.shape or np.isfinite(change := after - before)[0].sum() < _FEWEST:
        return None
    relief, rust = change
    seen = np.isfinite(relief)
    across = np.broadcast_to(np.linspace(-1, 1, seen.shape[1]), seen.shape)
    slopes = [
        np.polyfit(x[s], y[s], 1)[0]
        for x, y, s in zip(across, relief, seen, strict=True)
        if s.sum() > 3
    ]
    if len(slopes) < 3:
        return 0.0, float(rust[seen].mean())
    relief = (relief - np.median(slopes) * across)[seen.sum(axis=1) > 3]
    rows = np.nanquantile(relief, 0.8, axis=1)
    return float(np.ptp(np.convolve(rows, np.ones(3) / 3, "valid"))), float(rust[seen].mean())
