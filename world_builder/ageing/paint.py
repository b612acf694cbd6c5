"""Textures: mottled paint, discolouring and rust. They are in sRGB, and SDF colours are linear."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from world_builder.ageing.surfaces import TexturedSurface
from world_builder.ageing.wear import Rust, Wear
from world_builder.site.records import Colour

Image = NDArray[np.float32]
_GAMMA = 2.2
_LEVELS = 2**14


def mottle_png(surface: TexturedSurface, wear: Wear) -> bytes:
    """Return a pattern in grey, which copies share and multiply by their own colours."""
    return _png(np.repeat(_mottle(surface, wear)[..., None] * 255, 3, axis=2))


def worn_png(surface: TexturedSurface, wear: Wear, colour: Colour) -> bytes:
    """Return one item's own texture, with its paint in it."""
    paint = _floats(colour[:3]) ** (1 / _GAMMA) * 255
    image = _mottle(surface, wear)[..., None] * paint
    if wear.fade:
        random, shape = np.random.default_rng([wear.seed, 1]), surface.weights.shape
        blotches = 0.3 * _noise(random, shape, (5, 12, 30)) + 0.2 * _noise(random, shape, (70,), 10)
        salt = random.random(shape, np.float32) < 0.03 * wear.fade
        faded = wear.fade + min(wear.fade, 1 - wear.fade) * np.clip(blotches, -1, 1)
        image += np.maximum(faded, 0.7 * salt)[..., None] * (_floats(wear.stain) - image)
    if wear.rust and wear.rust.share:
        image = _with_rust(image, surface, wear.rust, np.random.default_rng([wear.seed, 2]))
    return _png(image)


def _mottle(surface: TexturedSurface, wear: Wear) -> Image:
    random, shape = np.random.default_rng([wear.pattern, 0]), surface.weights.shape
    grime = _noise(random, shape, (4, 10, 28)) + 0.6 * _noise(random, shape, (60,), 12)
    return _floats((1 - wear.mottle * np.clip(0.4 + 0.25 * grime, 0, 1)) ** (1 / _GAMMA))


def _with_rust(
    image: Image, surface: TexturedSurface, rust: Rust, random: np.random.Generator
) -> Image:
    """Rust takes the pixels in a fixed order, so what has rusted stays so as the share grows."""
    shape = surface.weights.shape
    offsets = surface.texels - _floats(rust.origin)
    offsets[..., 2] *= np.where(offsets[..., 2] < 0, 0.6, 1.0)  # It runs down.
    distance = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets) / surface.area)
    streaks, grain = _noise(random, shape, (50, 110), 12), _noise(random, shape, (70, 190))
    ragged = 0.42 * _noise(random, shape, (7, 16, 36, 80)) + 0.14 * streaks + 0.12 * grain
    order = np.log(distance + 1e-4) + ragged
    levels = ((order - order.min()) / np.ptp(order) * (_LEVELS - 1)).astype(np.intp)
    shares = np.cumsum(np.bincount(levels.ravel(), surface.weights.ravel(), _LEVELS))
    rank = _floats(shares / shares[-1])[levels]
    taken = rank <= rust.share
    old, new = _floats(rust.colours)
    tone = 0.1 + 0.6 * (rank / rust.share) ** 2 + 0.13 * grain + 0.15 * _noise(random, shape, (20,))
    runs = cv2.blur(_floats(taken), (3, 31), anchor=(1, 2)) * np.clip(0.7 + 0.5 * streaks, 0, 1.2)
    stained = image + 0.35 * runs[..., None] * (new - image)
    return np.where(taken[..., None], old + np.clip(tone, 0, 1)[..., None] * (new - old), stained)


def _noise(
    random: np.random.Generator, shape: tuple[int, ...], cells: tuple[int, ...], stretch: int = 1
) -> Image:
    """Sum smooth noise with so many `cells` across. It has a spread near 1, and wraps in u."""
    (rows, columns), total = shape, np.zeros(shape, np.float32)
    for octave, count in enumerate(cells):
        down = max(round(count * rows / columns / stretch), 2)
        lattice = np.tile(random.standard_normal((down, count), np.float32), 2)
        smooth = cv2.resize(lattice, (2 * columns, rows), interpolation=cv2.INTER_CUBIC)
        total += 0.7**octave * smooth[:, columns // 2 : columns // 2 + columns]
    return total / total.std()


def _floats(values: ArrayLike) -> Image:
    return np.asarray(values, np.float32)


def _png(image: Image) -> bytes:
    return bytes(cv2.imencode(".png", np.rint(image[::-1, :, ::-1]).astype(np.uint8))[1])
