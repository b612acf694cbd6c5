"""Reading a plan's pixels as a viewer shows them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from radiation_core.errors import InputError, Place
from world_builder.recipe.images import open_image

_FORMATS = ["PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP"]


class PlanImage(NamedTuple):
    """Red, green, blue and opacity (rows, columns, 4), and whether compression has blurred them."""

    path: Path
    pixels: NDArray[np.uint8]
    is_lossy: bool = False


def read_picture(path: Path) -> PlanImage:
    with open_image(path, _FORMATS) as image:
        is_lossy = image.format in ("JPEG", "MPO", "WEBP")
        is_lossy |= "jpeg" in str(image.info.get("compression"))
        return PlanImage(path, _rgba(_upright(image), Place(str(path))), is_lossy)


def _upright(image: Image.Image) -> Image.Image:
    image.load()
    is_turned = image.getexif().get(0x0112, 1) != 1
    return (ImageOps.exif_transpose(image) or image) if is_turned else image


def _rgba(image: Image.Image, place: Place) -> NDArray[np.uint8]:
    if image.mode == "F":
        raise InputError(place, "the image holds measurements, and no colours. Save it as PNG.")
    if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip and not scale
        deep = np.asarray(image)
        grey = np.rint(np.clip(deep, 0, 65535) / 257)
        opacity = np.where(deep == image.info.get("transparency", -1), 0, 255)
        return np.dstack([grey, grey, grey, opacity]).astype(np.uint8)
    return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
