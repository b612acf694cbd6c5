"""Printed labels, as textures."""

import functools
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

ASPECT = 8 / 3
_GLYPH = 30, 56  # pixels
_MARGIN = 12


def label_png(text: str) -> bytes:
    """Return black text on white, `ASPECT` times as wide as it is high."""
    line = printed(text)
    height = round(max(line.shape[1] + 2 * _MARGIN, ASPECT * line.shape[0]) / ASPECT)
    image = np.full((height, round(height * ASPECT)), 255, np.uint8)
    top, left = (np.subtract(image.shape, line.shape) // 2).tolist()
    image[top : top + line.shape[0], left : left + line.shape[1]] = line
    return bytes(cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))[1])


def printed(text: str) -> NDArray[np.uint8]:
    """Return one line of black on white, with no margin."""
    return np.hstack([_glyph(letter) for letter in text or " "])


@functools.cache
def _glyph(letter: str) -> NDArray[np.uint8]:
    image = Image.new("L", _GLYPH, 255)
    ImageDraw.Draw(image).text((_GLYPH[0] / 2, _GLYPH[1] / 2), letter, 0, _font(), anchor="mm")
    return np.asarray(image)


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    import matplotlib

    path = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSansMono-Bold.ttf"
    return ImageFont.truetype(str(path), 48)
