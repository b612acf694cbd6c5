"""Finding plates in a picture, and reading their codes."""

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.plates import FRAME
from radiation_core.transforms import Floats

Image = NDArray[np.uint8]

_SMALLEST = 24  # pixels along a frame
_CONTRAST = 12  # grey levels
_SIZE = 216  # pixels along a frame that has been straightened
_BAND = round(_SIZE * FRAME)
_LONGEST_ID = 64
_REFINING = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 10, 0.05)


class PlateFinder(Protocol):
    def __call__(self, image: Image) -> list[Floats]:
        """Return each plate's corners (4, 2) in an RGB picture, clockwise, as column and row."""


def find_frames(image: Image) -> list[Floats]:
    """A `PlateFinder` for dark square frames with a light band inside."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    dark = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 8)
    found = []
    for contour in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        # The outline of a hole runs the other way round.
        if len(contour) < 3 * _SMALLEST or cv2.contourArea(contour, True) > -(_SMALLEST**2) / 2:
            continue
        outline = cv2.approxPolyDP(contour, 0.03 * len(contour), True)
        if len(outline) == 4 and cv2.isContourConvex(outline):
            corners = cv2.cornerSubPix(
                grey, outline[::-1].astype(np.float32), (2, 2), (-1, -1), _REFINING
            )[:, 0]
            if _is_framed(_straightened(grey, corners, 36)):
                found.append(corners.astype(np.float64))
    return found


def read_code(image: Image, corners: Floats) -> str | None:
    """Return the ID on a plate. The code's check symbols give that or None, never another."""
    flat = _straightened(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), corners, _SIZE)
    flat = cv2.normalize(flat, None, 0, 255, cv2.NORM_MINMAX)
    try:
        if _is_framed(flat):
            text = _decode(flat, int(np.argmin(corners.sum(axis=1))))
        else:
            text = cv2.QRCodeDetector().detectAndDecode(np.pad(flat, 24, constant_values=255))[0]
    except (cv2.error, UnicodeDecodeError):
        return None
    return text if 0 < len(text) <= _LONGEST_ID and text.isprintable() else None


def _decode(flat: Image, top_left: int) -> str:
    """Read the code in a straightened frame: upright first, and then turned each way."""
    cut, rim = _BAND + _BAND // 3, 3 * _BAND
    inner = np.pad(flat[cut:-cut, cut:-cut], rim, constant_values=255)
    sharp = cv2.addWeighted(inner, 2.0, cv2.GaussianBlur(inner, (0, 0), 4), -1.0, 0)
    low, high = rim + 2 * _BAND - cut, rim + _SIZE - 2 * _BAND - cut
    square = np.array([[low, low], [high, low], [high, high], [low, high]], np.float32) - 0.5
    turned = (np.roll(square, -top_left - turn, axis=0)[None] for turn in range(4))
    return next(filter(None, (cv2.QRCodeDetector().decode(sharp, each)[0] for each in turned)), "")


def _straightened(grey: Image, corners: Floats, size: int) -> Image:
    square = np.array([[0, 0], [size, 0], [size, size], [0, size]], np.float32) - 0.5
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), square)
    return cv2.warpPerspective(grey, warp, (size, size), flags=cv2.INTER_CUBIC)


def _is_framed(flat: Image) -> bool:
    """Tell whether each side has a dark band, and a lighter one inside it."""
    band = round(len(flat) * FRAME)
    sides = np.array([np.rot90(flat, turn)[: 2 * band, 2 * band : -2 * band] for turn in range(4)])
    outer, inner = sides.reshape(4, 2, -1).mean(axis=2).T
    return bool((inner > outer + _CONTRAST).all())
