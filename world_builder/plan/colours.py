"""Giving each pixel of a picture one of the legend's colours."""

from collections.abc import Sequence

import cv2
import numpy as np

from world_builder.plan.edges import UNMATCHED, Labels, settle
from world_builder.plan.pictures import PlanImage
from world_builder.recipe.entries import Rgb

MAX_COLOURS = 250
_NEAR, _NEAR_IF_LOSSY = 6.0, 50.0  # as distances in red, green and blue


def label_pixels(picture: PlanImage, colours: Sequence[Rgb], warnings: list[str]) -> Labels:
    """Return each pixel's index in `colours`. The first of them shows through what is transparent.

    Raises:
        InputError: A pixel is none of the colours, and no blend of those round it.
    """
    shape, palette = picture.pixels.shape[:2], np.array(colours, np.float32)
    # A drawing is long runs of few colours, so only the runs are looked at.
    packed = np.ascontiguousarray(picture.pixels).view(np.uint32).ravel()
    starts = np.flatnonzero(np.concatenate([[True], packed[1:] != packed[:-1]]))
    distinct, of_run = np.unique(packed[starts], return_inverse=True)
    lengths = np.diff(starts, append=packed.size)

    def spread(values: np.ndarray) -> np.ndarray:
        return np.repeat(values[of_run], lengths, axis=0).reshape(*shape, *values.shape[1:])

    rgba = distinct.view(np.uint8).reshape(-1, 4).astype(np.float32)
    shown = palette[0] + (rgba[:, :3] - palette[0]) * rgba[:, 3:] / 255
    distances, indices = cv2.batchDistance(shown, palette, cv2.CV_32F, normType=cv2.NORM_L2, K=1)
    nearest, distance = indices.ravel().astype(np.uint8), distances.ravel()
    nearest[distance > (_NEAR_IF_LOSSY if picture.is_lossy else _NEAR)] = UNMATCHED
    if not picture.is_lossy and (nearest != UNMATCHED).all():
        return spread(nearest)
    flat = picture._replace(pixels=spread(np.rint(shown).astype(np.uint8)))
    errors = spread(np.minimum(distance, 255).astype(np.uint8))
    return settle(flat, palette, spread(nearest), errors, warnings)
