"""Ground from an image, for SDF's <heightmap>."""

import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np

from gazebo_radiation.geometry.meshes.files import FileVersion, file_errors
from gazebo_radiation.geometry.meshes.pieces import Floats, MeshError
from gazebo_radiation.geometry.shapes import Mesh, Vector
from radiation_core.errors import Place

MAX_SIDE = 1025
_FORMATS = (".png", ".jpg", ".jpeg")


def load_terrain(path: Path, place: Place, size: Vector, sampling: int, collides: bool) -> Mesh:
    """Return the ground under an image's heights, down to as far below zero as it is wide.

    The image's top row is at +y. Black is at z = 0, and the brightest pixel at the size's z.

    Args:
        sampling: Into how many steps each pixel is cut, bilinearly.
        collides: Lay it out as Gazebo's physics does, and not as its renderer does.
    """
    with file_errors(path, place):
        return _terrain(FileVersion.of(path), size, sampling, collides)


@lru_cache(maxsize=16)
def _terrain(version: FileVersion, size: Vector, sampling: int, collides: bool) -> Mesh:
    from scipy.ndimage import map_coordinates

    pixels = _read(version.path, sampling)
    count = (len(pixels) - 1) * sampling + 1
    heights = map_coordinates(pixels, np.indices((count, count)) / sampling, order=1)
    heights *= size[2] / (pixels.max() or 1.0)
    steps = (np.arange(count) - (count - 1) / 2) / (count if collides else count - 1)
    x, y = np.meshgrid(steps * size[0], -steps * size[1])
    return close_ground(np.dstack([x, y, heights]), -max(size))


def _read(path: Path, sampling: int) -> Floats:
    from PIL import Image

    if path.suffix.lower() not in _FORMATS:
        raise MeshError(
            "a heightmap must be a PNG or JPEG image. Convert an elevation model with "
            "`gdal_translate -of PNG -ot UInt16 -scale`, and give its <size>"
        )
    too_large = MeshError(f"after <sampling>, it has more than {MAX_SIDE} pixels a side")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if (max(image.size) - 1) * sampling + 1 > MAX_SIDE:
                raise too_large
            if image.width != image.height or image.width < 2:
                raise MeshError(f"a heightmap must be square, not {image.width} × {image.height}")
            if image.mode.startswith("I"):
                return np.asarray(image, dtype=np.float64)
            if any(";16" in str(tile[3]) for tile in getattr(image, "tile", [])):
                raise MeshError("a 16-bit heightmap must be plain grey, with no colour or alpha")
            return np.asarray(image.convert("RGBA"), dtype=np.float64)[:, :, 0]
    except Image.DecompressionBombError:
        raise too_large from None
    except SyntaxError as error:  # Pillow's word for a damaged PNG.
        raise MeshError(f"the file is broken ({error})") from None


def close_ground(grid: Floats, bottom: float) -> Mesh:
    """Close an (m, n, 3) grid round the z axis, with rows towards -y, by walls and a floor."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    a, b, c, d = (
        q.ravel() for q in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:])
    )
    rim = np.concatenate([index[:-1, 0], index[-1, :-1], index[:0:-1, -1], index[0, :0:-1]])
    top = grid.reshape(-1, 3)
    floor = np.vstack([top[rim], [0, 0, 0]])
    floor[:, 2] = bottom
    under = len(top) + np.arange(len(rim))
    ahead, under_ahead = np.roll(rim, -1), np.roll(under, -1)
    middle = np.full(len(rim), under[-1] + 1)
    faces = [
        (a, b, d),
        (b, c, d),
        (ahead, rim, under),
        (ahead, under, under_ahead),
        (under_ahead, under, middle),
    ]
    return Mesh(np.vstack([top, floor]), np.vstack([np.column_stack(face) for face in faces]))
